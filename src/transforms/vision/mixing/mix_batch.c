/* MixUp and CutMix. Each call gets one group of a batch's rows, and mixes each with the row before it. */
#include "core/cast.h"
#include "transforms/vision/colour/layout.h"
#include "transforms/vision/mixing/beta.h"
#include "transforms/vision/mixing/mixture.h"
#include "transforms/vision/place.h"

#include <math.h>
#include <string.h>

enum { IMAGE, LABEL };
enum { NHWC, NCHW };

static const char *const formats[] = {[NHWC] = "nhwc", [NCHW] = "nchw", NULL};

typedef struct {
    double alpha, prob, mix_up_alpha;
    int64_t num_classes, group;
    int image_batch_format;
} mix_params;

static hr_status check(const void *params, hr_error *err) {
    if (((const mix_params *)params)->group != 1) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "a \"group\" of 1 has nothing to mix with");
}

static int64_t group(const void *params) {
    return ((const mix_params *)params)->group;
}

/* Of one row's label. */
static bool is_class_number(hr_dtype dtype, const hr_shape *shape) {
    return hr_dtype_is_integer(dtype) && (shape->rank == 0 || (shape->rank == 1 && shape->dims[0] == 1));
}

static hr_status infer_label(const mix_params *params, hr_column *label, hr_error *err) {
    if (is_class_number(label->dtype, &label->shape)) {
        if (params->num_classes == 0)
            return hr_fail(err, HR_ERR_INVALID, "whole-number labels need \"num_classes\"");
        label->shape = (hr_shape){1, {params->num_classes}};
    }
    if (hr_dtype_is_span(label->dtype) || label->shape.rank != 1 || label->shape.dims[0] < 0)
        return hr_refuse_input(label, "a class number, or a weight for each class", err);
    if (params->num_classes && label->shape.dims[0] != params->num_classes)
        return hr_fail(err, HR_ERR_INVALID, "it has %" PRId64 " weights, but \"num_classes\" is %" PRId64,
                       label->shape.dims[0], params->num_classes);
    label->dtype = HR_F32;
    return HR_OK;
}

static hr_status infer_mix_up(const void *params, hr_column *columns, size_t *count, hr_error *err) {
    HR_TRY(hr_require_columns(*count, 2, err));
    const hr_column *blamed = &columns[IMAGE];
    hr_status status = HR_OK;
    if (blamed->dtype != HR_U8 && blamed->dtype != HR_F32) {
        status = hr_refuse_input(blamed, "uint8 or float32", err);
    } else {
        blamed = &columns[LABEL];
        status = infer_label(params, &columns[LABEL], err);
    }
    if (status != HR_OK) hr_error_prefix(err, "column \"%s\"", blamed->name);
    return status;
}

static hr_status infer_cut_mix(const void *bound, hr_column *columns, size_t *count, hr_error *err) {
    const mix_params *params = bound;
    HR_TRY(infer_mix_up(params, columns, count, err));
    HR_TRY(hr_require_picture(&columns[IMAGE], err));
    hr_status status = hr_check_layout(&columns[IMAGE].shape, params->image_batch_format == NHWC, err);
    if (status != HR_OK) hr_error_append(err, " (see \"image_batch_format\")");
    return status;
}

static hr_tensor row_of(const hr_tensor *batch, size_t row) {
    hr_tensor tensor = {batch->dtype, hr_shape_drop_first(&batch->shape), NULL};
    tensor.data = (uint8_t *)batch->data + row * hr_tensor_bytes(&tensor);
    return tensor;
}

/* The row before, around the group. A filler mixes with none, and none with it. */
static size_t partner_of(const hr_joint_values *values, size_t row) {
    size_t rows = (size_t)values->in[IMAGE].shape.dims[0], partner = row;
    if (values->is_filler && values->is_filler[row]) return row;
    do partner = (partner + rows - 1) % rows;
    while (values->is_filler && values->is_filler[partner]);
    return partner;
}

static hr_status read_weights(const mix_params *params, const hr_tensor *labels, hr_arena *arena,
                              hr_tensor *out, hr_error *err) {
    hr_shape one = hr_shape_drop_first(&labels->shape);
    if (!is_class_number(labels->dtype, &one)) {
        HR_TRY(hr_tensor_alloc(out, HR_F32, &labels->shape, arena, err));
        hr_cast(out, labels);
        return HR_OK;
    }
    int64_t rows = labels->shape.dims[0];
    HR_TRY(hr_tensor_alloc(out, HR_F32, &(hr_shape){2, {rows, params->num_classes}}, arena, err));
    memset(out->data, 0, hr_tensor_bytes(out));
    for (int64_t row = 0; row < rows; row++) {
        int64_t label = hr_tensor_integer(labels, (size_t)row);
        if (label < 0 || label >= params->num_classes)
            return hr_fail(err, HR_ERR_TYPE, "a label is %" PRId64 ", but \"num_classes\" is %" PRId64, label,
                           params->num_classes);
        ((float *)out->data)[row * params->num_classes + label] = 1;
    }
    return HR_OK;
}

static void blend(const hr_call *call, hr_tensor *out, const hr_tensor *own, const hr_tensor *other,
                  double weight) {
    size_t count = hr_shape_count(&out->shape);
    if (out->dtype == HR_U8) {
        call->work->dsp.colour.blend(out->data, other->data, own->data, count,
                                     (hr_blend){(float)weight, 0.5f});
        return;
    }
    float *mixed = out->data, own_share = (float)weight, other_share = (float)(1 - weight);
    const float *first = own->data, *second = other->data;
    for (size_t i = 0; i < count; i++) mixed[i] = first[i] * own_share + second[i] * other_share;
}

static void paste(hr_tensor *out, const hr_tensor *from, const hr_layout *layout, hr_box box) {
    size_t element = hr_dtype_size(out->dtype);
    for (size_t plane = 0; plane < layout->planes; plane++) {
        for (int y = box.y; y < box.y + box.height; y++) {
            size_t offset = hr_layout_index(layout, plane, y, box.x) * element;
            memcpy((uint8_t *)out->data + offset, (const uint8_t *)from->data + offset,
                   box.width * layout->depth * element);
        }
    }
}

static void mix_column(const hr_call *call, const hr_joint_values *values, const hr_tensor *in,
                       hr_tensor *out, const hr_mixture *drawn) {
    for (size_t row = 0; row < (size_t)in->shape.dims[0]; row++) {
        size_t partner = partner_of(values, row);
        hr_tensor mixed = row_of(out, row), own = row_of(in, row), other = row_of(in, partner);
        if (partner == row || drawn->weight == 1 || drawn->pastes)
            memcpy(mixed.data, own.data, hr_tensor_bytes(&own));
        else
            blend(call, &mixed, &own, &other, drawn->weight);
        if (drawn->pastes) paste(&mixed, &other, &drawn->layout, drawn->box);
    }
}

static hr_status mix(const hr_call *call, const hr_joint_values *values, const hr_mixture *drawn,
                     hr_error *err) {
    const hr_tensor *images = &values->in[IMAGE];
    hr_tensor weights, *out = values->out;
    HR_TRY(read_weights(call->params, &values->in[LABEL], &call->work->scratch, &weights, err));
    HR_TRY(hr_tensor_alloc(&out[LABEL], HR_F32, &weights.shape, values->arena, err));
    mix_column(call, values, &weights, &out[LABEL], &(hr_mixture){.weight = drawn->weight});
    if (call->work->deferred_mixture) {
        *call->work->deferred_mixture = *drawn;
        out[IMAGE] = *images;
        return HR_OK;
    }
    HR_TRY(hr_tensor_alloc(&out[IMAGE], images->dtype, &images->shape, values->arena, err));
    mix_column(call, values, images, &out[IMAGE], drawn);
    return HR_OK;
}

static hr_status apply_mix_up(hr_call *call, const hr_joint_values *values, hr_error *err) {
    double weight = hr_draw_beta(&call->rng, ((const mix_params *)call->params)->alpha);
    return mix(call, values, &(hr_mixture){.weight = weight}, err);
}

static hr_box draw_box(hr_rng *rng, double alpha, hr_size size) {
    double half = sqrt(1 - hr_draw_beta(rng, alpha)) / 2;
    int half_width = (int)(half * size.width), half_height = (int)(half * size.height);
    int x = (int)hr_rng_below(rng, (uint64_t)size.width), y = (int)hr_rng_below(rng, (uint64_t)size.height);
    return hr_clip_to_picture((hr_box){x - half_width, y - half_height, 2 * half_width, 2 * half_height},
                              size);
}

static hr_status apply_cut_mix(hr_call *call, const hr_joint_values *values, hr_error *err) {
    const mix_params *params = call->params;
    hr_mixture drawn = {.weight = 1, .pastes = hr_rng_uniform(&call->rng, 0, 1) < params->prob};
    hr_shape shape = hr_shape_drop_first(&values->in[IMAGE].shape);
    HR_TRY(hr_layout_of(&shape, params->image_batch_format == NHWC, &drawn.layout, err));
    if (drawn.pastes) {
        hr_size size = drawn.layout.size;
        drawn.box = draw_box(&call->rng, params->alpha, size);
        drawn.weight = 1 - (double)(drawn.box.width * drawn.box.height) / (size.width * size.height);
    } else if (params->mix_up_alpha > 0) {
        drawn.weight = hr_draw_beta(&call->rng, params->mix_up_alpha);
    }
    return mix(call, values, &drawn, err);
}

/* clang-format off */
#define MIX_PARAMS \
    {HR_PARAM(mix_params, alpha, NUMBER), .fallback = "1", .min = 1e-6, .max = 1e6, \
     .doc = "Each group draws a weight from Beta(alpha, alpha)."}, \
    {HR_PARAM(mix_params, num_classes, INT), .fallback = "null", .min = 1, .max = 1 << 24, \
     .doc = "Needed for whole-number labels."}, \
    {HR_PARAM(mix_params, group, INT), .fallback = "2", .max = 1 << 30, \
     .doc = "How many consecutive rows mix among themselves; 0 is the whole batch, on one rank only."}
/* clang-format on */

static const hr_param mix_up_list[] = {MIX_PARAMS};

const hr_transform hr_transform_mix_up_batch = {
    .descriptor =
        {"mix_up_batch",
         "MixUp, on an image and a label column after the batch stage: blends each row with another. "
         "Labels become float32 weights.",
         HR_PARAMS(mix_params, mix_up_list), check},
    .random = true,
    .infer_columns = infer_mix_up,
    .apply_columns = apply_mix_up,
    .group = group,
};

static const hr_param cut_mix_list[] = {
    {HR_PARAM(mix_params, image_batch_format, CHOICE), .choices = formats, .doc = "Where the channels are."},
    MIX_PARAMS,
    {HR_PARAM(mix_params, prob, NUMBER), .fallback = "1", .max = 1, .doc = "The chance that a group is cut."},
    {HR_PARAM(mix_params, mix_up_alpha, NUMBER), .fallback = "null", .min = 1e-6, .max = 1e6,
     .doc = "If given, a group that is not cut gets MixUp with this alpha."},
};

const hr_transform hr_transform_cut_mix_batch = {
    .descriptor = {"cut_mix_batch",
                   "CutMix, on an image and a label column after the batch stage: pastes a box from another "
                   "row. Labels become float32 weights, by area.",
                   HR_PARAMS(mix_params, cut_mix_list), check},
    .random = true,
    .infer_columns = infer_cut_mix,
    .apply_columns = apply_cut_mix,
    .group = group,
};
