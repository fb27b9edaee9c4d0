/* Exporters store equal tensors once. In a new network those are the ones and zeros of every normalisation,
 * which training must not move together. */
#include "engine/graph/net/net.h"

#include <string.h>

enum { FIRST_STATISTIC = 3, BATCH_NORM_INPUTS = 5 };

/* An Identity of a matrix stays, since that is also how a tied embedding is written. */
static void copy_aliased_vectors(hr_net *net) {
    size_t kept = 0;
    for (size_t n = 0; n < net->node_count; n++) {
        hr_net_node node = net->nodes[n];
        bool is_alias = strcmp(node.op, "Identity") == 0 && node.inputs.count == 1 && node.outputs.count == 1;
        const hr_tensor *weight = is_alias ? hr_net_find_weight(net, node.inputs.values[0]) : NULL;
        if (weight && weight->shape.rank == 1)
            hr_net_add_weight(net, node.outputs.values[0], weight);
        else
            net->nodes[kept++] = node;
    }
    net->node_count = kept;
}

static bool is_statistic(const hr_net_node *node, size_t input) {
    return input >= FIRST_STATISTIC && input < BATCH_NORM_INPUTS &&
           strcmp(node->op, "BatchNormalization") == 0;
}

static bool is_read_otherwise(const hr_net *net, const char *name) {
    for (const hr_net_node *node = net->nodes; node < net->nodes + net->node_count; node++)
        for (size_t i = 0; i < node->inputs.count; i++)
            if (!is_statistic(node, i) && strcmp(node->inputs.values[i], name) == 0) return true;
    return false;
}

static void copy_statistic(hr_net *net, hr_net_node *node, size_t input) {
    const char **name = (const char **)&node->inputs.values[input];
    const hr_tensor *weight = hr_net_find_weight(net, *name);
    if (!weight || !is_read_otherwise(net, *name)) return;
    const char *own = hr_arena_printf(&net->arena, "%s.statistic", *name);
    net->failed |= !own;
    if (!own) return;
    if (!hr_net_find_weight(net, own)) hr_net_add_weight(net, own, weight);
    *name = own;
}

hr_status hr_net_untie(hr_net *net, hr_error *err) {
    copy_aliased_vectors(net);
    for (hr_net_node *node = net->nodes; node < net->nodes + net->node_count; node++)
        for (size_t i = 0; i < node->inputs.count; i++)
            if (is_statistic(node, i)) copy_statistic(net, node, i);
    return hr_net_check(net, err);
}
