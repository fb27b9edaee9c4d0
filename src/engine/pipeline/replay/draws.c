#include "engine/pipeline/replay/draws.h"

#include "engine/pipeline/replay/origins.h"
#include "engine/pipeline/replay/report.h"

/* A function may draw a number for each pixel. */
enum { MOST_NUMBERS_LISTED = 64 };

/* One value, while it is being made. */
typedef struct {
    const hr_evaluator *evaluator;
    const hr_value *value;
    json_t *draws;
    size_t first_entry; /* the value's random steps have the entries from this one on */
    hr_status status;
    hr_error *err;
} hearing;

static hr_status describe_list(const hr_arg *arg, json_t *parameters, hr_error *err) {
    json_t *list;
    HR_TRY(hr_report_set_list(parameters, arg->name, &list, err));
    const double *numbers = arg->pointer;
    const char *const *texts = arg->pointer;
    for (int64_t i = 0; i < arg->integer; i++)
        HR_TRY(hr_json_append(
            list, arg->kind == HR_ARG_TEXTS ? hr_json_text(texts[i]) : hr_report_number(numbers[i]), err));
    return HR_OK;
}

static hr_status describe_arg(const hr_arg *arg, json_t *parameters, hr_error *err) {
    json_t *value;
    switch (arg->kind) {
    case HR_ARG_BOOL: value = json_boolean(arg->integer); break;
    case HR_ARG_INT: value = json_integer(arg->integer); break;
    case HR_ARG_NUMBER: value = hr_report_number(arg->number); break;
    case HR_ARG_TEXT: value = arg->pointer ? hr_json_text(arg->pointer) : json_null(); break;
    default: return describe_list(arg, parameters, err);
    }
    return hr_report_set(parameters, arg->name, value, err);
}

static hr_status set_parameters(json_t *entry, const hr_arg *drawn, hr_error *err) {
    json_t *parameters;
    HR_TRY(hr_report_set_object(entry, "parameters", &parameters, err));
    for (const hr_arg *arg = drawn; arg->name; arg++) HR_TRY(describe_arg(arg, parameters, err));
    return HR_OK;
}

static void transform_drew(void *context, const hr_transform *transform, const void *params,
                           const hr_arg *drawn) {
    hearing *heard = context;
    const hr_chain *chain = &heard->value->chain;
    size_t next_entry = heard->first_entry;
    for (size_t i = 0; i < chain->step_count && heard->status == HR_OK; i++) {
        const hr_bound_transform *step = &chain->steps[i].bound;
        if (!step->transform->random) continue;
        json_t *entry = json_array_get(heard->draws, next_entry++);
        if (step->transform != transform || step->params != params) continue;
        if (!json_is_null(json_object_get(entry, "parameters"))) continue;
        heard->status = set_parameters(entry, drawn, heard->err);
        return;
    }
}

/* The function's numbers are drawn again, until the generator is as the function left it. */
static void function_drew(void *context, hr_rng after) {
    hearing *heard = context;
    const hr_draw_key *key = &heard->value->key;
    hr_rng rng = hr_draws(key, heard->evaluator->plan->seed, heard->evaluator->place.at[key->node]);
    double numbers[MOST_NUMBERS_LISTED];
    size_t count = 0;
    for (; rng.state != after.state; count++) {
        double number = hr_rng_uniform(&rng, 0, 1);
        if (count < MOST_NUMBERS_LISTED) numbers[count] = number;
    }
    hr_arg listed = hr_numbers("numbers", numbers, HR_MIN(count, MOST_NUMBERS_LISTED));
    heard->status = set_parameters(json_array_get(heard->draws, heard->first_entry),
                                   HR_ARGS(hr_int("count", (int64_t)count), listed), heard->err);
}

static hr_status add_entry(json_t *draws, const char *column, const char *name, hr_error *err) {
    json_t *entry;
    HR_TRY(hr_report_append_object(draws, &entry, err));
    HR_TRY(hr_report_set(entry, "column", hr_json_text(column), err));
    HR_TRY(hr_report_set(entry, "op", hr_json_text(name), err));
    return hr_report_set(entry, "parameters", json_null(), err);
}

static hr_status add_entries(json_t *draws, const hr_value *value, hr_error *err) {
    if (value->kind == &hr_value_called) {
        const hr_function_params *params = ((const hr_function *)value->detail)->params;
        return params->random ? add_entry(draws, value->column.name, params->name, err) : HR_OK;
    }
    for (size_t i = 0; i < value->chain.step_count; i++) {
        const hr_step *step = &value->chain.steps[i];
        if (step->bound.transform->random)
            HR_TRY(add_entry(draws, step->input.name, step->bound.transform->descriptor.name, err));
    }
    return HR_OK;
}

static hr_status evaluate_listening(hr_evaluator *evaluator, hearing *heard, hr_error *err) {
    const hr_value *value = heard->value;
    /* These come first, so that what is heard is this value's. */
    for (size_t i = 0; i < value->inputs.count; i++)
        if (value->inputs.items[i]->is_random)
            HR_TRY(hr_evaluate(evaluator, value->inputs.items[i], NULL, err));
    evaluator->known[value->id] = false; /* a ticket may have held it */
    hr_draw_listener listener = {transform_drew, function_drew, heard};
    evaluator->work.listener = &listener;
    hr_status status = hr_evaluate(evaluator, value, NULL, err);
    evaluator->work.listener = NULL;
    return status;
}

static hr_status report_value(hr_evaluator *evaluator, const hr_value *value, json_t *draws, hr_error *err) {
    hearing heard = {evaluator, value, draws, json_array_size(draws), HR_OK, err};
    HR_TRY(add_entries(draws, value, err));
    if (json_array_size(draws) == heard.first_entry) return HR_OK;
    hr_status status = evaluate_listening(evaluator, &heard, err);
    return status == HR_OK || hr_is_bad_row(status) ? heard.status : status;
}

static void mark_random(const hr_evaluator *evaluator, const hr_value *value, bool *is_marked) {
    value = hr_value_origin(value, &evaluator->place);
    /* A function's first output stands for them all. */
    if (value->kind == &hr_value_called) value = evaluator->plan->values[value->id - value->index];
    if (!value->is_random || is_marked[value->id] || value->kind == &hr_value_packed) return;
    is_marked[value->id] = true;
    for (size_t i = 0; i < value->inputs.count; i++)
        mark_random(evaluator, value->inputs.items[i], is_marked);
}

static void mark_decisions(const hr_evaluator *evaluator, const hr_node *node, bool *is_marked) {
    if (node->stage == &hr_stage_pack) return;
    if (node->measure) mark_random(evaluator, node->measure, is_marked);
    for (size_t i = 0; i < node->input_count; i++)
        if (hr_place_passes_through(&evaluator->place, node, i))
            mark_decisions(evaluator, node->inputs[i], is_marked);
}

hr_status hr_report_draws(hr_evaluator *evaluator, const hr_node *node, const hr_value *root, json_t *report,
                          hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    bool *is_marked = hr_arena_array(&evaluator->work.scratch, plan->value_count, sizeof(bool));
    if (!is_marked) return hr_fail_memory(err);
    if (root) mark_random(evaluator, root, is_marked);
    for (size_t i = 0; !root && i < plan->slot_count; i++)
        mark_random(evaluator, plan->slots[i].value, is_marked);
    if (node) mark_decisions(evaluator, node, is_marked);

    json_t *draws;
    HR_TRY(hr_report_set_list(report, "draws", &draws, err));
    for (size_t id = 0; id < plan->value_count; id++)
        if (is_marked[id]) HR_TRY(report_value(evaluator, plan->values[id], draws, err));
    return HR_OK;
}
