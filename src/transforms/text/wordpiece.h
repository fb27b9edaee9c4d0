/* WordPiece: a word is cut, from the left, into the longest pieces that a vocabulary has. */
#ifndef HR_TRANSFORMS_TEXT_WORDPIECE_H
#define HR_TRANSFORMS_TEXT_WORDPIECE_H

#include "transforms/text/tokenizer.h"

typedef struct {
    const char *suffix_indicator, *unknown_token;
    int64_t max_chars_per_token, max_bytes_per_token;

    hr_vocabulary vocabulary;
    hr_token_table suffixes; /* the pieces that continue a word, without their indicator */
    size_t indicator_size;
    size_t safe_size; /* a word of no more bytes is within both limits */
    hr_token unknown;
} hr_wordpiece;

/* Fills the second group of fields. */
HR_MUST_USE hr_status hr_wordpiece_prepare(hr_wordpiece *self, const hr_vocabulary_params *vocabulary,
                                           hr_out_type out_type, hr_binder *binder, hr_error *err);

/* Adds the pieces of a word, with offsets that count from `start`. The word is not empty, and has
 * HR_TOKEN_PADDING readable bytes behind it. */
void hr_wordpiece_cut(const hr_wordpiece *self, hr_span word, size_t start, hr_tokens *out);

/* The same, with a short cut for the many words that are one piece. */
HR_ALWAYS_INLINE void hr_wordpiece_add(const hr_wordpiece *self, hr_span word, size_t start, hr_tokens *out) {
    int32_t id = hr_token_find_padded(&self->vocabulary.table, word)->id;
    if (id != HR_NO_TOKEN && word.size <= self->safe_size)
        hr_tokens_add(out, (hr_token){word, id}, start, start + word.size);
    else
        hr_wordpiece_cut(self, word, start, out);
}

#endif
