/* Begins each bucket's sum over the ranks as soon as its gradients exist, so that it travels during the rest
 * of the backward pass. The buckets keep their order, which all ranks share. */
#include "engine/graph/passes.h"
#include "ops/ranks/collectives.h"

#include <string.h>

static size_t first_place_after_inputs(const hr_graph *graph, const hr_graph_node *node) {
    size_t place = 0;
    for (size_t i = 0; i < node->input_count; i++)
        if (hr_graph_producer(graph, node->in[i]))
            place = HR_MAX(place, graph->refs[node->in[i]].producer + 1);
    return place;
}

static void move_back(hr_graph *graph, size_t from, size_t to) {
    hr_graph_node node = graph->nodes[from];
    memmove(&graph->nodes[to + 1], &graph->nodes[to], (from - to) * sizeof node);
    graph->nodes[to] = node;
    for (size_t n = to; n <= from; n++)
        for (size_t i = 0; i < graph->nodes[n].output_count; i++)
            graph->refs[graph->nodes[n].out[i]].producer = n;
}

void hr_pass_overlap(hr_graph *graph, hr_device *device) {
    (void)device;
    for (size_t n = 0, earliest = 0; graph->status == HR_OK && n < graph->node_count; n++) {
        if (graph->nodes[n].op != &hr_op_begin_sum) continue;
        earliest = HR_MAX(earliest, first_place_after_inputs(graph, &graph->nodes[n]));
        move_back(graph, n, earliest++);
    }
}
