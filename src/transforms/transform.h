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

/* One use of a transform on one sample. */
typedef struct {
    const hr_transform *transform;
    const void *params; /* read-only: all workers share it */
    hr_rng rng;         /* keyed by the sample's position; set only for a random transform */
    hr_workspace *work; /* `place` needs none */
    void *into;         /* the sample's place in the batch, or NULL; see hr_call_output() */
} hr_call;

struct hr_transform {
    hr_descriptor descriptor;
    bool random;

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
};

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

#endif
