/* Values that come from a user's function. */
#include "dataset/sample.h"
#include "engine/pipeline/evaluator.h"

static hr_status blame_function(const hr_evaluator *evaluator, const hr_value *value, hr_status status,
                                hr_error *err) {
    hr_error_prefix(err, "%s", ((const hr_function *)value->detail)->params->name);
    hr_name_origin(&evaluator->place, value, err);
    return status;
}

static hr_status call_transform(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_function *function = value->detail;
    hr_tensor *inputs;
    HR_TRY(hr_evaluate_inputs(evaluator, value, &inputs, err));
    size_t first = value->id - value->index;
    hr_sample sample;
    hr_sample_begin(&sample, &function->outputs, &evaluator->work.scratch, evaluator->values + first);
    sample.work = &evaluator->work;
    hr_rng rng;
    if (function->params->random) {
        rng = hr_draws(&value->key, evaluator->plan->seed, evaluator->place.at[value->key.node]);
        sample.rng = &rng;
    }
    hr_status status = function->transform(function->context, inputs, &sample, &sample.cause);
    const hr_draw_listener *listener = evaluator->work.listener;
    if (listener && sample.rng && !function->is_built_in)
        listener->function_drew(listener->context, *sample.rng);
    status = hr_sample_finish(&sample, status, err);
    if (status != HR_OK) return blame_function(evaluator, value, status, err);
    for (size_t i = 0; i < function->outputs.column_count; i++) evaluator->known[first + i] = true;
    return HR_OK;
}

static hr_status call_predicate(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_function *function = value->detail;
    hr_tensor *inputs, *out = &evaluator->values[value->id];
    HR_TRY(hr_evaluate_inputs(evaluator, value, &inputs, err));
    HR_TRY(hr_tensor_alloc(out, HR_BOOL, &value->column.shape, &evaluator->work.scratch, err));
    bool *keep = out->data;
    *keep = false;
    hr_sample sample;
    hr_sample_begin(&sample, &function->outputs, NULL, NULL);
    hr_status status = function->predicate(function->context, inputs, keep, &sample.cause);
    status = hr_sample_finish(&sample, status, err);
    return status == HR_OK ? HR_OK : blame_function(evaluator, value, status, err);
}

const hr_value_kind hr_value_called = {"transform", call_transform};
const hr_value_kind hr_value_approved = {"predicate", call_predicate};
