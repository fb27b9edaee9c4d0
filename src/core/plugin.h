/* Loading a shared object of our own. It lies in the folder that HEADRACE_PLUGINS names, or beside
 * libheadrace or the program that it is linked into, or else where the dynamic linker looks. */
#ifndef HR_CORE_PLUGIN_H
#define HR_CORE_PLUGIN_H

#include "core/library.h"

/* A static object, of which the user gives `name`, and `library` without its `file`. */
typedef struct {
    const char *name;
    hr_library library;
    char path[PATH_MAX];
} hr_plugin;

/* As hr_library_load(). */
HR_MUST_USE hr_status hr_plugin_load(hr_plugin *plugin, hr_error *err);

#endif
