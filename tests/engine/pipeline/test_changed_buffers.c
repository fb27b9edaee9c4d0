/* A state whose buffers were changed, and its checksum with them, gives an error or some run, never a crash.
 */
#include "core/digest.h"
#include "core/json.h"
#include "promises/stored_states.h"

#include <stdio.h>

enum { MOST_NUMBERS = 4096 };

typedef struct {
    json_t *state;
    uint64_t numbers[MOST_NUMBERS];
    size_t count;
} saved;

static void read_numbers(saved *out) {
    const char *text = json_string_value(json_object_get(json_object_get(out->state, "buffers"), "numbers"));
    ck_assert_msg(text, "the state has no buffers");
    for (char *end; *text && out->count < MOST_NUMBERS; text = end)
        out->numbers[out->count++] = strtoull(text, &end, 16);
}

static uint64_t number_at(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static char *write_state(const saved *from) {
    static char text[17 * MOST_NUMBERS + 1];
    char *end = text;
    for (size_t i = 0; i < from->count; i++)
        end += sprintf(end, i ? " %" PRIx64 : "%" PRIx64, from->numbers[i]);
    json_t *buffers = json_object_get(from->state, "buffers");
    json_object_set_new(buffers, "numbers", json_string(text));
    hr_digest digest = {0};
    hr_digest_add_number(&digest, number_at(from->state, "epoch"));
    hr_digest_add_number(&digest, number_at(from->state, "taken"));
    hr_digest_add_number(&digest, number_at(buffers, "taken"));
    hr_digest_add(&digest, from->numbers, from->count * sizeof *from->numbers);
    json_object_set_new(from->state, "checksum", json_string(hr_digest_format(digest).text));
    return json_dumps(from->state, 0);
}

static hr_status restore_and_run(hr_iter *iter, const saved *from, hr_error *err) {
    char *text = write_state(from);
    hr_status status = hr_iter_restore(iter, text, err);
    free(text);
    for (hr_row *row; status == HR_OK; hr_row_free(row)) {
        status = hr_iter_next(iter, &row, err);
        if (!row) break;
    }
    return status;
}

LOOP_TEST(every_change_of_one_number_is_survived, STORED_STATES) {
    static saved original;
    hr_error err;
    hr_iter *iter = open_stored_pipeline((size_t)_i);
    original.state = json_load_file(stored_path((size_t)_i, "json"), 0, NULL);
    read_numbers(&original);
    ASSERT_OK(restore_and_run(iter, &original, &err));

    size_t refused = 0, run = 0;
    for (size_t i = 0; i < original.count; i++) {
        uint64_t number = original.numbers[i];
        const uint64_t changes[] = {0,          1,   2,         5,         number - 1,
                                    number + 1, 256, INT32_MAX, INT64_MAX, UINT64_MAX};
        for (size_t k = 0; k < HR_COUNTOF(changes); k++) {
            original.numbers[i] = changes[k];
            hr_status status = restore_and_run(iter, &original, &err);
            run += status == HR_OK;
            refused += status == HR_ERR_CORRUPT;
        }
        original.numbers[i] = number;
    }
    ck_assert(refused > 0 && run > 0);
    json_decref(original.state);
    hr_iter_free(iter);
}
