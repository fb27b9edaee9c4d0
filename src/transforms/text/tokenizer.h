/* What all tokenizers share. Each only splits text; here its tokens become columns of strings or ids, with
 * offsets, a length limit and the special tokens around them. */
#ifndef HR_TRANSFORMS_TEXT_TOKENIZER_H
#define HR_TRANSFORMS_TEXT_TOKENIZER_H

#include "transforms/text/vocabulary.h"

typedef enum { HR_OUT_STRING, HR_OUT_INT } hr_out_type;
extern const char *const hr_out_type_names[];

/* The tokens of one sample. An array that is not wanted stays NULL. */
typedef struct {
    hr_span *texts;
    int32_t *ids;
    uint32_t *starts, *limits; /* in bytes */
    size_t count;
    size_t enough; /* a tokenizer may stop once it has this many */
} hr_tokens;

/* Calls hr_tokens_reserve() once, and then adds tokens. `in` has been checked. */
typedef hr_status hr_split_function(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err);

/* The first member of a tokenizer's parameters. Its `prepare` sets the second group. */
typedef struct {
    bool with_offsets;
    int out_type;
    int64_t max_length;

    hr_split_function *split;
    bool takes_words;             /* a list of strings, as well as one */
    const hr_token *first, *last; /* to put around ids, or NULL */
} hr_tokenizer;

/* clang-format off */
#define HR_WITH_OFFSETS_PARAM \
    {HR_PARAM(hr_tokenizer, with_offsets, BOOL), .fallback = "false", \
     .doc = "Adds NAME_offsets_start and NAME_offsets_limit: the bytes that each token came from, as uint32."}

#define HR_OUT_TYPE_PARAMS \
    {HR_PARAM(hr_tokenizer, out_type, CHOICE), .fallback = "\"string\"", .choices = hr_out_type_names, \
     .doc = "Whether to give tokens, or their ids as int32."}, \
    {HR_PARAM(hr_tokenizer, max_length, INT), .fallback = "null", .min = 2, .max = INT32_MAX, \
     .doc = "Cuts the text short so that there are at most this many, with any special tokens."}

#define HR_TOKENIZER_METHODS \
    .infer = hr_tokenizer_infer, .apply = hr_tokenizer_apply, .is_joint = hr_tokenizer_is_joint, \
    .infer_columns = hr_tokenizer_infer_columns, .apply_columns = hr_tokenizer_apply_columns
/* clang-format on */

hr_status hr_tokenizer_infer(const void *params, hr_column *column, hr_error *err);
hr_status hr_tokenizer_apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err);
bool hr_tokenizer_is_joint(const void *params);
hr_status hr_tokenizer_infer_columns(const void *params, hr_column *columns, size_t *count, hr_error *err);
hr_status hr_tokenizer_apply_columns(hr_call *call, const hr_joint_values *values, hr_error *err);

/* Makes room for the most tokens that the text can give. */
HR_MUST_USE hr_status hr_tokens_reserve(const hr_call *call, hr_tokens *tokens, size_t most, hr_error *err);

HR_ALWAYS_INLINE void hr_tokens_add(hr_tokens *tokens, hr_token token, size_t start, size_t limit) {
    size_t at = tokens->count++;
    if (tokens->ids)
        tokens->ids[at] = token.id;
    else
        tokens->texts[at] = token.text;
    if (tokens->starts) {
        tokens->starts[at] = (uint32_t)start;
        tokens->limits[at] = (uint32_t)limit;
    }
}

/* Adds a part of `text` as it is, unless it is empty. */
static inline void hr_tokens_add_part(hr_tokens *tokens, hr_span text, size_t start, size_t limit) {
    if (start < limit)
        hr_tokens_add(tokens, (hr_token){hr_span_between(text, start, limit), HR_NO_TOKEN}, start, limit);
}

static inline hr_span hr_only_text(const hr_tensor *in) {
    return *(const hr_span *)in->data;
}

#endif
