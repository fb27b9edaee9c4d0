#include "transforms/text/examples.h"

#include "core/buffer.h"
#include "core/tensor.h"
#include "dataset/builder.h"

static json_t *stage_of(const char *transforms) {
    hr_buffer text = {0};
    const char *folder = test_path("");
    for (const char *at = transforms; *at; at++) {
        if (*at == '@')
            hr_buffer_append(&text, folder, strlen(folder));
        else
            hr_buffer_append(&text, *at == '\'' ? "\"" : at, 1);
    }
    json_t *stage = json_loads(
        hr_arena_printf(test_arena(), "{\"op\": \"map\", \"column\": \"text\", \"transforms\": [%.*s]}",
                        (int)text.size, (const char *)text.data),
        0, NULL);
    hr_buffer_free(&text);
    ck_assert_msg(stage, "not JSON: %s", transforms);
    return stage;
}

static void append_value(hr_buffer *out, const hr_tensor *value) {
    for (size_t i = 0; i < hr_shape_count(&value->shape); i++) {
        if (i) hr_buffer_append(out, "|", 1);
        if (value->dtype == HR_STRING) {
            hr_span text = ((const hr_span *)value->data)[i];
            hr_buffer_append(out, text.data, text.size);
        } else {
            const char *number = hr_arena_printf(test_arena(), "%.10g", hr_tensor_number(value, i));
            hr_buffer_append(out, number, strlen(number));
        }
    }
}

static const char *show(const hr_row *row) {
    static const char *const names[] = {"text", "text_offsets_start", "text_offsets_limit"};
    hr_buffer out = {0};
    for (size_t i = 0; i < HR_COUNTOF(names); i++) {
        const hr_tensor *value = hr_row_get(row, names[i]);
        if (value && i) hr_buffer_append(&out, " / ", 3);
        if (value) append_value(&out, value);
    }
    hr_buffer_append(&out, "", 1);
    const char *shown = hr_arena_text(test_arena(), (const char *)out.data);
    hr_buffer_free(&out);
    return shown;
}

const char *text_result(const char *transforms, const char *text) {
    hr_span value = {(const uint8_t *)text, strlen(text)};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, (const char *[]){"text"}, &(hr_tensor){HR_STRING, {1, {1}}, &value}, 1);
    hr_error err;
    hr_iter *iter = NULL;
    hr_row *row = NULL;
    json_t *stage = stage_of(transforms);
    hr_status status = hr_pipeline_bind_stage(pipeline, stage, &err);
    json_decref(stage);
    if (status == HR_OK) status = hr_iter_open(pipeline, HR_ARGS(hr_int("threads", 1)), &iter, &err);
    if (status == HR_OK) status = hr_iter_next(iter, &row, &err);
    const char *result =
        status == HR_OK ? show(row) : hr_arena_printf(test_arena(), "error: %s", err.message);
    hr_row_free(row);
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    return result;
}

void text_check(const text_example *example) {
    const char *result = text_result(example->transforms, example->text), *expected = example->expected;
    size_t mark = strlen("error: ");
    bool both_fail = strncmp(expected, "error: ", mark) == 0 && strncmp(result, "error: ", mark) == 0;
    bool agrees = both_fail ? strstr(result, expected + mark) != NULL : strcmp(result, expected) == 0;
    ck_assert_msg(agrees, "%s of \"%.200s\" gives \"%.600s\", expected \"%s\"", example->transforms,
                  example->text, result, expected);
}

void text_write(const char *name, const char *contents) {
    test_write_file(test_path(name), contents, strlen(contents));
}
