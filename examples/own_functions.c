/* Your own source, predicate and transform: counts up to each number, keeps the odd ones, and packs them. */
#include <headrace/headrace.h>

#include <stdio.h>

enum { ROWS = 8, PACKED_LENGTH = 8 };

static hr_status read_number(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)context;
    int32_t number = (int32_t)row;
    return hr_sample_set(sample, 0, &(hr_tensor){.dtype = HR_I32, .data = &number}, err);
}

static hr_status is_odd(void *context, const hr_tensor *inputs, bool *keep, hr_error *err) {
    (void)context, (void)err;
    *keep = *(const int32_t *)inputs[0].data % 2 == 1;
    return HR_OK;
}

static hr_status count_up(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    int32_t tokens[ROWS], length = *(const int32_t *)inputs[0].data;
    for (int32_t i = 0; i < length; i++) tokens[i] = i + 1;
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_I32, {1, {length}}, tokens}, err);
}

int main(void) {
    const hr_column number = {"number", HR_I32, {0}}, tokens = {"tokens", HR_I32, {1, {-1}}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &number, 1, ROWS, read_number, NULL);
    hr_pipeline_filter(pipeline, is_odd, NULL,
                       HR_ARGS(hr_text("name", "is_odd"), hr_text("columns", "number")));
    hr_pipeline_transform(pipeline, count_up, NULL, &tokens, 1,
                          HR_ARGS(hr_text("name", "count_up"), hr_text("columns", "number")));
    hr_pipeline_stage(pipeline, "pack",
                      HR_ARGS(hr_int("length", PACKED_LENGTH), hr_text("columns", "tokens")));

    hr_error err;
    hr_iter *iter;
    hr_row *row;
    hr_status status = hr_iter_open(pipeline, NULL, &iter, &err);
    while (status == HR_OK && (status = hr_iter_next(iter, &row, &err)) == HR_OK && row) {
        const int32_t *packed = hr_row_get(row, "tokens")->data;
        for (int i = 0; i < PACKED_LENGTH; i++) printf("%d%c", packed[i], i + 1 < PACKED_LENGTH ? ' ' : '\n');
        hr_row_free(row);
    }
    if (status != HR_OK) fprintf(stderr, "%s\n", err.message);
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    return status != HR_OK;
}
