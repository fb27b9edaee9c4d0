#include "engine/graph/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

HR_PRINTF(2, 3) static void print(hr_buffer *text, const char *format, ...) {
    char *piece;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&piece, format, args);
    va_end(args);
    text->failed |= length < 0;
    if (length < 0) return;
    hr_buffer_append(text, piece, (size_t)length);
    free(piece);
}

static void print_refs(const hr_graph *graph, const hr_ref *refs, size_t count, hr_buffer *text) {
    static const char *const prefixes[] = {[HR_FROM_INPUT] = "input",
                                           [HR_FROM_VARIABLE] = "variable",
                                           [HR_FROM_CONSTANT] = "constant",
                                           [HR_FROM_NODE] = "%"};
    for (size_t i = 0; i < count; i++) {
        hr_tensor tensor = hr_graph_tensor(graph, refs[i]);
        hr_origin origin = graph->refs[refs[i]].origin;
        if (i > 0) print(text, ", ");
        if (origin == HR_FROM_CONSTANT && tensor.shape.rank == 0)
            print(text, "%g", hr_tensor_number(&tensor, 0));
        else
            print(text, "%s%d", prefixes[origin], refs[i]);
    }
}

static void print_params(const hr_graph_node *node, hr_buffer *text) {
    if (node->op == &hr_op_fused) {
        const hr_program *program = node->params;
        for (size_t i = 0; i < program->step_count; i++)
            print(text, " %s", hr_function_ops[program->steps[i].function]->descriptor.name);
    }
    json_t *object = hr_params_describe(&node->op->descriptor, node->params);
    json_object_del(object, "op");
    char *json = json_object_size(object) > 0 ? json_dumps(object, JSON_REAL_PRECISION(6)) : NULL;
    if (json) print(text, " %s", json);
    free(json);
    json_decref(object);
}

void hr_graph_print(const hr_graph *graph, const char *heading, hr_buffer *text) {
    print(text, "== %s\n", heading);
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        print_refs(graph, node->out, node->output_count, text);
        print(text, " = %s(", node->op->descriptor.name);
        print_refs(graph, node->in, node->input_count, text);
        print(text, ")");
        print_params(node, text);
        for (size_t i = 0; i < node->output_count; i++)
            print(text, "%s %s", i ? "," : " :", hr_type_format(&graph->refs[node->out[i]].type).text);
        if (node->scope) print(text, "  # %s", node->scope);
        print(text, "\n");
    }
    print(text, "return ");
    print_refs(graph, graph->outputs, graph->output_count, text);
    print(text, "\n");
}
