/* The graph in an event file, as JSON. */
#include "insight/answers.h"

#include "core/json.h"
#include "core/protobuf.h"

enum { LONGEST_ATTRIBUTE = 200 };

static json_t *json_of_shape(const HrEvent__Shape *shape) {
    if (shape->unknown_rank) return json_null();
    json_t *sizes = json_array();
    for (size_t i = 0; i < shape->n_dim; i++) json_array_append_new(sizes, json_integer(shape->dim[i]->size));
    return sizes;
}

static json_t *json_of_bytes(ProtobufCBinaryData bytes) {
    char text[LONGEST_ATTRIBUTE + sizeof "..."] = "";
    if (bytes.len > 0) memcpy(text, bytes.data, HR_MIN(bytes.len, LONGEST_ATTRIBUTE));
    if (bytes.len > LONGEST_ATTRIBUTE) memcpy(text + LONGEST_ATTRIBUTE, "...", sizeof "...");
    return hr_json_text(text);
}

static json_t *json_of_list(const HrEvent__AttributeList *list) {
    json_t *items = json_array();
    for (size_t i = 0; i < list->n_s; i++) json_array_append_new(items, json_of_bytes(list->s[i]));
    for (size_t i = 0; i < list->n_i; i++) json_array_append_new(items, json_integer(list->i[i]));
    for (size_t i = 0; i < list->n_f; i++) json_array_append_new(items, json_of_number(list->f[i]));
    for (size_t i = 0; i < list->n_shape; i++) json_array_append_new(items, json_of_shape(list->shape[i]));
    return items;
}

/* NULL for types, tensors and functions, which are not shown. */
static json_t *json_of_attribute(const HrEvent__AttributeValue *value) {
    if (value->list) return json_of_list(value->list);
    if (value->shape) return json_of_shape(value->shape);
    if (value->has_s) return json_of_bytes(value->s);
    if (value->has_i) return json_integer(value->i);
    if (value->has_f) return json_of_number(value->f);
    return value->has_b ? json_boolean(value->b) : NULL;
}

static json_t *json_of_text(const char *text) {
    return hr_json_text(text ? text : "");
}

static json_t *json_of_node(const HrEvent__NodeDef *node) {
    json_t *inputs = json_array(), *attributes = json_array();
    for (size_t i = 0; i < node->n_input; i++) json_array_append_new(inputs, json_of_text(node->input[i]));
    for (size_t i = 0; i < node->n_attr; i++) {
        json_t *value = node->attr[i]->value ? json_of_attribute(node->attr[i]->value) : NULL;
        if (value)
            json_array_append_new(attributes, json_pack("[oo]", json_of_text(node->attr[i]->key), value));
    }
    return json_pack("{so so so so}", "name", json_of_text(node->name), "op", json_of_text(node->op),
                     "inputs", inputs, "attributes", attributes);
}

static hr_span graph_in(insight_event *event) {
    hr_span graph = event->graph;
    for (event_value value; graph.size == 0 && event_next_value(event, &value);)
        if (value.is_tensor) graph = value_graph(&value);
    return graph;
}

static hr_status put_graph(run_cursor *cursor, hr_arena *arena, insight_answer *out, hr_error *err) {
    if (!run_next_event(cursor)) return fail_as_changed(err);
    HrEvent__GraphDef *graph;
    HR_TRY(
        hr_protobuf_unpack(&hr_event__graph_def__descriptor, graph_in(&cursor->event), arena, &graph, err));
    put_text(&out->body, "{\"nodes\":[");
    for (size_t i = 0; i < graph->n_node; i++) {
        if (i > 0) put_text(&out->body, ",");
        HR_TRY(answer_with_json(out, json_of_node(graph->node[i]), err));
    }
    put_text(&out->body, "]}");
    return HR_OK;
}

hr_status answer_graph(const insight_run *run, const run_tag *tag, const insight_question *question,
                       insight_answer *out, hr_error *err) {
    (void)tag;
    (void)question;
    if (!run->has_graph) return hr_fail(err, HR_ERR_INVALID, "the run's events hold no graph");
    run_cursor cursor = {.run = run, .place = run->graph_place};
    hr_arena arena = {0};
    hr_status status = put_graph(&cursor, &arena, out, err);
    if (status != HR_OK) hr_error_prefix(err, "the graph");
    hr_arena_free(&arena);
    run_cursor_close(&cursor);
    return status;
}
