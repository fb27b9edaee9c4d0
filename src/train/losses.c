#include "train/losses.h"

#include "ops/loss.h"
#include "ops/reduction.h"
#include "train/registries.h"

#include <math.h>

static const hr_param cross_entropy_params[] = {
    {HR_PARAM(hr_cross_entropy_params, smoothing, NUMBER), .fallback = "0", .max = 1,
     .doc = "The share of each label that is spread over all classes."},
    {HR_PARAM(hr_cross_entropy_params, ignore_index, INTS), .fallback = "null", .max_count = 1,
     .doc = "A label that counts for neither the loss nor the metrics, such as that of padding."},
};

static const hr_param smooth_l1_params[] = {
    {HR_PARAM(hr_loss_params, beta, NUMBER), .fallback = "1", .max = 1e30,
     .doc = "The distance below which the loss is a parabola."},
};

static const hr_loss softmax_cross_entropy = {
    {"softmax_cross_entropy",
     "Compares logits, whose last axis is the classes, with whole labels from 0, or with soft ones.",
     HR_PARAMS(hr_cross_entropy_params, cross_entropy_params)},
    &hr_op_softmax_cross_entropy,
    HR_PREDICTS_CLASSES,
};

static const hr_loss l1_loss = {
    {.name = "l1_loss", .doc = "The mean absolute difference."}, &hr_op_l1_loss, HR_PREDICTS_VALUES};

static const hr_loss mse_loss = {
    {.name = "mse_loss", .doc = "The mean squared difference."}, &hr_op_mse_loss, HR_PREDICTS_VALUES};

static const hr_loss smooth_l1_loss = {
    {"smooth_l1_loss", "The absolute difference, rounded off near zero.",
     HR_PARAMS(hr_loss_params, smooth_l1_params)},
    &hr_op_smooth_l1_loss,
    HR_PREDICTS_VALUES,
};

static const hr_loss binary_cross_entropy = {
    {.name = "binary_cross_entropy", .doc = "Compares each probability with a label from 0 to 1."},
    &hr_op_binary_cross_entropy,
    HR_PREDICTS_PROBABILITIES,
};

static const hr_loss sigmoid_cross_entropy = {
    {.name = "sigmoid_cross_entropy_with_logits", .doc = "Compares each logit with a label from 0 to 1."},
    &hr_op_sigmoid_cross_entropy_with_logits,
    HR_PREDICTS_LOGITS,
};

static const hr_descriptor *const losses[] = {
    &softmax_cross_entropy.descriptor,
    &l1_loss.descriptor,
    &mse_loss.descriptor,
    &smooth_l1_loss.descriptor,
    &binary_cross_entropy.descriptor,
    &sigmoid_cross_entropy.descriptor,
};

const hr_registry hr_loss_registry = {"loss", losses, HR_COUNTOF(losses)};

static hr_shape without_trailing_ones(hr_shape shape) {
    while (shape.rank > 0 && shape.dims[shape.rank - 1] == 1) shape.rank--;
    return shape;
}

static bool is_alike(const hr_shape *a, const hr_shape *b) {
    hr_shape first = without_trailing_ones(*a), second = without_trailing_ones(*b);
    return hr_shape_equal(&first, &second);
}

/* Gives a mask, whose axes are the leading ones of `like`, the whole of that shape. */
static hr_ref spread(hr_builder *builder, hr_ref mask, hr_ref like) {
    hr_shape given = hr_type_of(builder, mask).shape, shape = hr_type_of(builder, like).shape, padded = shape;
    int rank = HR_MIN(given.rank, shape.rank);
    for (int axis = rank; axis < shape.rank; axis++) padded.dims[axis] = 1;
    if (is_alike(&given, &padded)) return hr_broadcast(builder, hr_reshape(builder, mask, &padded), &shape);
    return hr_refuse(builder, "the mask is %s, expected the leading axes of %s", hr_shape_format(&given).text,
                     hr_shape_format(&shape).text);
}

static hr_shape without_last_axis(hr_shape shape) {
    shape.rank -= shape.rank > 0;
    return shape;
}

static bool are_class_numbers(const hr_type *labels, const hr_shape *logits) {
    hr_shape leading = without_last_axis(*logits);
    return hr_dtype_is_integer(labels->dtype) && logits->rank > 0 && is_alike(&labels->shape, &leading);
}

/* HR_NO_REF if they do not fit. */
static hr_ref fit_labels(hr_builder *builder, hr_prediction_kind predicts, hr_ref prediction, hr_ref labels) {
    hr_type type = hr_type_of(builder, labels);
    hr_shape shape = hr_type_of(builder, prediction).shape, leading = without_last_axis(shape);
    if (predicts == HR_PREDICTS_CLASSES && are_class_numbers(&type, &shape))
        return hr_reshape(builder, hr_cast_to(builder, labels, HR_I64), &leading);
    if (is_alike(&type.shape, &shape))
        return hr_reshape(builder, hr_cast_to(builder, labels, HR_F32), &shape);
    return HR_NO_REF;
}

static hr_ref both(hr_builder *builder, hr_ref a, hr_ref b) {
    return a == HR_NO_REF ? b : HR_OP(builder, logical_and, a, b);
}

static hr_ref terms_of(hr_builder *builder, hr_criterion criterion, hr_objective *objective) {
    hr_ref labels = objective->labels;
    hr_cross_entropy_params of_classes = {0};
    hr_loss_params of_elements = {0};
    bool has_classes = objective->predicts == HR_PREDICTS_CLASSES;
    if (criterion.loss->descriptor.params_size)
        memcpy(has_classes ? (void *)&of_classes : &of_elements, criterion.params,
               criterion.loss->descriptor.params_size);
    if (of_classes.ignore_index.count && hr_type_of(builder, labels).dtype == HR_I64) {
        int64_t ignored = of_classes.ignore_index.values[0];
        hr_ref label = builder->constant(builder, &(hr_tensor){.dtype = HR_I64, .data = &ignored});
        objective->counted = both(builder, objective->counted, HR_OP(builder, not_equal, labels, label));
    }
    /* A label that does not count may be anything, such as -1 or NaN. */
    if (objective->counted != HR_NO_REF)
        labels = hr_keep_where(builder, spread(builder, objective->counted, labels), labels);
    of_classes.reduction = of_elements.reduction = HR_LOSS_NONE;
    return HR_APPLY(builder, criterion.loss->op, has_classes ? (void *)&of_classes : &of_elements,
                    objective->prediction, labels);
}

static void take_mean(hr_builder *builder, hr_ref terms, hr_ref mask, hr_objective *objective) {
    if (mask == HR_NO_REF) {
        hr_shape shape = hr_type_of(builder, terms).shape;
        objective->terms = hr_scalar(builder, HR_F32, (double)hr_shape_count(&shape));
    } else {
        mask = spread(builder, mask, terms);
        objective->terms = hr_reduce_all(builder, &hr_op_reduce_sum, hr_cast_to(builder, mask, HR_F32));
        terms = hr_keep_where(builder, mask, terms);
    }
    hr_ref divisor = HR_OP(builder, maximum, objective->terms, hr_scalar(builder, HR_F32, 1));
    objective->loss = HR_OP(builder, div, hr_reduce_all(builder, &hr_op_reduce_sum, terms), divisor);
}

/* Something in the shape that `counted` has. */
static hr_ref item_of(hr_builder *builder, const hr_objective *objective) {
    if (objective->predicts != HR_PREDICTS_CLASSES) return objective->prediction;
    hr_shape leading = without_last_axis(hr_type_of(builder, objective->prediction).shape);
    return hr_full(builder, &(hr_type){HR_BOOL, leading}, 0);
}

hr_objective hr_objective_build(hr_builder *builder, hr_criterion criterion, hr_ref prediction, hr_ref labels,
                                hr_ref mask, hr_ref own_terms) {
    hr_objective objective = {HR_PREDICTS_VALUES, hr_cast_to(builder, prediction, HR_F32),
                              .counted = HR_NO_REF};
    hr_type given = hr_type_of(builder, labels), made = hr_type_of(builder, objective.prediction);
    if (criterion.loss)
        objective.predicts = criterion.loss->predicts;
    else if (!is_alike(&given.shape, &made.shape) && are_class_numbers(&given, &made.shape))
        objective.predicts = HR_PREDICTS_CLASSES;
    objective.labels = fit_labels(builder, objective.predicts, objective.prediction, labels);
    if (criterion.loss && objective.labels == HR_NO_REF)
        hr_refuse(builder, "%s: the prediction is %s, but the labels are %s", criterion.loss->descriptor.name,
                  hr_type_format(&made).text, hr_type_format(&given).text);
    if (mask != HR_NO_REF) mask = hr_cast_to(builder, mask, HR_BOOL);
    if (mask != HR_NO_REF && objective.labels != HR_NO_REF)
        objective.counted = spread(builder, mask, item_of(builder, &objective));
    if (criterion.loss) {
        hr_ref terms = terms_of(builder, criterion, &objective);
        take_mean(builder, terms, objective.counted, &objective);
    } else {
        take_mean(builder, hr_cast_to(builder, own_terms, HR_F32), mask, &objective);
    }
    return objective;
}
