/* The list of changes that puts a set's files in place. Once it is on the disk, anybody can carry it out, any
 * number of times. docs/interruptions.md gives the format. */
#ifndef HR_CORE_RENAMING_H
#define HR_CORE_RENAMING_H

#include "core/arena.h"
#include "core/buffer.h"
#include "core/error.h"
#include "headrace/tensor.h"

/* Names start at the list's folder, and may go one folder down. A mark stands for a file's content, and is
 * empty for no file. */
typedef struct {
    const char *name;
    const char *from; /* the hidden file that gets the name; empty if the name is only removed */
    const char *old_mark, *new_mark;
} hr_rename;

typedef struct {
    const char *path; /* of the list's own file */
    hr_arena *arena;
    hr_buffer steps; /* of hr_rename; free it */
} hr_renaming;

static inline hr_rename *hr_renaming_steps(const hr_renaming *list, size_t *count) {
    *count = list->steps.size / sizeof(hr_rename);
    return (hr_rename *)list->steps.data;
}

/* Fills in the marks from the files. */
HR_MUST_USE hr_status hr_renaming_mark(hr_renaming *list, hr_error *err);

void hr_renaming_encode(const hr_renaming *list, hr_buffer *out);

/* The steps point into `bytes`. A list that was not written whole has none. */
HR_MUST_USE hr_status hr_renaming_decode(hr_renaming *list, hr_span bytes, hr_error *err);

/* For the one who made the list. Every old file goes before any new one comes, so that a program which knows
 * nothing of the list finds files missing, and never a mix. */
HR_MUST_USE hr_status hr_renaming_run(const hr_renaming *list, hr_error *err);

/* For whoever finds the list. It changes nothing if new files are lost while the old set is whole, and fails
 * if the files are otherwise not those of the list. */
HR_MUST_USE hr_status hr_renaming_complete(const hr_renaming *list, hr_error *err);

#endif
