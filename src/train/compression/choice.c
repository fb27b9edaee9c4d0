#include "train/compression/choice.h"

typedef enum {
    ROLE_OTHER,
    ROLE_LAYER,
    ROLE_FINISH, /* an activation or a bias, which the kernel before it can apply */
    ROLE_PICK,   /* its results are among its input's elements */
    ROLE_AVERAGE,
    ROLE_SUM,
} role;

static bool is_constant(const hr_net *net, const char *name) {
    return hr_net_find_weight(net, name) != NULL;
}

static role role_of(const hr_net *net, const hr_net_node *node) {
    static const struct {
        const char *op;
        role role;
    } roles[] = {
        {"Relu", ROLE_FINISH},         {"Clip", ROLE_FINISH},
        {"Identity", ROLE_FINISH},     {"MaxPool", ROLE_PICK},
        {"Flatten", ROLE_PICK},        {"Reshape", ROLE_PICK},
        {"AveragePool", ROLE_AVERAGE}, {"GlobalAveragePool", ROLE_AVERAGE},
        {"ReduceMean", ROLE_AVERAGE},
    };
    hr_net_layer layer;
    if (node->outputs.count != 1) return ROLE_OTHER;
    if (hr_net_layer_of(net, node, &layer)) return ROLE_LAYER;
    if (hr_node_is(node, "Add"))
        return is_constant(net, hr_node_input(node, 0)) || is_constant(net, hr_node_input(node, 1))
                   ? ROLE_FINISH
                   : ROLE_SUM;
    for (size_t i = 0; i < HR_COUNTOF(roles); i++)
        if (hr_node_is(node, roles[i].op)) return roles[i].role;
    return ROLE_OTHER;
}

hr_net_value *hr_find_value(hr_net_values all, const char *name) {
    for (size_t i = 0; *name && i < all.count; i++)
        if (strcmp(all.values[i].name, name) == 0) return &all.values[i];
    return NULL;
}

/* The inputs that are neither weights nor settings. The second is NULL but for a sum. */
static void find_operands(hr_net_values all, const hr_net_node *node, role kind, hr_net_value *out[2]) {
    out[0] = hr_find_value(all, hr_node_input(node, 0));
    out[1] = hr_node_is(node, "Add") ? hr_find_value(all, hr_node_input(node, 1)) : NULL;
    if (kind == ROLE_SUM || out[0]) return;
    out[0] = out[1];
    out[1] = NULL;
}

size_t hr_quantized_inputs(const hr_net *net, hr_net_values all, const hr_net_node *node) {
    role kind = role_of(net, node);
    if (kind == ROLE_OTHER || kind == ROLE_LAYER) return kind == ROLE_LAYER;
    const hr_net_value *result = hr_find_value(all, node->outputs.values[0]);
    if (!result || !result->follows_layer || !result->leads_to_layer) return 0;
    return kind == ROLE_SUM ? 2 : 1;
}

static void look_forward(const hr_net *net, hr_net_values all, const hr_net_node *node,
                         hr_net_value *result) {
    role kind = role_of(net, node);
    hr_net_value *in[2];
    find_operands(all, node, kind, in);
    bool passes_on = kind != ROLE_OTHER && in[0] && in[0]->follows_layer && (!in[1] || in[1]->follows_layer);
    result->follows_layer = kind == ROLE_LAYER || passes_on;
    if (kind == ROLE_PICK && passes_on) result->source = in[0]->source ? in[0]->source : in[0];
}

static void look_back(const hr_net *net, hr_net_values all, const hr_net_node *node,
                      const hr_net_value *result) {
    role kind = role_of(net, node);
    if (kind != ROLE_LAYER && !(result->follows_layer && result->leads_to_layer)) return;
    hr_net_value *in[2];
    find_operands(all, node, kind, in);
    for (size_t i = 0; i < 2 && in[i]; i++) {
        in[i]->leads_to_layer = true;
        in[i]->is_quantized |= kind != ROLE_FINISH;
    }
}

hr_net_values hr_choose_values(hr_net *net) {
    hr_net_values all = {hr_net_array(net, net->input_count + net->node_count, sizeof *all.values), 0};
    if (!all.values) return all;
    for (size_t i = 0; i < net->input_count; i++) all.values[all.count++].name = net->inputs[i].column.name;
    hr_net_value *results = all.values + all.count;
    for (size_t n = 0; n < net->node_count; n++, all.count++) {
        results[n].name = net->nodes[n].outputs.values[0];
        look_forward(net, all, &net->nodes[n], &results[n]);
    }
    for (size_t n = net->node_count; n-- > 0;) look_back(net, all, &net->nodes[n], &results[n]);
    return all;
}
