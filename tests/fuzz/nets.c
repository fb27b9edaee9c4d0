#include "nets.h"

#include "engine/graph/graph.h"

#include <stdlib.h>

enum { MOST_INPUTS = 8, MOST_ELEMENTS = 1 << 12 };

static bool is_small(const hr_net *net, const hr_tensor *inputs) {
    hr_graph *graph = hr_graph_new(NULL);
    bool result = hr_net_apply_to_examples(net, graph, inputs, NULL);
    for (size_t ref = 0; result && ref < graph->ref_count; ref++) {
        const hr_shape *shape = &graph->refs[ref].type.shape;
        double elements = 1;
        for (int axis = 0; axis < shape->rank; axis++) elements *= (double)HR_MAX(shape->dims[axis], 1);
        result = elements <= MOST_ELEMENTS;
    }
    hr_graph_free(graph);
    return result;
}

static void run(const hr_net *net) {
    static uint64_t zeros[MOST_ELEMENTS];
    hr_tensor inputs[MOST_INPUTS];
    for (size_t i = 0; i < net->input_count; i++) {
        hr_shape shape = net->inputs[i].column.shape;
        shape.rank = HR_MAX(shape.rank, 0);
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] < 0 ? 2 : shape.dims[axis];
        inputs[i] = (hr_tensor){net->inputs[i].column.dtype, shape, zeros};
    }
    hr_predictor *predictor;
    if (!is_small(net, inputs) ||
        hr_predictor_open(net, HR_ARGS(hr_int("threads", 1)), &predictor, NULL) != HR_OK)
        return;
    const hr_tensor *outputs;
    if (hr_predictor_run(predictor, inputs, net->input_count, &outputs, NULL) == HR_OK && !outputs) abort();
    hr_predictor_free(predictor);
}

void fuzz_net(hr_net *net) {
    char *text;
    if (hr_net_describe(net, &text, NULL) != HR_OK) abort();
    hr_free(text);
    if (net->input_count <= MOST_INPUTS) run(net);
    hr_net_free(net);
}
