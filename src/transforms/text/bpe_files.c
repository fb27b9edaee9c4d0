#include "transforms/text/bpe_files.h"

static hr_status add_rule_line(hr_bpe *bpe, hr_span line, hr_arena *arena, hr_error *err) {
    hr_span left = hr_cut_field(&line, hr_span_of_text(" "));
    if (left.size == 0 || line.size == 0 || memchr(line.data, ' ', line.size))
        return hr_fail(err, HR_ERR_INVALID, "a rule is two tokens with a space between them");
    return hr_bpe_add_rule(bpe, left, line, arena, err);
}

static hr_status read_merges(hr_bpe *bpe, const char *path, hr_binder *binder, hr_error *err) {
    hr_span text;
    HR_TRY(hr_binder_read_text(binder, path, &text, err));
    HR_TRY(hr_bpe_begin(bpe, hr_count_lines(text), binder->arena, err));
    for (size_t number = 1; text.size; number++) {
        hr_span line = hr_cut_line(&text);
        if (line.size == 0 || (number == 1 && hr_span_starts_with(line, "#version"))) continue;
        hr_status status = add_rule_line(bpe, line, binder->arena, err);
        if (status != HR_OK) hr_error_prefix(err, "%s: line %zu", path, number);
        HR_TRY(status);
    }
    if (bpe->rule_count == 0) return hr_fail(err, HR_ERR_INVALID, "%s: there are no rules", path);
    return hr_bpe_finish(bpe, binder->arena, err);
}

hr_status hr_bpe_read_pair(const char *vocab, const char *merges, hr_binder *binder, hr_bpe_model *out,
                           hr_error *err) {
    json_t *object;
    HR_TRY(hr_binder_read_json(binder, vocab, &object, err));
    hr_status status = hr_vocabulary_of_json(object, binder->arena, &out->bpe.vocabulary, err);
    json_decref(object);
    if (status != HR_OK) hr_error_prefix(err, "%s", vocab);
    HR_TRY(status);
    return read_merges(&out->bpe, merges, binder, err);
}

static bool is_unset(const json_t *value) {
    return !value || json_is_null(value) || json_is_false(value) ||
           (json_is_string(value) && json_string_length(value) == 0) ||
           (json_is_number(value) && json_number_value(value) == 0);
}

static const char *type_of(const json_t *part) {
    const char *type = json_string_value(json_object_get(part, "type"));
    return type ? type : "none";
}

static hr_status require_unset(const json_t *object, const char *const *keys, hr_error *err) {
    for (; *keys; keys++)
        if (!is_unset(json_object_get(object, *keys)))
            return hr_fail(err, HR_ERR_INVALID, "\"%s\" is set, which is not supported", *keys);
    return HR_OK;
}

/* Version 1 of the file has a ByteLevel step. Version 2 spells out its pattern, and marks the model. */
static hr_status check_splitter(const json_t *splitter, const json_t *model, hr_error *err) {
    if (strcmp(type_of(splitter), "ByteLevel") == 0) {
        if (!json_is_false(json_object_get(splitter, "use_regex"))) return HR_OK;
        return hr_fail(err, HR_ERR_INVALID, "\"use_regex\" is false, which is not supported");
    }
    const json_t *regex = json_object_get(json_object_get(splitter, "pattern"), "Regex");
    const char *pattern = json_string_value(json_object_get(regex, "pattern"));
    if (strcmp(type_of(splitter), "Split") == 0 && json_object_size(splitter) == 2 && pattern &&
        strcmp(pattern, HR_GPT2_PATTERN) == 0 && json_is_true(json_object_get(model, "byte_level")))
        return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "the pre_tokenizer is %s, and only GPT-2's byte-level one is supported",
                   type_of(splitter));
}

static bool adds_prefix_space(const json_t *root) {
    const json_t *step = json_object_get(root, "piece_normalizer");
    if (!is_unset(step)) return strcmp(type_of(step), "PrefixSpace") == 0;
    return json_is_true(json_object_get(json_object_get(root, "pre_tokenizer"), "add_prefix_space"));
}

static hr_status check_settings(const json_t *root, hr_error *err) {
    const json_t *model = json_object_get(root, "model"), *splitter = json_object_get(root, "pre_tokenizer");
    if (!json_is_array(json_object_get(model, "merges")))
        return hr_fail(err, HR_ERR_INVALID, "the model has no list of \"merges\", so it is not BPE");
    HR_TRY(check_splitter(splitter, model, err));
    if (!adds_prefix_space(root))
        HR_TRY(require_unset(root, (const char *[]){"piece_normalizer", NULL}, err));
    HR_TRY(require_unset(root, (const char *[]){"normalizer", "truncation", "padding", NULL}, err));
    return require_unset(
        model,
        (const char *[]){"dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges", NULL},
        err);
}

static hr_status read_token(const json_t *text, const json_t *id, hr_arena *arena, hr_token *out,
                            hr_error *err) {
    json_int_t number = json_integer_value(id);
    if (json_string_length(text) == 0 || !json_is_integer(id) || number < 0 || number > INT32_MAX)
        return hr_fail(err, HR_ERR_INVALID, "a special or added token lacks its text or its id");
    const char *copy = hr_arena_text(arena, json_string_value(text));
    if (!copy) return hr_fail_memory(err);
    *out = (hr_token){hr_span_of_text(copy), (int32_t)number};
    return HR_OK;
}

/* Takes {"ids": [ID]}, the form of version 2. */
static bool read_template_id(const json_t *item, hr_token *out) {
    const json_t *ids = json_object_get(item, "ids"), *id = json_array_get(ids, 0);
    json_int_t number = json_integer_value(id);
    if (json_array_size(ids) != 1 || !json_is_integer(id) || number < 0 || number > INT32_MAX) return false;
    out->id = (int32_t)number;
    return true;
}

static bool read_template(const json_t *items, hr_bpe_model *out) {
    size_t at = read_template_id(json_array_get(items, 0), &out->first);
    if (!json_object_get(json_array_get(items, at++), "seq")) return false;
    at += read_template_id(json_array_get(items, at), &out->last);
    return at == json_array_size(items);
}

static hr_status read_post_processor(const json_t *part, hr_arena *arena, hr_bpe_model *out, hr_error *err) {
    const char *type = type_of(part);
    if (is_unset(part) || strcmp(type, "ByteLevel") == 0) return HR_OK;
    if (strcmp(type, "TemplateProcessing") == 0 && read_template(json_object_get(part, "single"), out))
        return HR_OK;
    if (strcmp(type, "RobertaProcessing") != 0 && strcmp(type, "BertProcessing") != 0)
        return hr_fail(err, HR_ERR_INVALID, "this post_processor of type %s is not supported", type);
    const json_t *first = json_object_get(part, "cls"), *last = json_object_get(part, "sep");
    HR_TRY(read_token(json_array_get(first, 0), json_array_get(first, 1), arena, &out->first, err));
    return read_token(json_array_get(last, 0), json_array_get(last, 1), arena, &out->last, err);
}

static hr_status read_added_tokens(const json_t *list, hr_arena *arena, hr_bpe_model *out, hr_error *err) {
    out->added_count = json_array_size(list);
    out->added = hr_arena_array(arena, out->added_count + 1, sizeof *out->added);
    if (!out->added) return hr_fail_memory(err);
    for (size_t i = 0; i < out->added_count; i++) {
        const json_t *entry = json_array_get(list, i);
        HR_TRY(require_unset(entry, (const char *[]){"single_word", "control", NULL}, err));
        HR_TRY(read_token(json_object_get(entry, "content"), json_object_get(entry, "id"), arena,
                          &out->added[i].token, err));
        out->added[i].strips_left = json_is_true(json_object_get(entry, "lstrip"));
        out->added[i].strips_right = json_is_true(json_object_get(entry, "rstrip"));
    }
    return HR_OK;
}

/* A rule is "left right" in older files, and a list of the two in newer ones. */
static hr_status add_rule_value(hr_bpe *bpe, const json_t *rule, hr_arena *arena, hr_error *err) {
    if (json_is_string(rule)) return add_rule_line(bpe, hr_span_of_text(json_string_value(rule)), arena, err);
    const char *left = json_string_value(json_array_get(rule, 0));
    const char *right = json_string_value(json_array_get(rule, 1));
    if (!left || !right || json_array_size(rule) != 2)
        return hr_fail(err, HR_ERR_INVALID, "a rule is a list of two tokens");
    return hr_bpe_add_rule(bpe, hr_span_of_text(left), hr_span_of_text(right), arena, err);
}

static hr_status read_root(const json_t *root, hr_arena *arena, hr_bpe_model *out, hr_error *err) {
    HR_TRY(check_settings(root, err));
    out->add_prefix_space = adds_prefix_space(root);
    HR_TRY(read_post_processor(json_object_get(root, "post_processor"), arena, out, err));
    HR_TRY(read_added_tokens(json_object_get(root, "added_tokens"), arena, out, err));

    const json_t *model = json_object_get(root, "model"), *rules = json_object_get(model, "merges");
    HR_TRY(hr_vocabulary_of_json(json_object_get(model, "vocab"), arena, &out->bpe.vocabulary, err));
    HR_TRY(hr_bpe_begin(&out->bpe, json_array_size(rules), arena, err));
    for (size_t i = 0; i < json_array_size(rules); i++) {
        hr_status status = add_rule_value(&out->bpe, json_array_get(rules, i), arena, err);
        if (status != HR_OK) hr_error_prefix(err, "merges[%zu]", i);
        HR_TRY(status);
    }
    return hr_bpe_finish(&out->bpe, arena, err);
}

hr_status hr_bpe_read_tokenizer(const char *path, hr_binder *binder, hr_bpe_model *out, hr_error *err) {
    json_t *root;
    HR_TRY(hr_binder_read_json(binder, path, &root, err));
    hr_status status = read_root(root, binder->arena, out, err);
    json_decref(root);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}
