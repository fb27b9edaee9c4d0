/* What `headrace model inspect` shows of a net. */
#include "core/json.h"
#include "engine/graph/graph.h"
#include "engine/graph/net/net.h"
#include "ops/convolution.h"
#include "ops/matrix.h"

static json_t *describe_port(const hr_net_port *port) {
    const hr_shape *shape = &port->column.shape;
    json_t *axes = shape->rank < 0 ? json_null() : json_array();
    int failed = 0;
    for (int i = 0; i < shape->rank; i++) {
        const char *name = port->axis_names[i];
        json_t *axis = shape->dims[i] >= 0 ? json_integer(shape->dims[i])
                       : name              ? hr_json_text(name)
                                           : json_null();
        failed |= json_array_append_new(axes, axis);
    }
    json_t *described = json_pack("{s:o, s:s, s:o}", "name", hr_json_text(port->column.name), "dtype",
                                  hr_dtype_name(port->column.dtype), "shape", axes);
    if (!failed) return described;
    json_decref(described);
    return NULL;
}

static int add_ports(json_t *report, const char *key, const hr_net_port *ports, size_t count) {
    json_t *list = json_array();
    int failed = 0;
    for (size_t i = 0; i < count; i++) failed |= json_array_append_new(list, describe_port(&ports[i]));
    return failed | json_object_set_new(report, key, list);
}

static int add_counts(json_t *report, const hr_net *net) {
    size_t elements = 0, bytes = 0, zeros = 0;
    for (size_t i = 0; i < net->weight_count; i++) {
        elements += hr_shape_count(&net->weights[i].tensor.shape);
        bytes += hr_tensor_bytes(&net->weights[i].tensor);
        for (size_t k = hr_shape_count(&net->weights[i].tensor.shape); k-- > 0;)
            zeros += hr_tensor_number(&net->weights[i].tensor, k) == 0;
    }
    int failed = json_object_set_new(report, "parameters", json_integer((json_int_t)elements));
    failed |= json_object_set_new(report, "parameter_bytes", json_integer((json_int_t)bytes));
    failed |= json_object_set_new(report, "zero_parameters", json_integer((json_int_t)zeros));
    json_t *counts = json_object();
    for (size_t i = 0; i < net->node_count; i++) failed |= !hr_json_count(counts, net->nodes[i].op);
    failed |= json_object_set_new(report, "operators", counts);
    return failed | json_object_set_new(report, "unsupported", hr_net_unsupported(net));
}

static double elements_of(const hr_graph *graph, hr_ref ref) {
    return (double)hr_shape_count(&graph->refs[ref].type.shape);
}

static double multiply_adds_of(const hr_graph *graph, const hr_graph_node *node) {
    if (node->op == &hr_op_matmul) {
        const hr_shape *left = &graph->refs[node->in[0]].type.shape;
        bool is_transposed = ((const hr_matmul_params *)node->params)->transpose_a;
        return elements_of(graph, node->out[0]) * (double)left->dims[left->rank - (is_transposed ? 2 : 1)];
    }
    if (node->op != &hr_op_conv2d && node->op != &hr_op_conv2d_input_grad) return 0;
    double taps = (double)hr_shape_span(&graph->refs[node->in[1]].type.shape, 1, 4);
    return taps * elements_of(graph, node->op == &hr_op_conv2d ? node->out[0] : node->in[0]);
}

static hr_shape example_shape(const hr_column *input) {
    hr_shape shape = input->shape;
    shape.rank = HR_MAX(shape.rank, 0);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = shape.dims[axis] < 0 ? 1 : shape.dims[axis];
    return shape;
}

/* Builds the graph, with each free axis at 1. */
static int add_trial(json_t *report, const hr_net *net) {
    hr_graph *graph = hr_graph_new(NULL);
    hr_tensor *examples = graph ? hr_graph_array(graph, net->input_count, sizeof *examples) : NULL;
    for (size_t i = 0; examples && i < net->input_count; i++)
        examples[i] = (hr_tensor){net->inputs[i].column.dtype, example_shape(&net->inputs[i].column), NULL};
    if (examples) hr_net_apply_to_examples(net, graph, examples, NULL);
    hr_error problem;
    hr_status status = hr_graph_status(graph, &problem);
    double sum = 0;
    for (size_t i = 0; graph && i < graph->node_count; i++) sum += multiply_adds_of(graph, &graph->nodes[i]);
    hr_graph_free(graph);
    int failed = json_object_set_new(report, "multiply_adds", status == HR_OK ? json_real(sum) : json_null());
    failed |=
        json_object_set_new(report, "problem", status == HR_OK ? json_null() : hr_json_text(problem.message));
    return failed | (status == HR_ERR_MEMORY);
}

hr_status hr_net_describe(const hr_net *net, char **out, hr_error *err) {
    json_t *report =
        json_pack("{s:o, s:I}", "producer", hr_json_text(net->producer), "opset", (json_int_t)net->opset);
    int failed = add_ports(report, "inputs", net->inputs, net->input_count);
    failed |= add_ports(report, "outputs", net->outputs, net->output_count);
    failed |= add_counts(report, net);
    failed |= add_trial(report, net);
    *out = failed ? NULL : json_dumps(report, 0);
    json_decref(report);
    return *out ? HR_OK : hr_fail_memory(err);
}
