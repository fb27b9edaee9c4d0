/* Byte-pair encoding over bytes, as GPT-2 has it: neighbouring tokens merge, in the order of a list of rules.
 */
#ifndef HR_TRANSFORMS_TEXT_BPE_H
#define HR_TRANSFORMS_TEXT_BPE_H

#include "transforms/text/tokenizer.h"

typedef struct {
    hr_vocabulary vocabulary; /* in which each byte is spelled as a printable character */
    hr_token of_byte[256];
    hr_token_table ranks; /* from two ids to the number of the rule that merges them */
    int32_t (*pairs)[2];  /* by rank: the keys of `ranks` */
    hr_token *merged;     /* by rank */
    int32_t rule_count;
    hr_token_table whole_words; /* from bytes that merge into one token to its rank */
} hr_bpe;

/* Call these in turn, once `vocabulary` is filled. */
HR_MUST_USE hr_status hr_bpe_begin(hr_bpe *self, size_t most_rules, hr_arena *arena, hr_error *err);
HR_MUST_USE hr_status hr_bpe_add_rule(hr_bpe *self, hr_span left, hr_span right, hr_arena *arena,
                                      hr_error *err);
HR_MUST_USE hr_status hr_bpe_finish(hr_bpe *self, hr_arena *arena, hr_error *err);

/* Room in which words are merged, which grows with them. Starts as {.arena = ...}. */
typedef struct {
    hr_arena *arena;
    size_t capacity;
    struct hr_bpe_part *parts;
    uint64_t *queue;
} hr_bpe_room;

/* Adds the tokens of a word that is not empty. */
HR_MUST_USE hr_status hr_bpe_add_word(const hr_bpe *self, hr_span word, hr_bpe_room *room, hr_tokens *out,
                                      hr_error *err);

#endif
