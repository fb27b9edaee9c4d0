/* Rewrites a net with ONNX's QuantizeLinear and DequantizeLinear: uint8 values, int8 weights with a scale for
 * each filter, and int32 biases. */
#include "headrace/compression.h"
#include "train/compression/calibration.h"
#include "train/compression/choice.h"

#include <float.h>
#include <math.h>

enum { OPSET_WITH_AXES = 13 };

static void add_conversion(hr_net *net, const char *op, hr_text_list inputs, const char *output, int axis) {
    hr_attribute attribute = HR_INT_ATTRIBUTE("axis", axis);
    hr_net_add_node(net, &(hr_net_node){op, NULL, inputs, HR_NAMES(output), &attribute, axis >= 0});
}

static void name_levels(hr_net *net, hr_net_value *value) {
    if (value->scale) return;
    value->scale =
        hr_net_new_weight(net, value->name, "scale", &(hr_tensor){HR_F32, .data = &value->levels.scale});
    value->zero =
        hr_net_new_weight(net, value->name, "zero", &(hr_tensor){HR_U8, .data = &value->levels.zero});
}

static hr_net_value *owner_of_levels(hr_net_value *value) {
    return value->source ? value->source : value;
}

/* The name of the value after its round trip through 8 bits. */
static const char *restored(hr_net *net, hr_net_value *value) {
    if (value->restored) return value->restored;
    hr_net_value *owner = owner_of_levels(value);
    name_levels(net, owner);
    const char *bytes = hr_net_new_name(net, value->name, "uint8");
    value->restored = hr_net_new_name(net, value->name, "restored");
    add_conversion(net, "QuantizeLinear", (hr_text_list)HR_NAMES(value->name, owner->scale, owner->zero),
                   bytes, -1);
    add_conversion(net, "DequantizeLinear", (hr_text_list)HR_NAMES(bytes, owner->scale, owner->zero),
                   value->restored, -1);
    return value->restored;
}

/* Replaces an input of the node by `whole` times `scales`. */
static void store_input(hr_net *net, hr_net_node *node, size_t input, const hr_tensor *whole, int axis,
                        float *scales) {
    const char *name = hr_node_input(node, input);
    hr_shape by_filter = {1, {whole->shape.dims[axis]}};
    const char *inputs[3] = {hr_net_new_weight(net, name, hr_dtype_name(whole->dtype), whole)};
    inputs[1] = hr_net_new_weight(net, name, "scale", &(hr_tensor){HR_F32, by_filter, scales});
    /* ONNX Runtime uses its integer kernels only if a weight's zero points are written out. */
    int8_t *zeros = whole->dtype == HR_I8 ? hr_net_array(net, by_filter.dims[0], 1) : NULL;
    if (zeros) inputs[2] = hr_net_new_weight(net, name, "zero", &(hr_tensor){HR_I8, by_filter, zeros});
    const char *output = hr_net_new_name(net, name, "restored");
    add_conversion(net, "DequantizeLinear", (hr_text_list){inputs, zeros ? 3 : 2}, output, axis);
    hr_net_set_input(net, node, input, output);
}

static void quantize_layer(hr_net *net, hr_net_node *node, const hr_net_layer *layer, float input_scale) {
    const float *weight = layer->weight.data, largest_bias = 0x1p30f;
    size_t count = hr_shape_count(&layer->weight.shape);
    int8_t *bytes = hr_net_array(net, count, sizeof *bytes);
    int32_t *biases = hr_net_array(net, layer->filters, sizeof *biases);
    float *scales = hr_net_array(net, layer->filters, sizeof *scales);
    if (!scales) return;
    for (size_t i = 0; i < count; i++) {
        float *scale = &scales[hr_filter_at(layer, i, count)];
        *scale = HR_MAX(*scale, fabsf(weight[i]) / INT8_MAX);
    }
    for (size_t f = 0; f < layer->filters; f++) { /* a filter that is all but dead may still have a bias */
        float least = HR_MAX(layer->bias ? fabsf(layer->bias[f]) / largest_bias : 0, FLT_MIN) / input_scale;
        scales[f] = HR_MAX(scales[f], HR_MAX(least, FLT_MIN));
    }
    for (size_t i = 0; i < count; i++)
        bytes[i] = (int8_t)nearbyintf(weight[i] / scales[hr_filter_at(layer, i, count)]);
    store_input(net, node, 1, &(hr_tensor){HR_I8, layer->weight.shape, bytes}, layer->filter_axis, scales);
    if (!layer->bias) return;
    for (size_t f = 0; f < layer->filters; f++) {
        scales[f] *= input_scale;
        biases[f] = (int32_t)nearbyintf(layer->bias[f] / scales[f]);
    }
    store_input(net, node, 2, &(hr_tensor){HR_I32, {1, {(int64_t)layer->filters}}, biases}, 0, scales);
}

static void rewrite_nodes(hr_net *net, hr_net_values all) {
    const hr_net_node *old = net->nodes;
    size_t count = net->node_count;
    net->node_count = 0;
    for (size_t n = 0; n < count; n++) {
        hr_net_node node = old[n];
        hr_net_value *first = hr_find_value(all, hr_node_input(&node, 0));
        for (size_t i = 0, end = hr_quantized_inputs(net, all, &node); i < end; i++) {
            hr_net_value *value = hr_find_value(all, hr_node_input(&node, i));
            if (value && value->is_quantized) hr_net_set_input(net, &node, i, restored(net, value));
        }
        hr_net_layer layer;
        if (first && hr_net_layer_of(net, &node, &layer))
            quantize_layer(net, &node, &layer, owner_of_levels(first)->levels.scale);
        hr_net_add_node(net, &node);
    }
}

static bool are_finite(const float *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        if (!isfinite(values[i])) return false;
    return true;
}

static hr_status check_layers(const hr_net *net, hr_error *err) {
    size_t layers = 0;
    for (const hr_net_node *node = net->nodes; node < net->nodes + net->node_count; node++) {
        hr_net_layer layer;
        if (!hr_net_layer_of(net, node, &layer)) continue;
        if (!are_finite(layer.weight.data, hr_shape_count(&layer.weight.shape)) ||
            !are_finite(layer.bias, layer.filters))
            return hr_fail(err, HR_ERR_TYPE, "%s: a weight of \"%s\" is NaN or infinite", net->origin,
                           node->name);
        layers++;
    }
    return layers ? HR_OK : hr_net_fail_without_layers(net, err);
}

static hr_status find_levels(hr_net *net, hr_net_values all, const hr_pipeline *pipeline,
                             const hr_quantize_options *options, hr_error *err) {
    const char **names = hr_net_array(net, all.count, sizeof *names);
    hr_levels *levels = hr_net_array(net, all.count, sizeof *levels);
    if (!levels) return hr_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (all.values[i].is_quantized && !all.values[i].source) names[count++] = all.values[i].name;
    HR_TRY(hr_calibrate(net, (hr_text_list){names, count}, pipeline, options, levels, err));
    for (size_t i = 0; i < count; i++) hr_find_value(all, names[i])->levels = levels[i];
    return HR_OK;
}

hr_status hr_net_quantize(hr_net *net, const hr_pipeline *calibration, const hr_arg *options, hr_error *err) {
    hr_quantize_options bound;
    HR_TRY(hr_params_bind_args(&hr_quantize_descriptor, options, &net->arena, &bound, err));
    if (net->opset < OPSET_WITH_AXES)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "%s: it has opset %" PRId64 ", and a scale for each filter needs %d", net->origin,
                       net->opset, OPSET_WITH_AXES);
    hr_net_fold_norms(net);
    HR_TRY(check_layers(net, err));
    hr_net_values all = hr_choose_values(net);
    HR_TRY(find_levels(net, all, calibration, &bound, err));
    rewrite_nodes(net, all);
    hr_net_drop_unread_weights(net);
    return hr_net_check(net, err);
}
