#include "core/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool fill_pointers(const hr_library *library) {
    void *handle = dlopen(library->file, RTLD_NOW);
    for (size_t i = 0; handle && i < library->symbol_count; i++) {
        void *function = dlsym(handle, library->symbols[i].name);
        if (!function) return false;
        memcpy(library->symbols[i].pointer, &function, sizeof function);
    }
    return handle != NULL;
}

hr_status hr_library_load(hr_library *library, hr_error *err) {
    pthread_mutex_lock(&lock);
    if (!library->is_loaded) library->is_loaded = fill_pointers(library);
    hr_status status = HR_OK;
    if (!library->is_loaded)
        status = hr_fail(err, HR_ERR_UNSUPPORTED, "cannot load %s (on Debian, install %s): %s", library->file,
                         library->package, dlerror());
    pthread_mutex_unlock(&lock);
    return status;
}
