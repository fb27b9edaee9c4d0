/* bpe_tokenizer: text is split at its added tokens and then into GPT-2's words, whose bytes are merged. */
#include "transforms/text/bpe_files.h"
#include "transforms/text/icu.h"

typedef struct {
    hr_tokenizer common;
    const char *tokenizer, *vocab, *merges, *bos_token, *eos_token;
    hr_text_list special_tokens;
    bool add_prefix_space, add_special_tokens;

    hr_bpe_model model;
    bool starts_added[256]; /* whether an added token has this first byte */
} bpe_params;

typedef enum { LETTER, NUMBER, SPACE, OTHER } character_kind;

static character_kind next_kind(hr_span text, size_t *at) {
    UChar32 code = hr_next_character(text, at);
    if ((code | 0x20) >= 'a' && (code | 0x20) <= 'z') return LETTER;
    if (hr_is_white_space(code)) return SPACE;
    if (code < 0x80) return code >= '0' && code <= '9' ? NUMBER : OTHER;
    uint32_t category = U_MASK(hr_icu.u_charType(code));
    if (category & U_GC_L_MASK) return LETTER;
    return category & U_GC_N_MASK ? NUMBER : OTHER;
}

/* The size of the first match of HR_GPT2_PATTERN. */
static size_t word_size(hr_span text) {
    static const char *const contractions[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (size_t i = 0; text.data[0] == '\'' && i < HR_COUNTOF(contractions); i++)
        if (hr_span_starts_with(text, contractions[i])) return strlen(contractions[i]);

    size_t last = text.data[0] == ' ' && text.size > 1, end = last;
    character_kind kind = next_kind(text, &end);
    for (size_t at = end; at < text.size && next_kind(text, &at) == kind; end = at) last = end;
    bool leaves_a_space = kind == SPACE && end < text.size && last > 0;
    return leaves_a_space ? last : end;
}

static hr_status add_words(const bpe_params *params, hr_span text, hr_bpe_room *room, hr_tokens *out,
                           hr_error *err) {
    if (params->model.add_prefix_space && text.size && text.data[0] != ' ') {
        uint8_t *spaced = hr_arena_alloc(room->arena, text.size + 1);
        if (!spaced) return hr_fail_memory(err);
        spaced[0] = ' ';
        memcpy(spaced + 1, text.data, text.size);
        text = (hr_span){spaced, text.size + 1};
    }
    while (text.size && out->count < out->enough) {
        size_t size = word_size(text);
        HR_TRY(hr_bpe_add_word(&params->model.bpe, (hr_span){text.data, size}, room, out, err));
        text = hr_span_between(text, size, text.size);
    }
    return HR_OK;
}

/* The longest that starts `rest`, or NULL. */
static const hr_added_token *added_token_at(const hr_bpe_model *model, hr_span rest) {
    const hr_added_token *best = NULL;
    for (const hr_added_token *added = model->added; added < model->added + model->added_count; added++) {
        hr_span text = added->token.text;
        if (text.size > rest.size || memcmp(text.data, rest.data, text.size) != 0) continue;
        if (!best || text.size > best->token.text.size) best = added;
    }
    return best;
}

static hr_span without_trailing_space(hr_span text) {
    while (text.size) {
        size_t start = text.size;
        UChar32 code;
        U8_PREV_UNSAFE(text.data, start, code);
        if (!hr_is_white_space(code)) break;
        text.size = start;
    }
    return text;
}

static size_t after_space(hr_span text, size_t start) {
    for (size_t at = start; at < text.size && hr_is_white_space(hr_next_character(text, &at));) start = at;
    return start;
}

static hr_status split(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    const bpe_params *params = call->params;
    hr_span text = hr_only_text(in);
    HR_TRY(hr_tokens_reserve(call, out, text.size * (params->model.add_prefix_space ? 2 : 1), err));
    hr_bpe_room room = {.arena = &call->work->scratch};
    size_t start = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (!params->starts_added[text.data[at]]) continue;
        const hr_added_token *added = added_token_at(&params->model, hr_span_between(text, at, text.size));
        if (!added) continue;
        hr_span before = hr_span_between(text, start, at);
        HR_TRY(
            add_words(params, added->strips_left ? without_trailing_space(before) : before, &room, out, err));
        hr_tokens_add(out, added->token, 0, 0);
        start = at + added->token.text.size;
        if (added->strips_right) start = after_space(text, start);
        at = start - 1;
    }
    return add_words(params, hr_span_between(text, start, text.size), &room, out, err);
}

static hr_status find_special_tokens(bpe_params *params, hr_arena *arena, hr_error *err) {
    hr_bpe_model *model = &params->model;
    model->added_count = params->special_tokens.count;
    model->added = hr_arena_array(arena, model->added_count + 1, sizeof *model->added);
    if (!model->added) return hr_fail_memory(err);
    for (size_t i = 0; i < model->added_count; i++) {
        if (!params->special_tokens.values[i][0])
            return hr_fail(err, HR_ERR_INVALID, "a special token is empty");
        HR_TRY(hr_vocabulary_require(&model->bpe.vocabulary, "special token",
                                     params->special_tokens.values[i], &model->added[i].token, err));
    }
    return HR_OK;
}

/* Leaves `out` alone if `text` is NULL. */
static hr_status find_end_token(const hr_bpe_model *model, const char *text, hr_token *out, hr_error *err) {
    if (!text) return HR_OK;
    for (size_t i = 0; i < model->added_count; i++) {
        *out = model->added[i].token;
        if (out->text.size == strlen(text) && hr_span_starts_with(out->text, text)) return HR_OK;
    }
    return hr_vocabulary_require(&model->bpe.vocabulary, "special token", text, out, err);
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    bpe_params *params = bound;
    hr_bpe_model *model = &params->model;
    model->first.id = model->last.id = HR_NO_TOKEN;
    if (params->tokenizer) {
        HR_TRY(hr_bpe_read_tokenizer(params->tokenizer, binder, model, err));
    } else {
        HR_TRY(hr_bpe_read_pair(params->vocab, params->merges, binder, model, err));
        HR_TRY(find_special_tokens(params, binder->arena, err));
    }
    HR_TRY(find_end_token(model, params->bos_token, &model->first, err));
    HR_TRY(find_end_token(model, params->eos_token, &model->last, err));
    model->add_prefix_space |= params->add_prefix_space;
    for (size_t i = 0; i < model->added_count; i++)
        params->starts_added[model->added[i].token.text.data[0]] = true;
    params->common.split = split;
    if (params->add_special_tokens && model->first.id != HR_NO_TOKEN) params->common.first = &model->first;
    if (params->add_special_tokens && model->last.id != HR_NO_TOKEN) params->common.last = &model->last;
    return hr_icu_load(err);
}

static hr_status check(const void *bound, hr_error *err) {
    const bpe_params *params = bound;
    if (params->tokenizer ? params->vocab || params->merges : !params->vocab || !params->merges)
        return hr_fail(err, HR_ERR_INVALID, "give either \"tokenizer\", or \"vocab\" and \"merges\"");
    if (params->tokenizer && params->special_tokens.count)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"special_tokens\" is not for \"tokenizer\", which lists its own");
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(bpe_params, tokenizer, TEXT), .fallback = "null", .is_path = true, .doc = "A tokenizer.json."},
    {HR_PARAM(bpe_params, vocab, TEXT), .fallback = "null", .is_path = true,
     .doc = "Instead of `tokenizer`: a vocab.json."},
    {HR_PARAM(bpe_params, merges, TEXT), .fallback = "null", .is_path = true,
     .doc = "With `vocab`: its merges.txt."},
    {HR_PARAM(bpe_params, special_tokens, TEXTS), .fallback = "null",
     .doc = "With `vocab`: those of its tokens that are kept whole where the text has them."},
    {HR_PARAM(bpe_params, add_prefix_space, BOOL), .fallback = "false",
     .doc = "Puts a space before text that has none, even if `tokenizer` does not ask for it."},
    {HR_PARAM(bpe_params, bos_token, TEXT), .fallback = "null",
     .doc = "The token to put first, in place of any that `tokenizer` names."},
    {HR_PARAM(bpe_params, eos_token, TEXT), .fallback = "null", .doc = "Likewise, the token to put last."},
    {HR_PARAM(bpe_params, add_special_tokens, BOOL), .fallback = "true",
     .doc = "Whether ids get a first and a last token at all. Strings never do."},
    HR_OUT_TYPE_PARAMS,
};

const hr_transform hr_transform_bpe_tokenizer = {
    .descriptor = {"bpe_tokenizer",
                   "Byte-level BPE, as GPT-2 and RoBERTa have it. Gives the same ids as Hugging Face's "
                   "tokenizers.",
                   HR_PARAMS(bpe_params, params), .check = check},
    .prepare = prepare,
    HR_TOKENIZER_METHODS,
};
