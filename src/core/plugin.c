#include "core/plugin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static hr_status locate(hr_plugin *plugin, hr_error *err) {
    HR_TRY(hr_path_beside_library(plugin->name, plugin->path, err));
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
