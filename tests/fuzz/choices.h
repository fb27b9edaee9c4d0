/* Letting the first bytes of an input choose a parser, its options and the limits. */
#ifndef TESTS_FUZZ_CHOICES_H
#define TESTS_FUZZ_CHOICES_H

#include "core/bytes.h"
#include "headrace/limits.h"

#include <stdlib.h>

/* Takes a byte from the input, and gives it as a number below `count`. */
static inline size_t fuzz_choose(hr_span *rest, size_t count) {
    if (rest->size == 0) return 0;
    rest->size--;
    return *rest->data++ % count;
}

#define FUZZ_PICK(rest, array) ((array)[fuzz_choose(rest, HR_COUNTOF(array))])

/* One input in four gets limits that it can pass. The others get some that keep compressed data quick. */
static inline void fuzz_choose_limits(hr_span *rest) {
    const hr_arg *tight = HR_ARGS(hr_int("row_bytes", 1500), hr_int("line_bytes", 60), hr_int("columns", 3),
                                  hr_int("nesting", 3), hr_int("settings_bytes", 300), hr_int("files", 4),
                                  hr_int("window_bytes", 1 << 10));
    const hr_arg *loose = HR_ARGS(hr_int("row_bytes", 1 << 22), hr_int("line_bytes", 1 << 20),
                                  hr_int("files", 1000), hr_int("window_bytes", 1 << 23));
    if (hr_set_limits(fuzz_choose(rest, 4) == 3 ? tight : loose, NULL) != HR_OK) abort();
}

#endif
