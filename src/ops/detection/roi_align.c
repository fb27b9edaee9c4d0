#include "ops/detection/roi_align.h"

#include "ops/build.h"
#include "ops/detection/boxes.h"
#include "ops/window.h"

static hr_status infer(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(hr_expect_float("the input", in[0], 4, err));
    HR_TRY(hr_expect_boxes("the list of regions", in[1], 5, err));
    if (hr_shape_span(&in[0]->shape, 2, 4) == 0)
        return hr_fail(err, HR_ERR_TYPE, "%s has no pixel", hr_type_format(in[0]).text);
    hr_int_list size = ((const hr_roi_align_params *)params)->size;
    *out =
        (hr_type){in[0]->dtype,
                  {4, {in[1]->shape.dims[0], in[0]->shape.dims[1], hr_height_of(size), hr_width_of(size)}}};
    return HR_OK;
}

static hr_status infer_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)err;
    *out = (hr_type){in[0]->dtype, ((const hr_roi_align_params *)params)->features};
    return HR_OK;
}

/* Both are linear in their first input, and each is the other's transpose. */
static hr_ref gradient(const hr_backward *use, size_t input) {
    if (input == 1) return HR_NO_REF;
    hr_roi_align_params params = *(const hr_roi_align_params *)use->params;
    if (use->op == &hr_op_roi_align) params.features = use->in_type[0].shape;
    const hr_op *opposite = use->op == &hr_op_roi_align ? &hr_op_roi_align_grad : &hr_op_roi_align;
    return HR_APPLY(use->builder, opposite, &params, use->out_gradient[0], use->in[1]);
}

static const hr_param params[] = {
    {HR_WINDOW_PARAM(hr_roi_align_params, size, 1), .doc = "The side of each result, or [height, width]."},
    {HR_PARAM(hr_roi_align_params, spatial_scale, NUMBER), .max = 65536, .fallback = "1",
     .doc = "From the regions' units to the pixels of x."},
    {HR_PARAM(hr_roi_align_params, sampling_ratio, INT), .max = 1024, .fallback = "0",
     .doc = "The samples along each side of a bin; 0 takes one for each pixel."},
    {HR_PARAM(hr_roi_align_params, aligned, BOOL), .fallback = "false",
     .doc = "Moves the regions back by half a pixel, and allows ones smaller than a pixel."},
};

const hr_op hr_op_roi_align = {
    {"roi_align",
     "Pools each region (picture, x0, y0, x1, y1) by bilinear samples, as torchvision does. Regions get no "
     "gradient.",
     HR_PARAMS(hr_roi_align_params, params)},
    .inputs = "x rois",
    .infer = infer,
    .gradient = gradient,
};

const hr_op hr_op_roi_align_grad = {
    {"roi_align_grad", "The gradient of roi_align.", HR_PARAMS(hr_roi_align_params, params)},
    .inputs = "dy rois",
    .is_internal = true,
    .infer = infer_grad,
    .gradient = gradient,
};

hr_op_family hr_roi_align_ops = {&hr_op_roi_align, &hr_op_roi_align_grad, NULL};
