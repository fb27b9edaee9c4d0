/* A pool of threads for loops whose iterations are independent and last microseconds. */
#ifndef HR_CORE_PARALLEL_H
#define HR_CORE_PARALLEL_H

#include "core/error.h"

/* One caller at a time, and no loop inside a loop. */
typedef struct hr_parallel hr_parallel;

typedef struct {
    size_t begin, end;
    int thread; /* below hr_parallel_threads(); no two pieces run on one at once, so it can index scratch */
} hr_piece;

typedef void (*hr_piece_fn)(const void *context, hr_piece piece);

/* `threads` is at least 1 and counts the caller, who works too. */
HR_MUST_USE hr_status hr_parallel_create(int threads, hr_parallel **out, hr_error *err);
void hr_parallel_free(hr_parallel *pool); /* NULL is allowed */

int hr_parallel_threads(const hr_parallel *pool);

/* Cuts [0, count) into pieces of `grain` (at least 1), runs them all and waits. The cuts do not depend on the
 * number of threads, so neither does a sum that is kept piece by piece. */
void hr_parallel_for(hr_parallel *pool, size_t count, size_t grain, hr_piece_fn run, const void *context);

/* For any other thread, before and after work that needs a core. While such threads outnumber the cores that
 * a pool leaves free, it does not spin, and offers them its cores between loops. */
void hr_parallel_note_busy(bool is_busy);

#endif
