#include "transforms/text/jieba_model.h"

#include <math.h>

enum { LONGEST_WORD = 1024 }; /* each start of a word is hashed, which takes quadratic time */

/* Through Jansson, whose numbers do not depend on the locale. NaN if it is none. */
static double number_of(hr_span text) {
    json_t *value =
        json_loadb((const char *)text.data, text.size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    double number = json_is_real(value) ? json_real_value(value) : NAN;
    json_decref(value);
    return number;
}

static hr_span cut_at(hr_span *rest, const char *separator) {
    return hr_cut_field(rest, hr_span_of_text(separator));
}

/* Each start of the word goes in too, so that a search knows when to stop. */
static void add_word(hr_token_table *words, hr_span word, int32_t place) {
    for (size_t at = 0; at < word.size;) {
        hr_next_character(word, &at);
        hr_span start = {word.data, at};
        if (hr_token_find(words, start)->id == HR_NO_TOKEN) hr_token_table_put(words, start, 0);
    }
    hr_token_table_put(words, word, place);
}

static size_t count_word_characters(hr_span text) {
    size_t count = 0;
    while (text.size) {
        hr_span line = hr_cut_line(&text), word = cut_at(&line, " ");
        for (size_t at = 0; at < word.size; count++) hr_next_character(word, &at);
    }
    return count;
}

hr_status hr_jieba_read_dictionary(const char *path, hr_binder *binder, hr_jieba_dictionary *out,
                                   hr_error *err) {
    hr_span text;
    HR_TRY(hr_binder_read_text(binder, path, &text, err));
    HR_TRY(hr_token_table_init(&out->words, count_word_characters(text), binder->arena, err));
    out->weights = hr_arena_array(binder->arena, hr_count_lines(text) + 1, sizeof *out->weights);
    if (!out->weights) return hr_fail_memory(err);
    int32_t count = 0;
    double total = 0;
    for (size_t number = 1; text.size; number++) {
        hr_span line = hr_cut_line(&text);
        if (line.size == 0) continue;
        hr_span word = cut_at(&line, " ");
        double frequency = number_of(cut_at(&line, " "));
        if (word.size == 0 || !(frequency > 0))
            return hr_fail(err, HR_ERR_INVALID, "%s: line %zu: expected a word, a space and a count above 0",
                           path, number);
        if (word.size > LONGEST_WORD)
            return hr_fail(err, HR_ERR_INVALID, "%s: line %zu: the word has more than %d bytes", path, number,
                           LONGEST_WORD);
        out->weights[++count] = frequency;
        total += frequency;
        add_word(&out->words, word, count);
    }
    if (count == 0) return hr_fail(err, HR_ERR_INVALID, "%s: there are no words", path);
    for (int32_t i = 1; i <= count; i++) {
        out->weights[i] = log(out->weights[i] / total);
        out->weights[0] = HR_MIN(out->weights[0], out->weights[i]);
    }
    return HR_OK;
}

/* The next line that is neither empty nor a comment; an empty one at the end. */
static hr_span next_row(hr_span *text) {
    while (text->size) {
        hr_span line = hr_cut_line(text);
        if (line.size && line.data[0] != '#') return line;
    }
    return *text;
}

static hr_status read_weights(hr_span row, double *out, hr_error *err) {
    for (int state = 0; state < HR_JIEBA_STATES; state++) {
        out[state] = number_of(cut_at(&row, " "));
        if (isnan(out[state]))
            return hr_fail(err, HR_ERR_INVALID, "expected five rows of four numbers first");
    }
    return HR_OK;
}

/* CHARACTER:WEIGHT,CHARACTER:WEIGHT,... */
static hr_status read_emissions(hr_span row, int state, hr_arena *arena, hr_jieba_hmm *out, hr_error *err) {
    if (row.size == 0) return hr_fail(err, HR_ERR_INVALID, "expected four rows of characters; it is cut off");
    size_t most = 0;
    for (hr_span rest = row; rest.size; most++) cut_at(&rest, ",");
    HR_TRY(hr_token_table_init(&out->characters[state], most, arena, err));
    double *weights = out->emission[state] = hr_arena_array(arena, most, sizeof *weights);
    if (!weights) return hr_fail_memory(err);
    for (size_t i = 0; i < most; i++) {
        hr_span entry = cut_at(&row, ","), weight = entry, character = cut_at(&weight, ":");
        weights[i] = number_of(weight);
        if (isnan(weights[i]))
            return hr_fail(err, HR_ERR_INVALID, "\"%.*s\" is not CHARACTER:NUMBER", HR_QUOTED(entry));
        hr_token_table_put(&out->characters[state], character, (int32_t)i);
    }
    return HR_OK;
}

static hr_status read_rows(hr_span text, hr_arena *arena, hr_jieba_hmm *out, hr_error *err) {
    HR_TRY(read_weights(next_row(&text), out->start, err));
    for (int state = 0; state < HR_JIEBA_STATES; state++)
        HR_TRY(read_weights(next_row(&text), out->transition[state], err));
    for (int state = 0; state < HR_JIEBA_STATES; state++)
        HR_TRY(read_emissions(next_row(&text), state, arena, out, err));
    return HR_OK;
}

hr_status hr_jieba_read_hmm(const char *path, hr_binder *binder, hr_jieba_hmm *out, hr_error *err) {
    hr_span text;
    HR_TRY(hr_binder_read_text(binder, path, &text, err));
    hr_status status = read_rows(text, binder->arena, out, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}
