#include "transforms/vision/colour/edit.h"

#include "transforms/vision/place.h"

#include <string.h>

static int64_t channels_of(const hr_shape *shape) {
    return shape->rank == 3 ? shape->dims[2] : 1;
}

hr_status hr_infer_edit(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    HR_TRY(hr_require_picture(column, err));
    int64_t channels = channels_of(&column->shape);
    if (column->dtype == HR_U8 && (channels < 0 || channels == 1 || channels == 3)) return HR_OK;
    return hr_refuse_input(column, "a grey or RGB picture of uint8 with its channels last, as decoded", err);
}

hr_status hr_edit_read(const hr_call *call, const hr_tensor *in, hr_edit *edit, hr_error *err) {
    int64_t channels = channels_of(&in->shape);
    if (channels != 1 && channels != 3)
        return hr_fail(err, HR_ERR_TYPE, "the picture is %s, expected 1 or 3 channels on its last axis",
                       hr_shape_format(&in->shape).text);
    *edit = (hr_edit){.dsp = &call->work->dsp, .in = in->data, .channels = (int)channels};
    return hr_tensor_picture_size(in, &edit->size, err);
}

hr_status hr_edit_begin(const hr_call *call, const hr_tensor *in, hr_tensor *out, hr_edit *edit,
                        hr_error *err) {
    HR_TRY(hr_edit_read(call, in, edit, err));
    HR_TRY(hr_call_output(call, HR_U8, &in->shape, out, err));
    edit->out = out->data;
    return HR_OK;
}

void hr_edit_copy(const hr_edit *edit) {
    if (edit->out != edit->in) memcpy(edit->out, edit->in, hr_edit_bytes(edit));
}

bool hr_stretch_next(const hr_edit *edit, hr_stretch *stretch) {
    stretch->first += stretch->count;
    stretch->count = HR_MIN(hr_edit_pixels(edit) - stretch->first, (size_t)HR_STRETCH_PIXELS);
    for (int channel = 0; channel < 3; channel++) stretch->planes[channel] = stretch->room[channel];
    if (edit->channels == 3)
        edit->dsp->pixel.split3(stretch->planes, edit->in + 3 * stretch->first, stretch->count);
    else
        memcpy(stretch->planes[0], edit->in + stretch->first, stretch->count);
    return stretch->count > 0;
}

void hr_stretch_put(const hr_edit *edit, const hr_stretch *stretch) {
    if (edit->channels == 3)
        edit->dsp->pixel.merge3(edit->out + 3 * stretch->first, (const uint8_t *const *)stretch->planes,
                                stretch->count);
    else
        memcpy(edit->out + stretch->first, stretch->planes[0], stretch->count);
}
