/* whitespace_tokenizer and unicode_char_tokenizer. */
#include "transforms/text/icu.h"
#include "transforms/text/tokenizer.h"

static hr_status split_at_white_space(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    hr_span text = hr_only_text(in);
    HR_TRY(hr_tokens_reserve(call, out, HR_CEIL_DIV(text.size, 2), err));
    size_t start = 0;
    for (size_t at = 0; at < text.size;) {
        size_t before = at;
        if (!hr_is_white_space(hr_next_character(text, &at))) continue;
        hr_tokens_add_part(out, text, start, before);
        start = at;
    }
    hr_tokens_add_part(out, text, start, text.size);
    return HR_OK;
}

static hr_status split_into_characters(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    hr_span text = hr_only_text(in);
    HR_TRY(hr_tokens_reserve(call, out, text.size, err));
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        hr_next_character(text, &at);
        hr_tokens_add_part(out, text, start, at);
    }
    return HR_OK;
}

static hr_status prepare_white_space(void *params, hr_binder *binder, hr_error *err) {
    (void)binder;
    ((hr_tokenizer *)params)->split = split_at_white_space;
    return hr_icu_load(err);
}

static hr_status prepare_characters(void *params, hr_binder *binder, hr_error *err) {
    (void)binder, (void)err;
    ((hr_tokenizer *)params)->split = split_into_characters;
    return HR_OK;
}

static const hr_param params[] = {HR_WITH_OFFSETS_PARAM};

const hr_transform hr_transform_whitespace_tokenizer = {
    .descriptor = {"whitespace_tokenizer", "Splits a string at Unicode's white space.",
                   HR_PARAMS(hr_tokenizer, params)},
    .prepare = prepare_white_space,
    HR_TOKENIZER_METHODS,
};

const hr_transform hr_transform_unicode_char_tokenizer = {
    .descriptor = {"unicode_char_tokenizer", "Splits a string into its code points.",
                   HR_PARAMS(hr_tokenizer, params)},
    .prepare = prepare_characters,
    HR_TOKENIZER_METHODS,
};
