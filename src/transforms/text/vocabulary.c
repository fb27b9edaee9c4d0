#include "transforms/text/vocabulary.h"

#include "core/json.h"

#include <strings.h>

enum { LARGEST_ID = 1 << 30 };

/* A vocabulary that is being filled. */
typedef struct {
    hr_vocabulary *vocabulary;
    hr_arena *arena;
    size_t special_count;
    int32_t shift; /* is added to each id, to leave room for the special tokens */
} builder;

static hr_status begin(const builder *self, size_t count, hr_error *err) {
    *self->vocabulary = (hr_vocabulary){.count = count + self->special_count, .largest_id = HR_NO_TOKEN};
    if (count == 0) return hr_fail(err, HR_ERR_INVALID, "the vocabulary is empty");
    return hr_token_table_init(&self->vocabulary->table, self->vocabulary->count, self->arena, err);
}

static bool add(hr_vocabulary *vocabulary, hr_span text, int32_t id) {
    vocabulary->largest_id = HR_MAX(vocabulary->largest_id, id);
    return hr_token_table_put(&vocabulary->table, text, id);
}

static hr_status add_list(hr_vocabulary *vocabulary, hr_text_list list, int32_t first_id, hr_error *err) {
    for (size_t i = 0; i < list.count; i++)
        if (!add(vocabulary, hr_span_of_text(list.values[i]), first_id + (int32_t)i))
            return hr_fail(err, HR_ERR_INVALID, "\"%s\" is already in the vocabulary", list.values[i]);
    return HR_OK;
}

static hr_status fill_from_object(const builder *self, json_t *object, hr_error *err) {
    if (!json_is_object(object))
        return hr_fail(err, HR_ERR_INVALID, "the vocabulary must be an object of tokens and their ids");
    HR_TRY(begin(self, json_object_size(object), err));
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        json_int_t id = json_integer_value(value);
        if (!json_is_integer(value) || id < 0 || id > LARGEST_ID)
            return hr_fail(err, HR_ERR_INVALID, "the id of \"%s\" must be a whole number from 0 to %d", key,
                           LARGEST_ID);
        const char *copy = hr_arena_text(self->arena, key);
        if (!copy) return hr_fail_memory(err);
        add(self->vocabulary, hr_span_of_text(copy), self->shift + (int32_t)id);
    }
    return HR_OK;
}

/* A token that is repeated gets its last line's number, as in Hugging Face's tokenizers. */
static hr_status fill_from_lines(const builder *self, const hr_vocabulary_params *params, hr_span text,
                                 hr_error *err) {
    size_t count = hr_count_lines(text);
    if (params->vocab_size) count = HR_MIN(count, (size_t)params->vocab_size);
    HR_TRY(begin(self, count, err));
    for (size_t i = 0; i < count; i++) {
        hr_span line = hr_cut_line(&text);
        if (memchr(line.data, '\r', line.size))
            return hr_fail(err, HR_ERR_INVALID, "line %zu has a CR; lines must end with LF or CR LF", i + 1);
        hr_span token = params->delimiter[0] ? hr_cut_field(&line, hr_span_of_text(params->delimiter)) : line;
        while (token.size && (token.data[token.size - 1] == ' ' || token.data[token.size - 1] == '\t'))
            token.size--;
        add(self->vocabulary, token, self->shift + (int32_t)i);
    }
    return HR_OK;
}

static hr_status fill_from_file(const builder *self, const hr_vocabulary_params *params, hr_binder *binder,
                                hr_error *err) {
    const char *extension = strrchr(params->vocab, '.');
    hr_status status;
    if (extension && strcasecmp(extension, ".json") == 0) {
        if (params->vocab_size || params->delimiter[0])
            return hr_fail(err, HR_ERR_INVALID, "\"vocab_size\" and \"delimiter\" are not for JSON");
        json_t *object;
        HR_TRY(hr_binder_read_json(binder, params->vocab, &object, err));
        status = fill_from_object(self, object, err);
        json_decref(object);
    } else {
        hr_span text;
        HR_TRY(hr_binder_read_text(binder, params->vocab, &text, err));
        status = fill_from_lines(self, params, text, err);
    }
    if (status != HR_OK) hr_error_prefix(err, "%s", params->vocab);
    return status;
}

hr_status hr_vocabulary_load(const hr_vocabulary_params *params, hr_binder *binder, hr_vocabulary *out,
                             hr_error *err) {
    if ((params->vocab != NULL) + (params->word_list.count > 0) + (params->word_dict != NULL) != 1)
        return hr_fail(err, HR_ERR_INVALID, "give one of \"vocab\", \"word_list\" and \"word_dict\"");
    if (!params->vocab && (params->vocab_size || params->delimiter[0]))
        return hr_fail(err, HR_ERR_INVALID, "\"vocab_size\" and \"delimiter\" need \"vocab\"");
    size_t special_count = params->special_tokens.count;
    builder self = {out, binder->arena, special_count, params->special_first ? (int32_t)special_count : 0};
    if (params->vocab) {
        HR_TRY(fill_from_file(&self, params, binder, err));
    } else if (params->word_dict) {
        HR_TRY(fill_from_object(&self, params->word_dict, err));
        HR_TRY(hr_digest_take_json(&binder->contents, json_incref(params->word_dict), err));
    } else {
        HR_TRY(begin(&self, params->word_list.count, err));
        HR_TRY(add_list(out, params->word_list, self.shift, err));
    }
    return add_list(out, params->special_tokens, params->special_first ? 0 : out->largest_id + 1, err);
}

hr_status hr_vocabulary_of_json(json_t *object, hr_arena *arena, hr_vocabulary *out, hr_error *err) {
    return fill_from_object(&(builder){.vocabulary = out, .arena = arena}, object, err);
}

hr_status hr_vocabulary_require(const hr_vocabulary *vocabulary, const char *role, const char *text,
                                hr_token *out, hr_error *err) {
    const hr_token_slot *slot = hr_token_find(&vocabulary->table, hr_span_of_text(text));
    if (slot->id == HR_NO_TOKEN)
        return hr_fail(err, HR_ERR_INVALID, "the %s \"%s\" is not in the vocabulary", role, text);
    *out = (hr_token){hr_token_key(&vocabulary->table, slot), slot->id};
    return HR_OK;
}
