/* Dropping the part of a net that one value does not need. */
#include "engine/graph/net/net.h"

static bool is_needed(const hr_net_node *node, const json_t *needed) {
    for (size_t i = 0; i < node->outputs.count; i++)
        if (*node->outputs.values[i] && json_object_get(needed, node->outputs.values[i])) return true;
    return false;
}

static hr_status keep_needed(hr_net *net, const char *value, json_t *needed, hr_error *err) {
    int failed = json_object_set_new_nocheck(needed, value, json_true());
    size_t first = net->node_count;
    for (size_t n = net->node_count; n-- > 0;) {
        hr_net_node node = net->nodes[n];
        if (!is_needed(&node, needed)) continue;
        for (size_t i = 0; i < node.inputs.count; i++)
            failed |= json_object_set_new_nocheck(needed, node.inputs.values[i], json_true());
        net->nodes[--first] = node;
    }
    if (failed) return hr_fail_memory(err);
    if (first == net->node_count)
        return hr_fail(err, HR_ERR_INVALID, "%s: no node makes \"%s\"", net->origin, value);
    for (size_t n = first; n < net->node_count; n++) net->nodes[n - first] = net->nodes[n];
    net->node_count -= first;
    net->output_count = 0;
    hr_net_add_output(net, &(hr_net_port){.column = {value, HR_F32, {.rank = -1}}});
    return net->failed ? hr_fail_memory(err) : HR_OK;
}

hr_status hr_net_cut_at(hr_net *net, const char *value, hr_error *err) {
    json_t *needed = json_object();
    hr_status status = keep_needed(net, value, needed, err);
    json_decref(needed);
    return status;
}
