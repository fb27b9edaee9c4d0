/* A graph as TensorBoard draws it: slashes in the nodes' names fold them into layers. */
#include "core/protobuf.h"
#include "train/recording/event_shape.h"
#include "train/recording/graph.h"

#include <ctype.h>

enum { PRODUCER_VERSION = 22 }; /* of TensorFlow's format */

typedef struct {
    const hr_graph *graph;
    const char *const *given_names;
    char **names; /* by tensor: how a node's input refers to it */
    hr_buffer *out;
    hr_arena arena;
} writer;

/* Other signs, such as a colon, have a meaning there. */
static char *as_name(char *text) {
    for (char *letter = text; letter && *letter; letter++) {
        bool is_plain = isascii(*letter) && isalnum(*letter);
        if (!is_plain) *letter = *letter == '.' || *letter == '/' ? '/' : '_';
    }
    return text;
}

/* Messages that follow each other merge, so each node goes as a graph of its own. */
static void append_node(writer *to, HrEvent__NodeDef node, const hr_ref *results, size_t count) {
    hr_event_shape *shapes = hr_arena_array(&to->arena, count, sizeof *shapes);
    HrEvent__Shape **messages = hr_arena_array(&to->arena, count, sizeof(HrEvent__Shape *));
    to->out->failed |= !shapes || !messages || !node.name || !node.op;
    if (to->out->failed) return;
    for (size_t i = 0; i < count; i++) {
        hr_event_shape_init(&shapes[i], &to->graph->refs[results[i]].type.shape);
        messages[i] = &shapes[i].message;
        to->names[results[i]] = i ? hr_arena_printf(&to->arena, "%s:%zu", node.name, i) : node.name;
        to->out->failed |= !to->names[results[i]];
    }
    HrEvent__AttributeList list = HR_EVENT__ATTRIBUTE_LIST__INIT;
    list.n_shape = count;
    list.shape = messages;
    HrEvent__AttributeValue value = HR_EVENT__ATTRIBUTE_VALUE__INIT;
    value.list = &list;
    HrEvent__Attribute attribute = HR_EVENT__ATTRIBUTE__INIT;
    attribute.key = (char *)"_output_shapes";
    attribute.value = &value;
    node.n_attr = 1;
    node.attr = &(HrEvent__Attribute *){&attribute};
    HrEvent__GraphDef graph = HR_EVENT__GRAPH_DEF__INIT;
    graph.n_node = 1;
    graph.node = &(HrEvent__NodeDef *){&node};
    hr_protobuf_append(to->out, &graph.base);
}

/* `scope` is that of its first reader. */
static void append_leaf(writer *to, hr_ref ref, const char *scope) {
    hr_origin origin = to->graph->refs[ref].origin;
    const char *op = origin == HR_FROM_INPUT      ? "Placeholder"
                     : origin == HR_FROM_VARIABLE ? "Variable"
                                                  : "Const";
    const char *given = to->given_names[ref];
    HrEvent__NodeDef node = HR_EVENT__NODE_DEF__INIT;
    node.op = (char *)op;
    node.name = as_name(given ? hr_arena_printf(&to->arena, "%s_%d", given, ref)
                              : hr_arena_printf(&to->arena, "%s%s_%d", scope, op, ref));
    append_node(to, node, &ref, 1);
}

static void append_operator(writer *to, const hr_graph_node *node) {
    hr_span layer = hr_layer_of(node);
    const char *scope =
        hr_arena_printf(&to->arena, "%s%.*s%s", hr_phase_of(node) == HR_BACKWARD ? "gradients/" : "",
                        (int)layer.size, (const char *)layer.data, layer.size ? "/" : "");
    HrEvent__NodeDef message = HR_EVENT__NODE_DEF__INIT;
    message.n_input = node->input_count;
    message.input = hr_arena_array(&to->arena, node->input_count + 1, sizeof *message.input);
    to->out->failed |= !scope || !message.input;
    if (to->out->failed) return;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!to->names[node->in[i]]) append_leaf(to, node->in[i], scope);
        message.input[i] = to->names[node->in[i]];
    }
    const char *op = node->op->descriptor.name;
    message.op = as_name(hr_arena_text(&to->arena, op));
    message.name = as_name(hr_arena_printf(&to->arena, "%s%s_%d", scope, op, node->out[0]));
    append_node(to, message, node->out, node->output_count);
}

void hr_graph_to_graph_def(const hr_graph *graph, const char *const *names, hr_buffer *out) {
    writer to = {.graph = graph, .given_names = names, .out = out};
    to.names = hr_arena_array(&to.arena, graph->ref_count, sizeof *to.names);
    out->failed |= !to.names;
    for (size_t n = 0; to.names && n < graph->node_count; n++)
        if (graph->nodes[n].output_count > 0) append_operator(&to, &graph->nodes[n]);
    HrEvent__VersionDef versions = HR_EVENT__VERSION_DEF__INIT;
    versions.has_producer = true;
    versions.producer = PRODUCER_VERSION;
    HrEvent__GraphDef tail = HR_EVENT__GRAPH_DEF__INIT;
    tail.versions = &versions;
    hr_protobuf_append(out, &tail.base);
    hr_arena_free(&to.arena);
}
