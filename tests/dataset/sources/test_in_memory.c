#include "support/pipelines.h"

#include <stdio.h>

TEST(arrays_are_cut_along_their_first_axis) {
    int16_t points[3][2] = {{1, 2}, {3, 4}, {5, -6}};
    hr_span words[] = {{(const uint8_t *)"one", 3}, {NULL, 0}, {(const uint8_t *)"three", 5}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, (const char *[]){"point", "word"},
                       (hr_tensor[]){{HR_I16, {2, {3, 2}}, points}, {HR_STRING, {1, {3}}, words}}, 2);
    hr_iter *iter = test_open(pipeline, NULL);
    for (int i = 0; i < 3; i++) {
        hr_row *row = test_next(iter);
        const hr_tensor *point = hr_row_get(row, "point");
        const hr_span *word = hr_row_get(row, "word")->data;
        ck_assert(point->dtype == HR_I16 && point->shape.rank == 1 && point->shape.dims[0] == 2);
        ck_assert_mem_eq(point->data, points[i], sizeof points[i]);
        ck_assert_uint_eq(word->size, words[i].size);
        if (word->size) ck_assert_mem_eq(word->data, words[i].data, word->size);
        hr_row_free(row);
    }
    ck_assert_ptr_null(test_next(iter));
    hr_iter_free(iter);
}

static uint8_t bytes[4];
static const struct {
    const char *name;
    hr_tensor array;
    const char *message;
} misfits[] = {
    {"b", {HR_U8, {1, {3}}, bytes}, "array 1 has 3 rows, but array 0 has 4"},
    {"b", {HR_U8, {0}, bytes}, "array 1 must have from 1 to 8 axes"},
    {"b", {HR_U8, {2, {4, -1}}, bytes}, "of known length"},
    {"b", {HR_U8, {1, {4}}, NULL}, "array 1 has no data"},
    {"a", {HR_U8, {1, {4}}, bytes}, "two columns are named \"a\""},
    {NULL, {HR_U8, {1, {4}}, bytes}, "column 1 has no name"},
};

LOOP_TEST(arrays_that_do_not_fit_together_are_refused, HR_COUNTOF(misfits)) {
    hr_error err;
    hr_iter *iter;
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, (const char *[]){"a", misfits[_i].name},
                       (hr_tensor[]){{HR_U8, {1, {4}}, bytes}, misfits[_i].array}, 2);
    ASSERT_FAILS(hr_iter_open(pipeline, NULL, &iter, &err), HR_ERR_INVALID, misfits[_i].message);
    hr_pipeline_free(pipeline);
}

/* Row r holds its number as text, and r / 4 copies of it. Both lie on the stack. */
static hr_status read_growing(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)context;
    char text[24];
    uint8_t copies[64];
    memset(copies, (int)row, sizeof copies);
    hr_span span = {(uint8_t *)text, (size_t)snprintf(text, sizeof text, "%zu", row)};
    HR_TRY(hr_sample_set(sample, 1, &(hr_tensor){HR_STRING, {0}, &span}, err));
    return hr_sample_set(sample, 0, &(hr_tensor){HR_U8, {1, {(int64_t)row / 4}}, copies}, err);
}

static hr_iter *open_callback(hr_read_fn read, void *context, int batch_size) {
    const hr_column columns[] = {{"copies", HR_U8, {1, {-1}}}, {"text", HR_STRING, {0}}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, columns, 2, 100, read, context);
    hr_pipeline_stage(pipeline, "batch", HR_ARGS(hr_int("size", batch_size)));
    return test_open(pipeline, HR_ARGS(hr_int("threads", 7)));
}

TEST(a_callback_may_give_shapes_that_differ_between_batches) {
    hr_iter *iter = open_callback(read_growing, NULL, 4);
    for (int batch = 0; batch < 25; batch++) {
        hr_row *row = test_next(iter);
        const hr_tensor *copies = hr_row_get(row, "copies");
        const hr_span *texts = hr_row_get(row, "text")->data;
        ck_assert(copies->shape.dims[0] == 4 && copies->shape.dims[1] == batch);
        for (int i = 0; i < 4 * batch; i++)
            ck_assert_int_eq(((uint8_t *)copies->data)[i], 4 * batch + i / batch);
        for (int i = 0; i < 4; i++) {
            const char *want = hr_arena_printf(test_arena(), "%d", 4 * batch + i);
            ck_assert(texts[i].size == strlen(want) && memcmp(texts[i].data, want, texts[i].size) == 0);
        }
        hr_row_free(row);
    }
    hr_iter_free(iter);
}

TEST(shapes_must_agree_within_a_batch) {
    hr_error err;
    hr_row *row;
    hr_iter *iter = open_callback(read_growing, NULL, 9);
    ASSERT_FAILS(hr_iter_next(iter, &row, &err), HR_ERR_TYPE,
                 "row 4: batch: column \"copies\" is [1] here, but [0]");
    hr_iter_free(iter);
}

static hr_status read_wrongly(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)row;
    switch (*(int *)context) {
    case 0: return hr_sample_set(sample, 0, &(hr_tensor){HR_U8, {1, {4}}, bytes}, err);
    case 1: return hr_sample_set(sample, 0, &(hr_tensor){HR_I8, {1, {4}}, bytes}, err);
    case 2: return hr_sample_set(sample, 2, &(hr_tensor){HR_U8, {1, {4}}, bytes}, err);
    default: return HR_ERR_IO;
    }
}

LOOP_TEST(a_callback_that_errs_is_named_with_its_row, 4) {
    const hr_status statuses[] = {HR_ERR_TYPE, HR_ERR_TYPE, HR_ERR_INVALID, HR_ERR_IO};
    const char *const messages[] = {"callback: row 0: column \"text\" was not set",
                                    "row 0: column \"copies\" is uint8 [?], but the value is int8 [4]",
                                    "row 0: there is no column 2", "row 0: it failed and gave no message"};
    hr_error err;
    hr_row *row;
    hr_iter *iter = open_callback(read_wrongly, &_i, 4);
    ASSERT_FAILS(hr_iter_next(iter, &row, &err), statuses[_i], messages[_i]);
    hr_iter_free(iter);
}
