/* basic_tokenizer, wordpiece_tokenizer, and bert_tokenizer, which is both in one pass. */
#include "transforms/text/bert_cleaning.h"
#include "transforms/text/wordpiece.h"

typedef enum { BYTE_OF_WORD, BYTE_SPACE, BYTE_PUNCTUATION, BYTE_MARK } byte_kind;

typedef struct {
    hr_tokenizer tokenizer;
    hr_vocabulary_params vocabulary;
    hr_wordpiece pieces;
    hr_bert_cleaner cleaner;
    int normalization_form;
    bool keep_whitespace, add_special_tokens;

    const UNormalizer2 *normalizer;
    hr_token first, last;
    uint8_t kinds[256]; /* of the bytes of clean text */
} bert_params;

static byte_kind kind_of(int byte) {
    if (byte <= HR_MARK_WHOLE) return BYTE_MARK;
    if (byte <= ' ') return BYTE_SPACE;
    bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z', is_digit = byte >= '0' && byte <= '9';
    return byte >= 0x80 || is_letter || is_digit ? BYTE_OF_WORD : BYTE_PUNCTUATION;
}

/* `pieces` is NULL to keep words whole. */
HR_ALWAYS_INLINE void add_words(const bert_params *params, const hr_wordpiece *pieces, hr_span text,
                                hr_tokens *out) {
    const uint8_t *kinds = params->kinds, *bytes = text.data;
    for (size_t at = 0; at < text.size && out->count < out->enough;) {
        size_t start = at++;
        byte_kind kind = kinds[bytes[start]];
        if (kind == BYTE_OF_WORD) {
            while (kinds[bytes[at]] == BYTE_OF_WORD) at++;
        } else if (kind == BYTE_SPACE) {
            if (!params->keep_whitespace) continue;
            while (kinds[bytes[at]] == BYTE_SPACE) at++;
        } else if (kind == BYTE_MARK) {
            if (bytes[start++] != HR_MARK_WHOLE) continue;
            while (bytes[at - 1] != ']') at++;
        }
        if (pieces)
            hr_wordpiece_add(pieces, hr_span_between(text, start, at), start, out);
        else
            hr_tokens_add_part(out, text, start, at);
    }
}

static hr_status split_text(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    const bert_params *params = call->params;
    hr_arena *scratch = &call->work->scratch;
    hr_span text = hr_only_text(in);
    if (params->normalizer) HR_TRY(hr_normalize_text(params->normalizer, text, scratch, &text, err));
    hr_clean_text clean;
    HR_TRY(hr_bert_clean(&params->cleaner, text, params->tokenizer.with_offsets, scratch, &clean, err));
    HR_TRY(hr_tokens_reserve(call, out, clean.text.size, err));
    size_t first = out->count;
    if (params->pieces.vocabulary.count)
        add_words(params, &params->pieces, clean.text, out);
    else
        add_words(params, NULL, clean.text, out);
    for (size_t i = first; clean.starts && i < out->count; i++) {
        out->starts[i] = clean.starts[out->starts[i]];
        out->limits[i] = clean.limits[out->limits[i] - 1];
    }
    return HR_OK;
}

static hr_status split_words(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    const bert_params *params = call->params;
    const hr_span *words = in->data;
    size_t count = hr_shape_count(&in->shape), total = 0;
    for (size_t i = 0; i < count; i++) total += words[i].size;
    HR_TRY(hr_tokens_reserve(call, out, total, err));
    uint8_t *padded = hr_arena_array(&call->work->scratch, total + HR_TOKEN_PADDING, 1);
    if (!padded) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (words[i].size == 0) continue;
        memcpy(padded, words[i].data, words[i].size);
        hr_wordpiece_add(&params->pieces, (hr_span){padded, words[i].size}, 0, out);
        padded += words[i].size;
    }
    return HR_OK;
}

static hr_status prepare_basic(void *bound, hr_binder *binder, hr_error *err) {
    (void)binder;
    bert_params *params = bound;
    if (params->tokenizer.with_offsets && params->normalization_form != HR_FORM_NONE)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"with_offsets\" cannot follow a \"normalization_form\"; use normalize_utf8 first");
    params->tokenizer.split = split_text;
    for (int byte = 0; byte < 256; byte++) params->kinds[byte] = kind_of(byte);
    HR_TRY(hr_normalizer_open(HR_NFD, &params->cleaner.decomposer, err));
    return hr_normalizer_open(params->normalization_form, &params->normalizer, err);
}

static hr_status prepare_wordpiece(void *bound, hr_binder *binder, hr_error *err) {
    bert_params *params = bound;
    params->tokenizer.split = split_words;
    params->tokenizer.takes_words = true;
    return hr_wordpiece_prepare(&params->pieces, &params->vocabulary, params->tokenizer.out_type, binder,
                                err);
}

static hr_status prepare_bert(void *bound, hr_binder *binder, hr_error *err) {
    bert_params *params = bound;
    HR_TRY(prepare_basic(params, binder, err));
    HR_TRY(
        hr_wordpiece_prepare(&params->pieces, &params->vocabulary, params->tokenizer.out_type, binder, err));
    if (params->tokenizer.out_type != HR_OUT_INT || !params->add_special_tokens) return HR_OK;
    params->tokenizer.first = &params->first;
    params->tokenizer.last = &params->last;
    HR_TRY(hr_vocabulary_require(&params->pieces.vocabulary, "special token", "[CLS]", &params->first, err));
    return hr_vocabulary_require(&params->pieces.vocabulary, "special token", "[SEP]", &params->last, err);
}

/* clang-format off */
#define PARAM_OF(member, field, kind) \
    .name = #field, .type = HR_PARAM_##kind, \
    .offset = offsetof(bert_params, member.field) /* NOLINT(bugprone-macro-parentheses) */

#define BASIC_PARAMS \
    {PARAM_OF(cleaner, lower_case, BOOL), .fallback = "false", \
     .doc = "Lowers the case and strips accents, as an uncased model needs."}, \
    {HR_PARAM(bert_params, keep_whitespace, BOOL), .fallback = "false", \
     .doc = "Keeps each run of white space as a word."}, \
    {HR_PARAM(bert_params, normalization_form, CHOICE), .fallback = "\"none\"", \
     .choices = hr_normal_form_names, .doc = "Is applied first."}, \
    {PARAM_OF(cleaner, preserve_special_tokens, BOOL), .fallback = "true", \
     .doc = "Keeps [CLS], [SEP], [UNK], [PAD] and [MASK] in the text whole."}, \
    {PARAM_OF(cleaner, preserve_unused_token, BOOL), .fallback = "false", \
     .doc = "Keeps [unusedN] in the text whole."}

#define WORDPIECE_PARAMS \
    HR_VOCABULARY_PARAMS(bert_params), \
    {PARAM_OF(pieces, suffix_indicator, TEXT), .fallback = "\"##\"", \
     .doc = "Starts the tokens that continue a word."}, \
    {PARAM_OF(pieces, unknown_token, TEXT), .fallback = "\"[UNK]\"", \
     .doc = "Stands for a word that cannot be cut into pieces. If it is empty, the word stays."}, \
    {PARAM_OF(pieces, max_chars_per_token, INT), .fallback = "100", .min = 1, .max = INT32_MAX, \
     .doc = "A word of more characters is unknown."}, \
    {PARAM_OF(pieces, max_bytes_per_token, INT), .fallback = "null", .min = 1, .max = INT32_MAX, \
     .doc = "A word of more bytes is unknown."}, \
    HR_OUT_TYPE_PARAMS
/* clang-format on */

static const hr_param basic_params[] = {BASIC_PARAMS, HR_WITH_OFFSETS_PARAM};
static const hr_param wordpiece_params[] = {WORDPIECE_PARAMS, HR_WITH_OFFSETS_PARAM};

static const hr_param params[] = {
    WORDPIECE_PARAMS,
    {HR_PARAM(bert_params, add_special_tokens, BOOL), .fallback = "true",
     .doc = "Puts [CLS] before ids and [SEP] after them. Strings never get them."},
    BASIC_PARAMS,
    HR_WITH_OFFSETS_PARAM,
};

const hr_transform hr_transform_basic_tokenizer = {
    .descriptor = {"basic_tokenizer",
                   "Splits a string as BERT does before WordPiece: it removes control characters, and splits "
                   "at white space and around each punctuation mark and CJK ideograph.",
                   HR_PARAMS(bert_params, basic_params)},
    .prepare = prepare_basic,
    HR_TOKENIZER_METHODS,
};

const hr_transform hr_transform_wordpiece_tokenizer = {
    .descriptor = {"wordpiece_tokenizer",
                   "Cuts each word into the longest pieces that the vocabulary has. Offsets count from the "
                   "start of the word.",
                   HR_PARAMS(bert_params, wordpiece_params)},
    .prepare = prepare_wordpiece,
    HR_TOKENIZER_METHODS,
};

const hr_transform hr_transform_bert_tokenizer = {
    .descriptor = {"bert_tokenizer",
                   "basic_tokenizer and then wordpiece_tokenizer. Gives the same ids as Hugging Face's "
                   "tokenizers.",
                   HR_PARAMS(bert_params, params)},
    .prepare = prepare_bert,
    HR_TOKENIZER_METHODS,
};
