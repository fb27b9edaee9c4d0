#include "train/compression/editing.h"

#include <math.h>

double hr_node_number(const hr_net_node *node, const char *attribute, double fallback) {
    const hr_attribute *found = hr_net_find_attribute(node, attribute);
    if (found && found->ints.count == 1) return (double)found->ints.values[0];
    return found && found->floats.count == 1 ? found->floats.values[0] : fallback;
}

static const float *floats_by_filter(const hr_net *net, const char *name, size_t filters) {
    const hr_tensor *found = hr_net_find_weight(net, name);
    bool fits = found && found->dtype == HR_F32 && found->shape.rank == 1;
    return fits && (size_t)found->shape.dims[0] == filters ? found->data : NULL;
}

bool hr_net_layer_of(const hr_net *net, const hr_net_node *node, hr_net_layer *out) {
    bool is_convolution = hr_node_is(node, "Conv");
    if (!is_convolution && !hr_node_is(node, "Gemm") && !hr_node_is(node, "MatMul")) return false;
    const hr_tensor *weight = hr_net_find_weight(net, hr_node_input(node, 1));
    if (!weight || weight->dtype != HR_F32 || weight->shape.rank != (is_convolution ? 4 : 2)) return false;
    int axis = is_convolution || hr_node_number(node, "transB", 0) != 0 ? 0 : 1;
    size_t filters = weight->shape.dims[axis];
    *out = (hr_net_layer){*weight, axis, filters, floats_by_filter(net, hr_node_input(node, 2), filters)};
    return hr_shape_count(&weight->shape) > 0 && node->outputs.count == 1;
}

hr_status hr_net_fail_without_layers(const hr_net *net, hr_error *err) {
    return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: no convolution or dense layer has weights of float32",
                   net->origin);
}

static bool has_name(hr_text_list names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.values[i], name) == 0) return true;
    return false;
}

static bool is_port(const hr_net_port *ports, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(ports[i].column.name, name) == 0) return true;
    return false;
}

/* An output counts as a reader. */
static size_t count_readers(const hr_net *net, const char *value, hr_net_node **last) {
    size_t count = is_port(net->outputs, net->output_count, value);
    *last = NULL;
    for (size_t n = 0; n < net->node_count; n++) {
        if (!has_name(net->nodes[n].inputs, value)) continue;
        *last = &net->nodes[n];
        count++;
    }
    return count;
}

hr_net_node *hr_net_only_reader(const hr_net *net, const char *value) {
    hr_net_node *reader;
    return count_readers(net, value, &reader) == 1 ? reader : NULL;
}

static bool is_taken(const hr_net *net, const char *name) {
    for (size_t n = 0; n < net->node_count; n++)
        if (has_name(net->nodes[n].outputs, name)) return true;
    return hr_net_find_weight(net, name) || is_port(net->inputs, net->input_count, name);
}

const char *hr_net_new_name(hr_net *net, const char *stem, const char *suffix) {
    const char *name = hr_arena_printf(&net->arena, "%s.%s", stem, suffix);
    for (size_t number = 2; name && is_taken(net, name); number++)
        name = hr_arena_printf(&net->arena, "%s.%s%zu", stem, suffix, number);
    net->failed |= !name;
    return name ? name : "";
}

const char *hr_net_new_weight(hr_net *net, const char *stem, const char *suffix, const hr_tensor *tensor) {
    const char *name = hr_net_new_name(net, stem, suffix);
    hr_net_add_weight(net, name, tensor);
    return name;
}

void *hr_net_array(hr_net *net, size_t count, size_t element_size) {
    void *room = net->failed ? NULL : hr_arena_array(&net->arena, count, element_size);
    net->failed = !room;
    return room;
}

void hr_net_set_input(hr_net *net, hr_net_node *node, size_t index, const char *value) {
    size_t count = HR_MAX(node->inputs.count, index + 1);
    const char **names = hr_net_array(net, count, sizeof *names);
    if (!names) return;
    for (size_t i = 0; i < count; i++) names[i] = i == index ? value : hr_node_input(node, i);
    node->inputs = (hr_text_list){names, count};
}

/* The normalisation is left without outputs. */
static void fold_norm(hr_net *net, hr_net_node *convolution) {
    enum { SCALE = 1, BIAS, MEAN, VARIANCE };
    hr_net_layer layer;
    if (!hr_node_is(convolution, "Conv") || !hr_net_layer_of(net, convolution, &layer)) return;
    hr_net_node *norm = hr_net_only_reader(net, convolution->outputs.values[0]);
    if (!norm || !hr_node_is(norm, "BatchNormalization") || norm->outputs.count != 1) return;
    if (hr_node_number(norm, "training_mode", 0) != 0 || (!layer.bias && *hr_node_input(convolution, 2)))
        return;
    const float *given[VARIANCE + 1];
    for (size_t i = SCALE; i <= VARIANCE; i++) {
        given[i] = floats_by_filter(net, hr_node_input(norm, i), layer.filters);
        if (!given[i]) return;
    }
    size_t depth = hr_shape_count(&layer.weight.shape) / layer.filters;
    float *weight = hr_net_array(net, layer.filters * depth, sizeof *weight);
    float *bias = hr_net_array(net, layer.filters, sizeof *bias);
    if (!bias) return;
    for (size_t f = 0; f < layer.filters; f++) {
        double factor = given[SCALE][f] / sqrt(given[VARIANCE][f] + hr_node_number(norm, "epsilon", 1e-5));
        bias[f] = (float)(given[BIAS][f] + ((layer.bias ? layer.bias[f] : 0) - given[MEAN][f]) * factor);
        for (size_t i = f * depth; i < (f + 1) * depth; i++)
            weight[i] = (float)(((const float *)layer.weight.data)[i] * factor);
    }
    hr_tensor weights = {HR_F32, layer.weight.shape, weight},
              biases = {HR_F32, {1, {(int64_t)layer.filters}}, bias};
    hr_net_set_input(net, convolution, 1,
                     hr_net_new_weight(net, hr_node_input(convolution, 1), "folded", &weights));
    hr_net_set_input(net, convolution, 2,
                     hr_net_new_weight(net, hr_node_input(norm, BIAS), "folded", &biases));
    convolution->outputs = norm->outputs;
    norm->outputs.count = 0;
}

void hr_net_fold_norms(hr_net *net) {
    for (size_t n = 0; n < net->node_count; n++) fold_norm(net, &net->nodes[n]);
    size_t kept = 0;
    for (size_t n = 0; n < net->node_count; n++)
        if (net->nodes[n].outputs.count > 0) net->nodes[kept++] = net->nodes[n];
    net->node_count = kept;
}

void hr_net_drop_unread_weights(hr_net *net) {
    size_t kept = 0;
    hr_net_node *reader;
    for (size_t i = 0; i < net->weight_count; i++)
        if (count_readers(net, net->weights[i].name, &reader) > 0) net->weights[kept++] = net->weights[i];
    net->weight_count = kept;
}
