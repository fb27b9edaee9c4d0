#include "transforms/text/tokenizer.h"

const char *const hr_out_type_names[] = {"string", "int", NULL};

static hr_dtype token_type(const hr_tokenizer *tokenizer) {
    return tokenizer->out_type == HR_OUT_INT ? HR_I32 : HR_STRING;
}

hr_status hr_tokenizer_infer(const void *params, hr_column *column, hr_error *err) {
    const hr_tokenizer *tokenizer = params;
    if (!hr_dtype_is_span(column->dtype) || column->shape.rank > tokenizer->takes_words)
        return hr_refuse_input(column, tokenizer->takes_words ? "a word or a list of words" : "one string",
                               err);
    column->dtype = token_type(tokenizer);
    column->shape = (hr_shape){1, {-1}};
    return HR_OK;
}

bool hr_tokenizer_is_joint(const void *params) {
    return ((const hr_tokenizer *)params)->with_offsets;
}

hr_status hr_tokenizer_infer_columns(const void *params, hr_column *columns, size_t *count, hr_error *err) {
    HR_TRY(hr_require_columns(*count, 1, err));
    HR_TRY(hr_tokenizer_infer(params, &columns[0], err));
    columns[1] = (hr_column){"offsets_start", HR_U32, columns[0].shape};
    columns[2] = (hr_column){"offsets_limit", HR_U32, columns[0].shape};
    *count = 3;
    return HR_OK;
}

hr_status hr_tokens_reserve(const hr_call *call, hr_tokens *tokens, size_t most, hr_error *err) {
    const hr_tokenizer *tokenizer = call->params;
    hr_arena *scratch = &call->work->scratch;
    most += 2; /* the first and the last */
    if (tokenizer->out_type == HR_OUT_INT)
        tokens->ids = hr_arena_alloc(scratch, most * sizeof *tokens->ids);
    else
        tokens->texts = hr_arena_alloc(scratch, most * sizeof *tokens->texts);
    if (!tokens->ids && !tokens->texts) return hr_fail_memory(err);
    if (tokenizer->with_offsets) {
        tokens->starts = hr_arena_alloc(scratch, 2 * most * sizeof *tokens->starts);
        if (!tokens->starts) return hr_fail_memory(err);
        tokens->limits = tokens->starts + most;
    }
    if (tokens->ids && tokenizer->first) hr_tokens_add(tokens, *tokenizer->first, 0, 0);
    return HR_OK;
}

static hr_status tokenize(hr_call *call, const hr_tensor *in, hr_tokens *tokens, hr_tensor *out,
                          hr_error *err) {
    const hr_tokenizer *tokenizer = call->params;
    const hr_span *texts = in->data;
    size_t count = in->shape.rank ? (size_t)in->shape.dims[0] : 1;
    for (size_t i = 0; i < count; i++) HR_TRY(hr_check_text(texts[i], err));

    const hr_token *last = tokenizer->out_type == HR_OUT_INT ? tokenizer->last : NULL;
    size_t enough = tokenizer->max_length ? (size_t)tokenizer->max_length - (last != NULL) : SIZE_MAX;
    *tokens = (hr_tokens){.enough = enough};
    HR_TRY(tokenizer->split(call, in, tokens, err));
    tokens->count = HR_MIN(tokens->count, enough);
    if (last) hr_tokens_add(tokens, *last, 0, 0);

    out->dtype = token_type(tokenizer);
    out->shape = (hr_shape){1, {(int64_t)tokens->count}};
    out->data = tokens->ids ? (void *)tokens->ids : (void *)tokens->texts;
    return HR_OK;
}

hr_status hr_tokenizer_apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_tokens tokens;
    return tokenize(call, in, &tokens, out, err);
}

hr_status hr_tokenizer_apply_columns(hr_call *call, const hr_joint_values *values, hr_error *err) {
    hr_tokens tokens;
    HR_TRY(tokenize(call, &values->in[0], &tokens, &values->out[0], err));
    values->out[1] = (hr_tensor){HR_U32, values->out[0].shape, tokens.starts};
    values->out[2] = (hr_tensor){HR_U32, values->out[0].shape, tokens.limits};
    return HR_OK;
}
