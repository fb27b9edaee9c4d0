/* What the fast convolutions with channels last share. Each lays out its work twice by the same function:
 * without scratch, to learn its size, and then to run. */
#ifndef HR_OPS_CPU_PICTURES_CONVOLVER_H
#define HR_OPS_CPU_PICTURES_CONVOLVER_H

#include "ops/cpu/pictures/routines.h"

typedef struct {
    const hr_kernel_call *call;
    const hr_picture_routines *routines;
    hr_window window;
    size_t batch, groups, panel;
    size_t channels, filters;    /* of one group */
    size_t taps, pixels;         /* of one filter's plane; of all of y */
    const float *first, *second; /* the inputs */
    float *result;
    hr_finish finish, norm;
    bool has_norm;
    bool packs_once; /* the weight is a constant, and *call->state is what `prepare` made of it */
    size_t scratch_size;
} hr_convolver;

hr_convolver hr_convolver_of(const hr_kernel_call *call);

/* Only counts while the call is being prepared. */
float *hr_take_floats(hr_convolver *c, size_t count);

/* Room for the packed form of a constant weight, as the call's state. */
HR_MUST_USE hr_status hr_keep_floats(const hr_kernel_call *call, size_t count);

/* As much for each thread. */
typedef struct {
    float *first;
    size_t step;
} hr_thread_floats;

hr_thread_floats hr_take_thread_floats(hr_convolver *c, size_t count);

static inline float *hr_floats_of(hr_thread_floats floats, hr_piece piece) {
    return floats.first + (size_t)piece.thread * floats.step;
}

static inline void hr_convolver_for(const hr_convolver *c, size_t count, size_t grain, hr_piece_fn run) {
    hr_parallel_for(hr_cpu_of(c->call)->pool, count, grain, run, c);
}

/* At least `count` floats, and an odd number of cache lines, so that rows of it spread over a cache's sets.
 */
static inline size_t hr_odd_lines(size_t count) {
    return (HR_CEIL_DIV(count, 16) | 1) * 16;
}

/* The size of even shares of `count` that are multiples of `unit`, and about `most` at most. */
static inline size_t hr_even_share(size_t count, size_t most, size_t unit) {
    return HR_ROUND_UP(HR_CEIL_DIV(count, HR_CEIL_DIV(count, most)), unit);
}

/* The size of even shares of `count`, at most `most`, of which each thread can take as many. */
static inline size_t hr_share_for_threads(size_t count, size_t most, size_t threads) {
    return HR_CEIL_DIV(count, HR_ROUND_UP(HR_CEIL_DIV(count, most), threads));
}

/* For a result of these sides: y's, or dx's for the input's gradient. */
bool hr_winograd_pays(const hr_convolution *c, int64_t height, int64_t width);

/* Roughly the part of `pictures` that the work from `first` up to `end`, of `count`, needs anew. A window
 * reaches `lead` rows further. */
hr_stretch hr_stretch_of(const hr_tensor *pictures, size_t first, size_t end, size_t count, int64_t lead);

hr_lookahead hr_lookahead_of(hr_stretch one, hr_stretch other, size_t steps);

/* From `count` filters as [filter][channel][tap] to their panel as [tap][channel][filter in the panel]. */
void hr_filters_to_panel(const hr_convolver *c, const float *filters, size_t count, float *panel);

/* A weight's gradient is summed over `parts` of the batch, which the shapes alone decide. Each part is
 * [group][panel of filters][tap][channel][filter in the panel]. */
typedef struct {
    float *data;
    size_t parts, part_floats, panel_floats, panels; /* `panels` of one group */
} hr_partial_sums;

/* Enough parts to keep many threads busy, given how many pieces each has, but no more than `most`. */
hr_partial_sums hr_take_partial_sums(hr_convolver *c, size_t pieces_a_part, size_t most);

/* Writes the call's result. */
void hr_add_partial_sums(const hr_convolver *c, const hr_partial_sums *sums);

/* Defines NAME_size() as the `prepare` of a kernel whose work NAME() lays out. */
#define HR_DEFINE_PREPARE(name)                                                                              \
    static hr_status name##_size(const hr_kernel_call *call, size_t *scratch_size) {                         \
        *scratch_size = name(call).c.scratch_size;                                                           \
        return HR_OK;                                                                                        \
    }

#endif
