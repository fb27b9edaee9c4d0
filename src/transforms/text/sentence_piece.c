#include "core/plugin.h"
#include "transforms/text/sentence_piece_plugin.h"
#include "transforms/text/tokenizer.h"

enum { LARGEST_MODEL = 1 << 28 }; /* its library counts in 32 bits */

static struct {
    __typeof__(hr_spm_open) *hr_spm_open;
    __typeof__(hr_spm_close) *hr_spm_close;
    __typeof__(hr_spm_bos_id) *hr_spm_bos_id, *hr_spm_eos_id;
    __typeof__(hr_spm_encode) *hr_spm_encode;
} spm;

typedef struct {
    hr_tokenizer tokenizer;
    const char *model;
    bool add_bos, add_eos;

    hr_spm_model *loaded;
    hr_token first, last;
} sentence_piece_params;

typedef struct {
    const hr_call *call;
    hr_tokens *tokens;
} destination;

static bool receive(void *context, const hr_spm_piece *pieces, size_t count) {
    const destination *to = context;
    if (hr_tokens_reserve(to->call, to->tokens, count, NULL) != HR_OK) return false;
    for (size_t i = 0; i < count; i++) {
        hr_token token = {{NULL, pieces[i].size}, pieces[i].id};
        if (pieces[i].text) {
            token.text.data = hr_arena_copy(&to->call->work->scratch, pieces[i].text, pieces[i].size);
            if (!token.text.data) return false;
        }
        hr_tokens_add(to->tokens, token, 0, 0);
    }
    return true;
}

static hr_status split(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    const sentence_piece_params *params = call->params;
    hr_span text = hr_only_text(in);
    hr_spm_message failure;
    if (spm.hr_spm_encode(params->loaded, text.data, text.size, params->tokenizer.out_type == HR_OUT_INT,
                          receive, &(destination){call, out}, &failure))
        return HR_OK;
    bool is_memory = strcmp(failure.text, "out of memory") == 0 || strstr(failure.text, "bad_alloc");
    return is_memory ? hr_fail_memory(err) : hr_fail(err, HR_ERR_CORRUPT, "SentencePiece: %s", failure.text);
}

static hr_status load_plugin(hr_error *err) {
    static const hr_symbol symbols[] = {
        HR_SYMBOL(spm, hr_spm_open),   HR_SYMBOL(spm, hr_spm_close),  HR_SYMBOL(spm, hr_spm_bos_id),
        HR_SYMBOL(spm, hr_spm_eos_id), HR_SYMBOL(spm, hr_spm_encode),
    };
    static hr_plugin plugin = {.name = "libheadrace_sentencepiece.so",
                               .library = {.package = "g++ and libsentencepiece-dev, and build again",
                                           .symbols = symbols,
                                           .symbol_count = HR_COUNTOF(symbols)}};
    return hr_plugin_load(&plugin, err);
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    sentence_piece_params *params = bound;
    HR_TRY(load_plugin(err));
    hr_span file;
    HR_TRY(hr_binder_read(binder, params->model, LARGEST_MODEL, &file, err));
    hr_spm_message failure;
    params->loaded = spm.hr_spm_open(file.data, file.size, &failure);
    if (!params->loaded)
        return hr_fail(err, HR_ERR_INVALID, "%s: it is not a whole SentencePiece model (%s)", params->model,
                       failure.text);
    HR_TRY(hr_binder_defer(binder, spm.hr_spm_close, params->loaded, err));
    params->first.id = spm.hr_spm_bos_id(params->loaded);
    params->last.id = spm.hr_spm_eos_id(params->loaded);
    if (params->add_bos && params->first.id < 0)
        return hr_fail(err, HR_ERR_INVALID, "%s: the model has no token for \"add_bos\"", params->model);
    if (params->add_eos && params->last.id < 0)
        return hr_fail(err, HR_ERR_INVALID, "%s: the model has no token for \"add_eos\"", params->model);
    params->tokenizer.split = split;
    params->tokenizer.first = params->add_bos ? &params->first : NULL;
    params->tokenizer.last = params->add_eos ? &params->last : NULL;
    return HR_OK;
}

static hr_status check(const void *bound, hr_error *err) {
    const sentence_piece_params *params = bound;
    if (params->tokenizer.out_type == HR_OUT_INT || !(params->add_bos || params->add_eos)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"add_bos\" and \"add_eos\" need the \"out_type\" int");
}

static const hr_param params[] = {
    {HR_PARAM(sentence_piece_params, model, TEXT), .is_path = true, .doc = "The model file."},
    {HR_PARAM(sentence_piece_params, add_bos, BOOL), .fallback = "false",
     .doc = "Puts the model's start token before ids."},
    {HR_PARAM(sentence_piece_params, add_eos, BOOL), .fallback = "false",
     .doc = "Puts the model's end token after ids."},
    HR_OUT_TYPE_PARAMS,
};

const hr_transform hr_transform_sentence_piece_tokenizer = {
    .descriptor =
        {"sentence_piece_tokenizer",
         "Splits a string with a SentencePiece model. Gives the same ids as the sentencepiece package.",
         HR_PARAMS(sentence_piece_params, params), .check = check},
    .prepare = prepare,
    HR_TOKENIZER_METHODS,
};
