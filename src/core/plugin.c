#include "core/plugin.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A run path would not do: a user's static program has none, and the sanitizers' dlopen() passes it over. */
static hr_status locate(hr_plugin *plugin, hr_error *err) {
    Dl_info info;
    struct link_map *object = NULL;
    bool is_shared = dladdr1(&lock, &info, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0];
    const char *own_file = is_shared ? object->l_name : "/proc/self/exe";
    if (!realpath(own_file, plugin->path))
        return hr_fail_errno(err, "cannot find %s beside %s", plugin->name, own_file);
    char *name = strrchr(plugin->path, '/') + 1;
    snprintf(name, sizeof plugin->path - (size_t)(name - plugin->path), "%s", plugin->name);
    plugin->library.file = plugin->path;
    return HR_OK;
}

hr_status hr_plugin_load(hr_plugin *plugin, hr_error *err) {
    pthread_mutex_lock(&lock);
    hr_status status = plugin->library.file ? HR_OK : locate(plugin, err);
    pthread_mutex_unlock(&lock);
    return status == HR_OK ? hr_library_load(&plugin->library, err) : status;
}
