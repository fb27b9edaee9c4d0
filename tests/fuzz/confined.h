/* For a target whose input names files: no path is a URL, and no file outside its folder is read. The build
 * links a target that includes this so that these functions stand in for the library's. */
#ifndef TESTS_FUZZ_CONFINED_H
#define TESTS_FUZZ_CONFINED_H

#include "fuzz.h"

#include <limits.h>
#include <stdlib.h>

bool is_never_url(const char *path) __asm__("__wrap_hr_is_url");
hr_status read_if_in_folder(const char *path, size_t limit, hr_arena *arena, hr_span *out,
                            hr_error *err) __asm__("__wrap_hr_read_whole_file");
hr_status read_any_file(const char *path, size_t limit, hr_arena *arena, hr_span *out,
                        hr_error *err) __asm__("__real_hr_read_whole_file");

bool is_never_url(const char *path) {
    (void)path;
    return false;
}

hr_status read_if_in_folder(const char *path, size_t limit, hr_arena *arena, hr_span *out, hr_error *err) {
    char folder[PATH_MAX], file[PATH_MAX];
    if (!realpath(fuzz_folder(), folder)) abort();
    if (realpath(path, file) && strncmp(file, folder, strlen(folder)) == 0)
        return read_any_file(path, limit, arena, out, err);
    return hr_fail(err, HR_ERR_IO, "%s: not a file of the target's folder", path);
}

#endif
