/* The numbers that streams decide by. */
#include "engine/pipeline/evaluator.h"

static hr_status set_number(hr_evaluator *evaluator, const hr_value *value, int64_t number, hr_error *err) {
    hr_tensor *out = &evaluator->values[value->id];
    HR_TRY(hr_tensor_alloc(out, value->column.dtype, &value->column.shape, &evaluator->work.scratch, err));
    hr_tensor_set_integer(out, 0, number);
    return HR_OK;
}

static hr_status test(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_value *input = value->inputs.items[0];
    HR_TRY(hr_evaluate(evaluator, input, NULL, err));
    return set_number(evaluator, value, hr_filter_keeps(value->detail, &evaluator->values[input->id]), err);
}

static hr_status check_lengths(const hr_value *value, const hr_tensor *inputs, hr_error *err) {
    int64_t length = hr_tensor_length(inputs);
    for (size_t i = 1; i < value->inputs.count; i++)
        if (hr_tensor_length(&inputs[i]) != length)
            return hr_fail(err, HR_ERR_TYPE, "its length is %" PRId64 ", but that of \"%s\" is %" PRId64,
                           length, value->inputs.items[i]->column.name, hr_tensor_length(&inputs[i]));
    const hr_length_limit *limit = value->detail;
    if (!limit || length <= limit->longest) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "its length is %" PRId64 ", but at most %" PRId64 " fits; %s", length,
                   limit->longest, limit->advice);
}

static hr_status measure_length(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    hr_tensor *inputs;
    HR_TRY(hr_evaluate_inputs(evaluator, value, &inputs, err));
    HR_TRY(hr_blame(evaluator, value->inputs.items[0], check_lengths(value, inputs, err), err));
    return set_number(evaluator, value, hr_tensor_length(inputs), err);
}

const hr_value_kind hr_value_tested = {"filter", test};
const hr_value_kind hr_value_length = {"length", measure_length};
