#include "train/layers/layer.h"

hr_ref hr_build_plain(const hr_layer_use *use) {
    return HR_APPLY(use->builder, use->layer->op, use->params, use->x);
}

bool hr_layer_takes(const hr_layer_use *use, int least, int most, const char *expected) {
    int rank = use->type.shape.rank;
    if (hr_dtype_is_real(use->type.dtype) && rank >= least && rank <= most) return true;
    hr_refuse(use->builder, "the input is %s, expected %s", hr_type_format(&use->type).text, expected);
    return false;
}

hr_ref hr_layer_weight(const hr_layer_use *use, const char *role, hr_shape shape, hr_fill fill) {
    return hr_cast_to(use->builder, hr_trace_weight(use->trace, role, shape, fill), use->type.dtype);
}

hr_ref hr_layer_bias(const hr_layer_use *use, const char *role, int64_t length) {
    return hr_layer_weight(use, role, (hr_shape){1, {length}}, (hr_fill){0});
}
