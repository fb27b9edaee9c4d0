#include "transforms/vision/colour/enhance.h"

typedef struct {
    int64_t num_output_channels;
} grayscale_params;

static hr_status check(const void *params, hr_error *err) {
    if (((const grayscale_params *)params)->num_output_channels != 2) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"num_output_channels\" must be 1 or 3, not 2");
}

static hr_shape shape_of_result(const grayscale_params *params, const hr_shape *shape) {
    return (hr_shape){3, {shape->dims[0], shape->dims[1], params->num_output_channels}};
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_infer_edit(params, column, err));
    column->shape = shape_of_result(params, &column->shape);
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_edit source;
    HR_TRY(hr_edit_read(call, in, &source, err));
    hr_shape shape = shape_of_result(call->params, &in->shape);
    HR_TRY(hr_call_output(call, HR_U8, &shape, out, err));
    hr_edit result = {
        .dsp = source.dsp, .out = out->data, .size = source.size, .channels = (int)shape.dims[2]};
    for (hr_stretch stretch = {0}; hr_stretch_next(&source, &stretch);) {
        if (source.channels == 3) source.dsp->colour.grey(stretch.planes[0], stretch.planes, stretch.count);
        stretch.planes[1] = stretch.planes[2] = stretch.planes[0];
        hr_stretch_put(&result, &stretch);
    }
    return HR_OK;
}

static const hr_param grayscale_list[] = {
    {HR_PARAM(grayscale_params, num_output_channels, INT), .fallback = "1", .min = 1, .max = 3,
     .doc = "1, or 3 that are alike."},
};

const hr_transform hr_transform_grayscale = {
    .descriptor = {"grayscale", "Gives 0.299 R + 0.587 G + 0.114 B. The same bits as Pillow.",
                   HR_PARAMS(grayscale_params, grayscale_list), check},
    .infer = infer,
    .apply = apply,
};

typedef struct {
    double prob;
} random_grayscale_params;

static hr_status apply_by_chance(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    bool grey = hr_rng_uniform(&call->rng, 0, 1) < ((const random_grayscale_params *)call->params)->prob;
    HR_TELL_DRAWS(call, hr_bool("grey", grey));
    hr_edit edit;
    if (!grey) {
        *out = *in;
        return hr_edit_read(call, in, &edit, err); /* so that chance does not decide which rows are bad */
    }
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    hr_adjust_saturation(&edit, 0);
    return HR_OK;
}

static const hr_param random_grayscale_list[] = {
    {HR_PARAM(random_grayscale_params, prob, NUMBER), .fallback = "0.1", .max = 1,
     .doc = "The chance of turning grey."},
};

const hr_transform hr_transform_random_grayscale = {
    .descriptor = {"random_grayscale", "Turns a picture grey, by chance, and keeps its number of channels.",
                   HR_PARAMS(random_grayscale_params, random_grayscale_list)},
    .random = true,
    .infer = hr_infer_edit,
    .apply = apply_by_chance,
};
