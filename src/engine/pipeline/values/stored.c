/* Values that come from a source as they are, directly or through a concat or mix. */
#include "engine/pipeline/evaluator.h"

bool hr_value_is_locatable(const hr_value *value) {
    return value->kind == &hr_value_stored && value->node->source->methods->locate &&
           hr_column_is_seekable(&value->column);
}

static hr_status read_stored(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_node *node = value->node;
    hr_source *source = node->source;
    assert(!node->stream); /* its tickets hold their values */
    size_t columns = source->schema.column_count;
    bool *known = evaluator->known + node->first_value, *wanted = evaluator->wanted;
    bool some_are_known = false;
    for (size_t i = 0; i < columns; i++) {
        wanted[i] = !known[i] && (evaluator->demand[node->first_value + i] || source->is_callback);
        some_are_known |= known[i];
    }
    wanted[value->index] = true;
    hr_row_request request = {evaluator->place.at[node->id].index, wanted, &evaluator->work.scratch, NULL};
    /* A source may overwrite the columns that are not wanted. */
    hr_tensor *values = evaluator->values + node->first_value;
    HR_TRY(source->methods->read(source, &request, some_are_known ? evaluator->read : values, err));
    if (evaluator->plan->scope == HR_PLAN_EACH_ROW && source->methods->check_row && !some_are_known)
        HR_TRY(source->methods->check_row(source, &request, err));
    for (size_t i = 0; i < columns; i++) {
        if (some_are_known && wanted[i]) values[i] = evaluator->read[i];
        known[i] |= wanted[i];
    }
    return HR_OK;
}

static hr_status choose(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    const hr_value *input = value->inputs.items[evaluator->place.choices[value->node->id]];
    HR_TRY(hr_evaluate(evaluator, input, into, err));
    evaluator->values[value->id] = evaluator->values[input->id];
    return HR_OK;
}

const hr_value_kind hr_value_stored = {"read", read_stored};
const hr_value_kind hr_value_chosen = {"choose", choose};
