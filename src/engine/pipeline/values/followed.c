/* The moves of a picture, and the columns that follow them. */
#include "engine/pipeline/evaluator.h"

/* They are noted while the picture is made, so one that a ticket held without them is made again. */
static hr_status make_moves(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_value *picture = value->inputs.items[0];
    evaluator->known[picture->id] = false;
    return hr_evaluate(evaluator, picture, NULL, err);
}

static hr_status follow(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_following *following = value->detail;
    hr_tensor *inputs;
    HR_TRY(hr_evaluate_inputs(evaluator, value, &inputs, err));
    hr_call call = {.params = &following->options, .work = &evaluator->work};
    hr_status status =
        following->follower->apply(&call, &inputs[0], &inputs[1], &evaluator->values[value->id], err);
    return hr_blame(evaluator, value, status, err);
}

const hr_value_kind hr_value_moves = {"moves", make_moves};
const hr_value_kind hr_value_followed = {"follow", follow};
