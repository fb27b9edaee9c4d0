#include "core/plugin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool find_in_chosen_folder(hr_plugin *plugin) {
    const char *folder = secure_getenv("HEADRACE_PLUGINS");
    if (!folder || !folder[0]) return false;
    snprintf(plugin->path, sizeof plugin->path, "%s/%s", folder, plugin->name);
    return access(plugin->path, F_OK) == 0;
}

static hr_status locate(hr_plugin *plugin, hr_error *err) {
    if (!find_in_chosen_folder(plugin)) HR_TRY(hr_path_beside_library(plugin->name, plugin->path, err));
    bool is_elsewhere = access(plugin->path, F_OK) != 0 && dlopen(plugin->name, RTLD_NOW);
    plugin->library.file = is_elsewhere ? plugin->name : plugin->path;
    return HR_OK;
}

hr_status hr_plugin_load(hr_plugin *plugin, hr_error *err) {
    pthread_mutex_lock(&lock);
    hr_status status = plugin->library.file ? HR_OK : locate(plugin, err);
    pthread_mutex_unlock(&lock);
    return status == HR_OK ? hr_library_load(&plugin->library, err) : status;
}
