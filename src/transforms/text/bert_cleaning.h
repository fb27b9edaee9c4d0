/* BERT's first step: text is cleaned and perhaps lowered, into a form whose words can be told byte by byte.
 */
#ifndef HR_TRANSFORMS_TEXT_BERT_CLEANING_H
#define HR_TRANSFORMS_TEXT_BERT_CLEANING_H

#include "transforms/text/icu.h"

typedef struct {
    bool lower_case, preserve_special_tokens, preserve_unused_token;
    const UNormalizer2 *decomposer; /* NFD */
} hr_bert_cleaner;

/* Control characters are removed, so some are free to serve as marks. */
enum {
    HR_MARK_END = 0,   /* HR_TOKEN_PADDING of them follow the text */
    HR_MARK_BREAK = 1, /* parts words, around an ideograph or a punctuation mark beyond ASCII */
    HR_MARK_WHOLE = 2, /* stands before a token that is kept whole, up to its ']' */
};

typedef struct {
    hr_span text;              /* all its white space and remaining punctuation is ASCII */
    uint32_t *starts, *limits; /* for each byte, the character that it came from; NULL unless asked for */
} hr_clean_text;

HR_MUST_USE hr_status hr_bert_clean(const hr_bert_cleaner *cleaner, hr_span text, bool with_offsets,
                                    hr_arena *arena, hr_clean_text *out, hr_error *err);

#endif
