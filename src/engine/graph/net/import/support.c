/* Which of a net's operators we cannot run. */
#include "core/json.h"
#include "engine/graph/net/import/converter.h"

#include <stdio.h>

/* After this one, an operator that we know may have come to mean something else. */
enum { NEWEST_OPSET = 29 };

json_t *hr_net_unsupported(const hr_net *net) {
    json_t *counts = json_object();
    bool is_whole = counts;
    for (size_t i = 0; is_whole && i < net->node_count; i++) {
        const hr_net_node *node = &net->nodes[i];
        const hr_converter *converter = hr_find_converter(node->op);
        const char *attribute = converter ? hr_unknown_attribute(converter, node) : NULL;
        if (!converter) is_whole = hr_json_count(counts, node->op);
        if (!attribute) continue;
        char use[256];
        snprintf(use, sizeof use, "%s with \"%s\"", node->op, attribute);
        is_whole = hr_json_count(counts, use);
    }
    if (is_whole) return counts;
    json_decref(counts);
    return NULL;
}

hr_status hr_net_check_support(const hr_net *net, hr_error *err) {
    if (net->opset > NEWEST_OPSET)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it has opset %" PRId64 ", and this Headrace runs up to %d",
                       net->opset, NEWEST_OPSET);
    json_t *counts = hr_net_unsupported(net);
    if (!counts) return hr_fail_memory(err);
    hr_status status = HR_OK;
    if (json_object_size(counts))
        status = hr_fail(err, HR_ERR_UNSUPPORTED, "these operators are not supported: ");
    hr_error_append_keys(err, counts);
    json_decref(counts);
    return status;
}
