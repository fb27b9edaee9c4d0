/* A grey or RGB picture of bytes on its way through a change that keeps its shape. */
#ifndef HR_TRANSFORMS_VISION_COLOUR_EDIT_H
#define HR_TRANSFORMS_VISION_COLOUR_EDIT_H

#include "transforms/transform.h"

typedef struct {
    const hr_dsp *dsp;
    const uint8_t *in;
    uint8_t *out; /* may be `in`, unless the change says otherwise */
    hr_size size;
    int channels; /* 1 or 3 */
} hr_edit;

/* The `infer` of a transform that makes an edit. */
HR_MUST_USE hr_status hr_infer_edit(const void *params, hr_column *column, hr_error *err);

/* Checks what `infer` could not know, and leaves `edit->out` NULL. */
HR_MUST_USE hr_status hr_edit_read(const hr_call *call, const hr_tensor *in, hr_edit *edit, hr_error *err);

/* The same, and points `edit->out` at the call's result. */
HR_MUST_USE hr_status hr_edit_begin(const hr_call *call, const hr_tensor *in, hr_tensor *out, hr_edit *edit,
                                    hr_error *err);

static inline size_t hr_edit_pixels(const hr_edit *edit) {
    return (size_t)edit->size.width * edit->size.height;
}

static inline size_t hr_edit_bytes(const hr_edit *edit) {
    return hr_edit_pixels(edit) * edit->channels;
}

/* Leaves the picture as it is. */
void hr_edit_copy(const hr_edit *edit);

enum { HR_STRETCH_PIXELS = 2048 };

/* Consecutive pixels with their channels apart, few enough to stay in the first-level cache:
 *     for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);) ... */
typedef struct {
    size_t first, count;
    uint8_t *planes[3];
    _Alignas(64) uint8_t room[3][HR_STRETCH_PIXELS];
} hr_stretch;

bool hr_stretch_next(const hr_edit *edit, hr_stretch *stretch);

/* Writes the stretch's `planes` to its place in the result. */
void hr_stretch_put(const hr_edit *edit, const hr_stretch *stretch);

#endif
