#include "core/library.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What scripts/build_wheel.py puts before the file name and the symbols of a library that it bundles. */
#define BUNDLED "headrace_"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    char file[PATH_MAX];
    const char *prefix; /* of each symbol */
    char suffix[16];
} library_copy;

/* A run path would not do: a user's static program has none, and the sanitizers' dlopen() passes it over. */
hr_status hr_path_beside_library(const char *name, char path[PATH_MAX], hr_error *err) {
    Dl_info info;
    struct link_map *object = NULL;
    bool is_shared = dladdr1(&lock, &info, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0];
    const char *own_file = is_shared ? object->l_name : "/proc/self/exe";
    if (!realpath(own_file, path)) return hr_fail_errno(err, "cannot find %s beside %s", name, own_file);
    char *own_name = strrchr(path, '/') + 1;
    snprintf(own_name, PATH_MAX - (size_t)(own_name - path), "%s", name);
    return HR_OK;
}

static void *find_symbol(void *handle, const library_copy *copy, const char *name) {
    char decorated[NAME_MAX];
    snprintf(decorated, sizeof decorated, "%s%s%s", copy->prefix, name, copy->suffix);
    void *function = dlsym(handle, decorated);
    return function ? function : dlsym(handle, name);
}

static bool fill_pointers(const hr_library *library, const library_copy *copy) {
    void *handle = dlopen(copy->file, RTLD_NOW);
    for (size_t i = 0; handle && i < library->symbol_count; i++) {
        void *function = find_symbol(handle, copy, library->symbols[i].name);
        if (!function) return false;
        memcpy(library->symbols[i].pointer, &function, sizeof function);
    }
    return handle != NULL;
}

static void choose_copy(const hr_library *library, int version, library_copy *copy) {
    *copy = (library_copy){.prefix = ""};
    if (version) {
        snprintf(copy->file, sizeof copy->file, "%s.%d", library->file, version);
        snprintf(copy->suffix, sizeof copy->suffix, "_%d", version);
        return;
    }
    char bundled[PATH_MAX];
    snprintf(bundled, sizeof bundled, BUNDLED "%s", library->file);
    if (hr_path_beside_library(bundled, copy->file, NULL) == HR_OK && access(copy->file, F_OK) == 0)
        copy->prefix = BUNDLED;
    else
        snprintf(copy->file, sizeof copy->file, "%s", library->file);
}

hr_status hr_library_load_version(hr_library *library, int version, hr_error *err) {
    hr_status status = HR_OK;
    pthread_mutex_lock(&lock);
    if (!library->is_loaded) {
        library_copy copy;
        choose_copy(library, version, &copy);
        library->is_loaded = fill_pointers(library, &copy);
        if (!library->is_loaded)
            status = hr_fail(err, HR_ERR_UNSUPPORTED, "cannot load %s (on Debian, install %s): %s", copy.file,
                             library->package, dlerror());
    }
    pthread_mutex_unlock(&lock);
    return status;
}

hr_status hr_library_load(hr_library *library, hr_error *err) {
    return hr_library_load_version(library, 0, err);
}

static bool has_version(const char *stem, int version) {
    char file[NAME_MAX];
    snprintf(file, sizeof file, "%s.%d", stem, version);
    return dlopen(file, RTLD_NOW) != NULL;
}

int hr_library_find_version(const char *stem, int preferred, int oldest, int newest) {
    if (has_version(stem, preferred)) return preferred;
    for (int version = newest; version >= oldest; version--)
        if (has_version(stem, version)) return version;
    return 0;
}
