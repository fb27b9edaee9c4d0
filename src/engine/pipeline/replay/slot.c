#include "engine/pipeline/replay/slot.h"

#include "engine/pipeline/replay/draws.h"
#include "engine/pipeline/replay/origins.h"
#include "engine/pipeline/replay/report.h"

#include <stdlib.h>
#include <string.h>

/* Fails just as a worker would on the evaluator's sample. */
static hr_status evaluate_outputs(hr_evaluator *evaluator, const hr_item *item, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    for (const hr_slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++) {
        if (!slot->value->kind->make) continue;
        HR_TRY(hr_evaluate(evaluator, slot->value, NULL, err));
        if (!slot->padding) continue;
        hr_status status =
            hr_item_check_fits(plan, item, slot->padding, &evaluator->values[slot->value->id], err);
        HR_TRY(hr_blame(evaluator, slot->value, status, err));
    }
    return HR_OK;
}

static json_t *describe_string(hr_span span) {
    const char *bytes = span.size ? (const char *)span.data : "";
    json_t *string = json_stringn(bytes, span.size);
    if (string) return string;
    char *text = strndup(bytes, span.size);
    if (text) string = hr_json_text(text);
    free(text);
    return string;
}

static json_t *describe_array(hr_dtype dtype, const hr_shape *shape) {
    json_t *dims = json_array();
    for (int axis = 0; axis < shape->rank; axis++) {
        if (json_array_append_new(dims, json_integer(shape->dims[axis])) == 0) continue;
        json_decref(dims);
        return NULL;
    }
    return json_pack("{s:s, s:o}", "dtype", hr_dtype_name(dtype), "shape", dims);
}

static json_t *describe_value(const hr_tensor *value) {
    if (value->shape.rank > 0) return describe_array(value->dtype, &value->shape);
    if (hr_dtype_is_float(value->dtype)) return hr_report_number(hr_tensor_number(value, 0));
    switch (value->dtype) {
    case HR_STRING: return describe_string(*(const hr_span *)value->data);
    case HR_BYTES: return describe_array(HR_U8, &(hr_shape){1, {hr_tensor_length(value)}});
    case HR_BOOL: return json_boolean(hr_tensor_integer(value, 0));
    case HR_U64: return hr_report_count((uint64_t)hr_tensor_integer(value, 0));
    default: return json_integer(hr_tensor_integer(value, 0));
    }
}

static hr_status report_class(const hr_schema *schema, const json_t *label, json_t *report, hr_error *err) {
    if (!json_is_integer(label) || (uint64_t)json_integer_value(label) >= schema->class_count) return HR_OK;
    return hr_report_set(report, "class", hr_json_text(schema->classes[json_integer_value(label)]), err);
}

/* Of a bad row, the columns that can be made. */
static hr_status report_values(hr_evaluator *evaluator, json_t *report, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    json_t *values;
    HR_TRY(hr_report_set_object(report, "values", &values, err));
    for (const hr_slot *slot = plan->slots; slot < plan->slots + plan->schema.column_count; slot++) {
        if (!slot->value->kind->make) continue;
        hr_status status = hr_evaluate(evaluator, slot->value, NULL, err);
        if (hr_is_bad_row(status)) continue;
        HR_TRY(status);
        HR_TRY(hr_report_set(values, slot->column.name, describe_value(&evaluator->values[slot->value->id]),
                             err));
    }
    return report_class(&plan->schema, json_object_get(values, "label"), report, err);
}

static hr_status report_sample(hr_evaluator *evaluator, const hr_item *item, hr_sample_ref sample,
                               json_t *report, hr_error *err) {
    const hr_node *node = evaluator->plan->sample_node;
    hr_evaluator_begin_sample(evaluator, sample);
    HR_TRY(hr_report_draws(evaluator, node, NULL, report, err));
    hr_error cause;
    hr_status status = evaluate_outputs(evaluator, item, &cause);
    if (hr_is_bad_row(status))
        HR_TRY(hr_report_set(report, "bad", hr_json_text(cause.message), err));
    else if (status != HR_OK)
        return hr_fail(err, status, "%s", cause.message);

    /* A source that failed on one column would fail on the others too, if it read them together. */
    evaluator->demand = hr_arena_array(&evaluator->work.scratch, evaluator->plan->value_count, sizeof(bool));
    if (!evaluator->demand) return hr_fail_memory(err);
    HR_TRY(report_values(evaluator, report, err));
    return hr_report_origins(evaluator, node, report, err);
}

static hr_status report_replacement(hr_evaluator *evaluator, const hr_item *item, size_t slot, json_t *report,
                                    hr_error *err) {
    hr_rng rng = {0};
    hr_sample_ref other;
    for (int attempt = 0; attempt < HR_MOST_REPLACEMENTS; attempt++) {
        if (!hr_item_replacement(evaluator->plan, item, slot, &rng, &other)) break;
        json_t *replacement;
        HR_TRY(hr_report_set_object(report, "replacement", &replacement, err));
        HR_TRY(report_sample(evaluator, item, other, replacement, err));
        if (!json_object_get(replacement, "bad")) break;
        json_object_del(report, "replacement");
    }
    return HR_OK;
}

hr_status hr_report_slot(hr_evaluator *evaluator, const hr_item *item, size_t slot, json_t *report,
                         hr_error *err) {
    HR_TRY(hr_report_set(report, "slot", hr_report_count(slot), err));
    if (slot >= item->rows) HR_TRY(hr_report_set(report, "copy_of", hr_report_count(slot % item->rows), err));
    HR_TRY(report_sample(evaluator, item, hr_item_sample(evaluator->plan, item, slot), report, err));
    if (!json_object_get(report, "bad")) return HR_OK;

    int on_error = evaluator->plan->policy.on_error;
    if (on_error == HR_ON_ERROR_REPLACE) HR_TRY(report_replacement(evaluator, item, slot, report, err));
    const char *action = json_object_get(report, "replacement") ? "replaced" : "skipped";
    return hr_report_set(report, "action", json_string(on_error == HR_ON_ERROR_FAIL ? "failed" : action),
                         err);
}
