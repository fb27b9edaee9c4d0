#include "support/examples.h"

#include <stdio.h>

static hr_status read_corpus(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    test_corpus *corpus = context;
    corpus->reads++;
    if (row >= corpus->rows) {
        hr_sample_end(sample);
        return HR_OK;
    }
    if (row && row == corpus->bad_row) return hr_fail(err, HR_ERR_IO, "a bad sector");
    const char *lengths = corpus->lengths ? corpus->lengths : "3140252";
    int length = lengths[row % strlen(lengths)] - '0';
    int32_t tokens[9];
    for (int i = 0; i < length; i++) tokens[i] = (int32_t)(row % 100000000 * 10) + i + 1;
    const char *parity = row % 2 ? "odd" : "even";
    hr_span text = {(const uint8_t *)parity, strlen(parity)};
    HR_TRY(hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {0}, &row}, err));
    HR_TRY(hr_sample_set(sample, 1, &(hr_tensor){HR_STRING, {0}, &text}, err));
    return hr_sample_set(sample, 2, &(hr_tensor){HR_I32, {1, {length}}, tokens}, err);
}

hr_pipeline *test_corpus_pipeline(test_corpus *corpus, const char *stages) {
    static const hr_column columns[] = {
        {"row", HR_I64, {0}}, {"parity", HR_STRING, {0}}, {"tokens", HR_I32, {1, {-1}}}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, columns, HR_COUNTOF(columns),
                         corpus->is_sequential ? HR_UNKNOWN : corpus->rows, read_corpus, corpus);
    test_add_stages(pipeline, "%s", stages);
    return pipeline;
}

hr_pipeline *test_join(const char *op, hr_pipeline *first, hr_pipeline *second, const hr_arg *args) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_join(pipeline, op, (hr_pipeline *[]){first, second}, 2, args);
    hr_pipeline_free(first);
    hr_pipeline_free(second);
    return pipeline;
}

static void write_element(FILE *text, const hr_tensor *value, size_t index) {
    if (value->dtype != HR_STRING && value->dtype != HR_BYTES) {
        fprintf(text, "%.15g", hr_tensor_number(value, index));
        return;
    }
    hr_span span = ((const hr_span *)value->data)[index];
    fprintf(text, "'%.*s'", (int)span.size, span.size ? (const char *)span.data : "");
}

static void write_axis(FILE *text, const hr_tensor *value, int axis, size_t *next) {
    if (axis == value->shape.rank) {
        write_element(text, value, (*next)++);
        return;
    }
    fputc('[', text);
    for (int64_t i = 0; i < value->shape.dims[axis]; i++) {
        if (i) fputc(' ', text);
        write_axis(text, value, axis + 1, next);
    }
    fputc(']', text);
}

const char *test_take(hr_iter *iter, const char *column, size_t most) {
    char *written;
    size_t size;
    FILE *text = open_memstream(&written, &size);
    for (size_t taken = 0; taken < most; taken++) {
        hr_error err;
        hr_row *row;
        if (hr_iter_next(iter, &row, &err) != HR_OK) fprintf(text, "%s! %s", taken ? " " : "", err.message);
        if (!row) break;
        const hr_tensor *value = hr_row_get(row, column);
        if (!value) ck_abort_msg("there is no column \"%s\"", column);
        if (taken) fputc(' ', text);
        write_axis(text, value, 0, &(size_t){0});
        hr_row_free(row);
    }
    fclose(text);
    const char *kept = hr_arena_copy(test_arena(), written, size + 1);
    free(written);
    return kept;
}

const char *test_transcript(hr_pipeline *pipeline, const hr_arg *options, const char *column) {
    hr_iter *iter = test_open(pipeline, options);
    hr_iter_set_epochs(iter, 0, 1);
    const char *text = test_take(iter, column, SIZE_MAX);
    hr_iter_free(iter);
    return text;
}

const char *test_refusal(hr_pipeline *pipeline, const hr_arg *options) {
    hr_error err = {"it was accepted"};
    hr_iter *iter;
    hr_status status = hr_iter_open(pipeline, options, &iter, &err);
    ck_assert_msg(status == HR_ERR_INVALID, "status %d: %s", status, err.message);
    hr_pipeline_free(pipeline);
    return hr_arena_printf(test_arena(), "%s", err.message);
}
