/* The parameters that name a vocabulary, and the table that is built from them. */
#ifndef HR_TRANSFORMS_TEXT_VOCABULARY_H
#define HR_TRANSFORMS_TEXT_VOCABULARY_H

#include "transforms/text/strings.h"
#include "transforms/text/token_table.h"

typedef struct {
    const char *vocab, *delimiter;
    hr_text_list word_list, special_tokens;
    json_t *word_dict;
    int64_t vocab_size;
    bool special_first;
} hr_vocabulary_params;

#define HR_VOCABULARY_PARAM(owner, field, kind, ...)                                                         \
    { .name = #field, .type = HR_PARAM_##kind, .offset = offsetof(owner, vocabulary.field), __VA_ARGS__ }

/* For the parameters of a transform whose struct has a member `vocabulary`. */
/* clang-format off */
#define HR_VOCABULARY_PARAMS(owner) \
    HR_VOCABULARY_PARAM(owner, vocab, TEXT, .fallback = "null", .is_path = true, \
        .doc = "A file of one token a line, or a .json file of tokens and their ids."), \
    HR_VOCABULARY_PARAM(owner, word_list, TEXTS, .fallback = "null", \
        .doc = "Instead of `vocab`: the tokens, in the order of their ids."), \
    HR_VOCABULARY_PARAM(owner, word_dict, OBJECT, .fallback = "null", \
        .doc = "Instead of `vocab`: the tokens and their ids."), \
    HR_VOCABULARY_PARAM(owner, delimiter, TEXT, .fallback = "\"\"", \
        .doc = "On a line of `vocab`, the token ends here."), \
    HR_VOCABULARY_PARAM(owner, vocab_size, INT, .fallback = "null", .min = 1, .max = INT32_MAX, \
        .doc = "Reads only this many lines of `vocab`."), \
    HR_VOCABULARY_PARAM(owner, special_tokens, TEXTS, .fallback = "null", \
        .doc = "Tokens to add to the vocabulary."), \
    HR_VOCABULARY_PARAM(owner, special_first, BOOL, .fallback = "true", \
        .doc = "Whether they take the first ids, and move the others up, or the last.")
/* clang-format on */

typedef struct {
    hr_span text;
    int32_t id;
} hr_token;

typedef struct {
    hr_token_table table;
    size_t count; /* at least the number of tokens */
    int32_t largest_id;
} hr_vocabulary;

HR_MUST_USE hr_status hr_vocabulary_load(const hr_vocabulary_params *params, hr_binder *binder,
                                         hr_vocabulary *out, hr_error *err);

/* From an object of tokens and their ids, which is copied. */
HR_MUST_USE hr_status hr_vocabulary_of_json(json_t *object, hr_arena *arena, hr_vocabulary *out,
                                            hr_error *err);

/* Finds a token that a parameter names. `role` is for the message. */
HR_MUST_USE hr_status hr_vocabulary_require(const hr_vocabulary *vocabulary, const char *role,
                                            const char *text, hr_token *out, hr_error *err);

#endif
