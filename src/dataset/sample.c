#include "dataset/sample.h"

void hr_sample_begin(hr_sample *sample, const hr_schema *schema, hr_arena *arena, hr_tensor *values) {
    /* Field by field, because clearing all of `cause` would cost more than a small row does. */
    sample->schema = schema;
    sample->arena = arena;
    sample->values = values;
    sample->rng = NULL;
    sample->is_filler = NULL;
    sample->may_end = sample->ended = false;
    sample->misuse = NULL;
    sample->cause.message[0] = '\0';
    for (size_t i = 0; i < schema->column_count; i++) values[i].data = NULL;
}

hr_status hr_sample_set(hr_sample *sample, size_t column, const hr_tensor *value, hr_error *err) {
    if (column >= sample->schema->column_count)
        return hr_fail(err, HR_ERR_INVALID, "there is no column %zu: there are %zu", column,
                       sample->schema->column_count);
    HR_TRY(hr_column_check_value(&sample->schema->columns[column], value, err));
    return hr_tensor_clone(&sample->values[column], value, sample->arena, err);
}

double hr_sample_random(hr_sample *sample) {
    if (sample->rng) return hr_rng_uniform(sample->rng, 0, 1);
    sample->misuse = "hr_sample_random() is for a transform whose \"random\" is true";
    return 0;
}

void hr_sample_end(hr_sample *sample) {
    sample->ended = true;
    if (!sample->may_end) sample->misuse = "hr_sample_end() is for a source of HR_UNKNOWN rows";
}

hr_status hr_sample_finish(const hr_sample *sample, hr_status status, hr_error *err) {
    if (sample->misuse) return hr_fail(err, HR_ERR_INVALID, "%s", sample->misuse);
    if (status != HR_OK)
        return hr_fail(err, status, "%s",
                       sample->cause.message[0] ? sample->cause.message : "it failed and gave no message");
    for (size_t i = 0; !sample->ended && i < sample->schema->column_count; i++)
        if (!sample->values[i].data)
            return hr_fail(err, HR_ERR_TYPE, "column \"%s\" was not set", sample->schema->columns[i].name);
    return HR_OK;
}
