/* A transform: a function from one value of a sample to another. */
#ifndef HR_TRANSFORMS_TRANSFORM_H
#define HR_TRANSFORMS_TRANSFORM_H

#include "core/params.h"
#include "core/random.h"
#include "core/tensor.h"
#include "transforms/vision/geometry.h"
#include "transforms/vision/pixel_format.h"
#include "transforms/workspace.h"

typedef struct hr_transform hr_transform;
typedef struct hr_binder hr_binder;

/* One use of a transform on one sample. */
typedef struct {
    const hr_transform *transform;
    const void *params; /* read-only: all workers share it */
    hr_rng rng;         /* keyed by the sample's position; set only for a random transform */
    hr_workspace *work; /* `place` needs none */
    void *into;         /* the sample's place in the batch, or NULL; see hr_call_output() */
} hr_call;

enum { HR_MOST_ADDED_COLUMNS = 8 };

/* The values of a joint transform. Each of `out` is one of `in`, or lies in `arena`. */
typedef struct {
    const hr_tensor *in;
    size_t count; /* of `in` */
    hr_tensor *out;
    hr_arena *arena;
    const bool *is_filler; /* in a padded batch, by row: its "_valid" is false. Otherwise NULL */
} hr_joint_values;

struct hr_transform {
    hr_descriptor descriptor;
    bool random;
    bool warps;        /* it moves pixels about, without having a `place` */
    unsigned revision; /* raised when its results are corrected, so that disk caches make them anew */

    /* Optional, and then all that it has: the list of transforms that it stands for. NULL if memory is short.
     */
    json_t *(*expand)(const void *params);

    /* Optional: reads files and builds tables, into further fields of `params`; see transforms/binder.h. */
    hr_status (*prepare)(void *params, hr_binder *binder, hr_error *err);

    /* Turns the type and shape of the input into those of the output, in place; an axis may be -1. This is
     * where types and ranks are checked, once, before any sample is read. */
    hr_status (*infer)(const void *params, hr_column *column, hr_error *err);

    /* `in` is read-only. `out` is `in` itself or comes from hr_call_output(). */
    hr_status (*apply)(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err);

    /* To be fused, a transform also says what it would do without doing it, in one of two ways. */

    /* It crops, resizes or flips a picture of this size. */
    hr_status (*place)(hr_call *call, hr_size size, hr_placement *out, hr_error *err);

    /* It changes how pixels are written. Returns false, leaving `format` alone, if it cannot be said there.
     */
    bool (*fold)(const void *params, hr_pixel_format *format);

    /* A joint transform takes all of its map's columns at once, and has these two instead of `infer` and
     * `apply`. `infer_columns` changes the columns in place, and may drop the last ones or add some, named by
     * what follows "FIRST_". */
    hr_status (*infer_columns)(const void *params, hr_column *columns, size_t *count, hr_error *err);
    hr_status (*apply_columns)(hr_call *call, const hr_joint_values *values, hr_error *err);

    /* Only for one that has both pairs: which these parameters need. */
    bool (*is_joint)(const void *params);

    /* Only for a joint transform that mixes the rows of a batch: how many at a time, or 0 for all. Its values
     * have a first axis of rows, which its columns leave out. */
    int64_t (*group)(const void *params);
};

static inline bool hr_transform_is_joint(const hr_transform *transform, const void *params) {
    return transform->is_joint ? transform->is_joint(params) : !transform->apply;
}

extern const hr_registry hr_transform_registry;

/* A random transform names what it drew, once a call: HR_TELL_DRAWS(call, hr_bool("flip", flip)).
 * The arguments are evaluated only if someone listens. */
#define HR_TELL_DRAWS(call, ...)                                                                             \
    do {                                                                                                     \
        const hr_draw_listener *told = (call)->work ? (call)->work->listener : NULL;                         \
        if (HR_UNLIKELY(told))                                                                               \
            told->transform_drew(told->context, (call)->transform, (call)->params, HR_ARGS(__VA_ARGS__));    \
    } while (0)

/* Room for the result: in the batch if this is the last step, otherwise in scratch memory. */
HR_MUST_USE hr_status hr_call_output(const hr_call *call, hr_dtype dtype, const hr_shape *shape,
                                     hr_tensor *out, hr_error *err);

/* For infer functions: refuses the input, saying what was expected. */
HR_MUST_USE hr_status hr_refuse_input(const hr_column *column, const char *expected, hr_error *err);
HR_MUST_USE hr_status hr_require_numbers(const hr_column *column, hr_error *err);
HR_MUST_USE hr_status hr_require_columns(size_t given, size_t needed, hr_error *err);

#endif
