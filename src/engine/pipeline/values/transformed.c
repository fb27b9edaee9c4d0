#include "engine/pipeline/device/device_row.h"

static hr_status apply_chain(hr_evaluator *evaluator, const hr_value *value, hr_encoded *located, void *into,
                             hr_error *err) {
    hr_move_log log = {0};
    hr_chain_context context = {evaluator->plan->seed,      evaluator->place.at,
                                &evaluator->work,           located,
                                value->moves ? &log : NULL, NULL};
    hr_status status =
        HR_UNLIKELY(value->recipe) && evaluator->device_row
            ? hr_device_row_transform(evaluator, value, &context, err)
            : hr_chain_apply(&value->chain, &context, &evaluator->values[value->id], into, err);
    if (status != HR_OK) return hr_blame(evaluator, value, status, err);
    if (value->moves) {
        evaluator->values[value->moves->id] = hr_tensor_of_moves(log);
        evaluator->known[value->moves->id] = true;
    }
    return HR_OK;
}

static hr_status decode_in_place(hr_evaluator *evaluator, const hr_value *value, const hr_value *stored,
                                 void *into, hr_error *err) {
    hr_source *source = stored->node->source;
    hr_picture_request request = {evaluator->place.at[stored->node->id].index, stored->index,
                                  evaluator->plan->options.seek_index, &evaluator->work.scratch};
    hr_encoded picture;
    HR_TRY(source->methods->locate(source, &request, &picture, err));
    evaluator->met_cold_file |= hr_file_is_cold(picture.extent.file);
    HR_TRY(apply_chain(evaluator, value, &picture, into, err));
    source->methods->review(source, &request, &picture);
    return HR_OK;
}

static hr_status transform(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    const hr_value *input = value->inputs.items[0];
    if (hr_value_decodes_first(value) && !evaluator->known[input->id]) {
        const hr_value *origin = hr_value_origin(input, &evaluator->place);
        if (hr_value_is_locatable(origin) && !evaluator->known[origin->id])
            return decode_in_place(evaluator, value, origin, into, err);
    }
    HR_TRY(hr_evaluate(evaluator, input, NULL, err));
    evaluator->values[value->id] = evaluator->values[input->id];
    return apply_chain(evaluator, value, NULL, into, err);
}

const hr_value_kind hr_value_transformed = {"map", transform};
