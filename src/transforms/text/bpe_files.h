/* Reading a byte-level BPE tokenizer from vocab.json and merges.txt, or from tokenizer.json. */
#ifndef HR_TRANSFORMS_TEXT_BPE_FILES_H
#define HR_TRANSFORMS_TEXT_BPE_FILES_H

#include "transforms/text/bpe.h"

/* What a word is. No other pattern is supported. */
#define HR_GPT2_PATTERN "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

/* A token that is found in the text before that is split into words. */
typedef struct {
    hr_token token;
    bool strips_left, strips_right; /* it takes the white space on that side with it */
} hr_added_token;

typedef struct {
    hr_bpe bpe;
    hr_added_token *added;
    size_t added_count;
    bool add_prefix_space;
    hr_token first, last; /* HR_NO_TOKEN unless a file names them */
} hr_bpe_model;

/* Fills `bpe` alone. */
HR_MUST_USE hr_status hr_bpe_read_pair(const char *vocab, const char *merges, hr_binder *binder,
                                       hr_bpe_model *out, hr_error *err);

/* Refuses every setting that would change the ids and that is not followed here. */
HR_MUST_USE hr_status hr_bpe_read_tokenizer(const char *path, hr_binder *binder, hr_bpe_model *out,
                                            hr_error *err);

#endif
