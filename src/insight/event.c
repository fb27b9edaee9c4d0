#include "insight/event.h"

#include "core/protobuf.h"
#include "core/protobuf_wire.h"

enum { EVENT_TIME = 1, EVENT_STEP, EVENT_GRAPH = 4, EVENT_SUMMARY, EVENT_SESSION = 7, EVENT_META_GRAPH = 9 };
enum { VALUE_TAG = 1, VALUE_FLOAT, VALUE_IMAGE = 4, VALUE_HISTOGRAM, VALUE_TENSOR = 8, VALUE_METADATA };
enum { SUMMARY_VALUE = 1, SESSION_STATUS = 1, SESSION_START = 1, META_GRAPH_GRAPH = 2, IMAGE_ENCODED = 4 };
enum { METADATA_PLUGIN = 1, PLUGIN_NAME = 1, TENSOR_STRINGS = 8, RUN_FUNCTIONS = 4, FUNCTION_GRAPH = 2 };

static bool is_start(hr_span session) {
    hr_cursor cursor = hr_proto_open(session);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);)
        if (field.number == SESSION_STATUS) return field.value == SESSION_START;
    return false;
}

bool event_parse(hr_span record, insight_event *out) {
    *out = (insight_event){0};
    hr_cursor cursor = hr_proto_open(record);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);) {
        if (field.number == EVENT_TIME && field.type == HR_WIRE_FIXED64)
            memcpy(&out->time, field.bytes.data, sizeof out->time);
        if (field.number == EVENT_STEP) out->step = (int64_t)field.value;
        if (field.type != HR_WIRE_BYTES) continue;
        if (field.number == EVENT_SUMMARY) out->values = hr_proto_open(field.bytes);
        if (field.number == EVENT_GRAPH) out->graph = field.bytes;
        if (field.number == EVENT_META_GRAPH) out->graph = hr_proto_find(field.bytes, META_GRAPH_GRAPH);
        if (field.number == EVENT_SESSION) out->is_restart = is_start(field.bytes);
    }
    return !cursor.failed;
}

static value_kind kind_of_plugin(hr_span name) {
    static const struct {
        const char *name;
        value_kind kind;
    } plugins[] = {
        {"scalars", KIND_SCALAR}, {"histograms", KIND_HISTOGRAM},           {"tensors", KIND_NUMBERS},
        {"images", KIND_IMAGE},   {"graph_run_metadata_graph", KIND_GRAPH},
    };
    for (size_t i = 0; i < HR_COUNTOF(plugins); i++)
        if (name.size == strlen(plugins[i].name) && hr_span_starts_with(name, plugins[i].name))
            return plugins[i].kind;
    return KIND_OTHER;
}

static bool parse_value(hr_span bytes, event_value *out) {
    *out = (event_value){.tag.data = (const uint8_t *)""};
    hr_span plugin = {0};
    hr_cursor cursor = hr_proto_open(bytes);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);) {
        if (field.type != (field.number == VALUE_FLOAT ? HR_WIRE_FIXED32 : HR_WIRE_BYTES)) continue;
        switch (field.number) {
        case VALUE_TAG: out->tag = field.bytes; continue;
        case VALUE_METADATA:
            plugin = hr_proto_find(hr_proto_find(field.bytes, METADATA_PLUGIN), PLUGIN_NAME);
            continue;
        case VALUE_FLOAT: out->kind = KIND_SCALAR; break;
        case VALUE_IMAGE: out->kind = KIND_IMAGE; break;
        case VALUE_HISTOGRAM: out->kind = KIND_HISTOGRAM; break;
        case VALUE_TENSOR: break;
        default: continue;
        }
        out->body = field.bytes;
        out->is_tensor = field.number == VALUE_TENSOR;
    }
    out->is_typed = !out->is_tensor || plugin.size > 0;
    if (out->is_tensor) out->kind = kind_of_plugin(plugin);
    return !cursor.failed;
}

bool event_next_value(insight_event *event, event_value *out) {
    for (hr_proto_field field; hr_proto_next(&event->values, &field);) {
        if (field.number != SUMMARY_VALUE || field.type != HR_WIRE_BYTES) continue;
        event->values.failed = !parse_value(field.bytes, out);
        return !event->values.failed;
    }
    return false;
}

bool value_scalar(const event_value *value, hr_arena *scratch, double *out) {
    if (!value->is_tensor) {
        float number;
        memcpy(&number, value->body.data, sizeof number);
        *out = number;
        return true;
    }
    hr_arena_reset(scratch);
    number_list numbers;
    if (tensor_numbers(value->body, scratch, &numbers, NULL) != HR_OK || numbers.count != 1) return false;
    *out = numbers.items[0];
    return true;
}

hr_span value_graph(const event_value *value) {
    hr_span largest = {0};
    hr_cursor run_metadata = hr_proto_open(hr_proto_find(value->body, TENSOR_STRINGS));
    for (hr_proto_field field; hr_proto_next(&run_metadata, &field);) {
        if (field.number != RUN_FUNCTIONS || field.type != HR_WIRE_BYTES) continue;
        hr_span graph = hr_proto_find(field.bytes, FUNCTION_GRAPH);
        if (graph.size > largest.size) largest = graph;
    }
    return largest;
}

hr_status value_pictures(const event_value *value, hr_arena *arena, picture_list *out, hr_error *err) {
    enum { SIDES = 2 }; /* a tensor starts with the width and the height, as text */
    HrEvent__Tensor *tensor = NULL;
    if (value->is_tensor)
        HR_TRY(hr_protobuf_unpack(&hr_event__tensor__descriptor, value->body, arena, &tensor, err));
    size_t count = tensor ? HR_MAX(tensor->n_string_val, SIDES) - SIDES : 1;
    hr_span *items = hr_arena_array(arena, count + 1, sizeof *items);
    if (!items) return hr_fail_memory(err);
    if (!tensor) items[0] = hr_proto_find(value->body, IMAGE_ENCODED);
    for (size_t i = 0; tensor && i < count; i++)
        items[i] = (hr_span){tensor->string_val[SIDES + i].data, tensor->string_val[SIDES + i].len};
    *out = (picture_list){items, count};
    return HR_OK;
}
