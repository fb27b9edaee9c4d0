/* Loading a heavy library when it is first needed, so that a program that never uses it stays small. */
#ifndef HR_CORE_LIBRARY_H
#define HR_CORE_LIBRARY_H

#include "core/error.h"

#include <limits.h>

typedef struct {
    const char *name;
    void *pointer; /* the address of the function pointer to fill */
} hr_symbol;

/* For a struct `table` whose members are named as the functions are. */
#define HR_SYMBOL(table, function)                                                                           \
    { #function, &(table).function }

/* A static object, of which the user gives the first four fields. */
typedef struct {
    const char *file;    /* "libsndfile.so.1" */
    const char *package; /* Debian's, for the message */
    const hr_symbol *symbols;
    size_t symbol_count;
    bool is_loaded;
} hr_library;

/* Fills every pointer, or gives HR_ERR_UNSUPPORTED. Safe from any thread, but takes a lock: call it when a
 * source opens or a transform is prepared. The library stays loaded. A copy that the wheel has bundled comes
 * before the system's. */
HR_MUST_USE hr_status hr_library_load(hr_library *library, hr_error *err);

/* The same for a library that adds its version to `file` (".72") and to each symbol ("_72"), as ICU does. */
HR_MUST_USE hr_status hr_library_load_version(hr_library *library, int version, hr_error *err);

/* `preferred` if the system has `stem` at that version, or else the newest that it has in the range, or 0. */
int hr_library_find_version(const char *stem, int preferred, int oldest, int newest);

/* The path of `name` in the folder of libheadrace, or of the program that it is linked into. */
HR_MUST_USE hr_status hr_path_beside_library(const char *name, char path[PATH_MAX], hr_error *err);

#endif
