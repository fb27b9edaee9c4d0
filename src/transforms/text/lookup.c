#include "core/cast.h"
#include "transforms/text/vocabulary.h"

typedef struct {
    hr_vocabulary_params vocabulary;
    const char *unknown_token;
    int data_type;

    hr_vocabulary known;
    hr_token unknown;
} lookup_params;

/* The type holds every whole number from 0 to this. */
static int64_t largest_whole_number(hr_dtype dtype) {
    switch (dtype) {
    case HR_BOOL: return 1;
    case HR_I8: return INT8_MAX;
    case HR_U8: return UINT8_MAX;
    case HR_I16: return INT16_MAX;
    case HR_U16: return UINT16_MAX;
    case HR_BF16: return 1 << 8;
    case HR_F16: return 1 << 11;
    case HR_F32: return 1 << 24;
    default: return INT32_MAX;
    }
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    lookup_params *params = bound;
    HR_TRY(hr_vocabulary_load(&params->vocabulary, binder, &params->known, err));
    if (params->known.largest_id > largest_whole_number(params->data_type))
        return hr_fail(err, HR_ERR_INVALID, "the ids go up to %d, which is too much for %s",
                       params->known.largest_id, hr_dtype_name(params->data_type));
    if (!params->unknown_token) return HR_OK;
    return hr_vocabulary_require(&params->known, "unknown token", params->unknown_token, &params->unknown,
                                 err);
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_infer_strings(params, column, err));
    column->dtype = ((const lookup_params *)params)->data_type;
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const lookup_params *params = call->params;
    const hr_span *tokens = in->data;
    HR_TRY(hr_call_output(call, params->data_type, &in->shape, out, err));
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++) {
        int32_t id = hr_token_find(&params->known.table, tokens[i])->id;
        if (id == HR_NO_TOKEN) {
            HR_TRY(hr_check_text(tokens[i], err));
            if (!params->unknown_token)
                return hr_fail(err, HR_ERR_TYPE,
                               "\"%.*s\" is not in the vocabulary, and there is no \"unknown_token\"",
                               HR_QUOTED(tokens[i]));
            id = params->unknown.id;
        }
        hr_store_number(out, i, id);
    }
    return HR_OK;
}

static const hr_param params[] = {
    HR_VOCABULARY_PARAMS(lookup_params),
    {HR_PARAM(lookup_params, unknown_token, TEXT), .fallback = "null",
     .doc = "Stands for tokens that the vocabulary lacks. Without it they make a bad row."},
    {HR_PARAM(lookup_params, data_type, CHOICE), .fallback = "\"int32\"", .choices = hr_number_type_names,
     .doc = "The type of the ids."},
};

const hr_transform hr_transform_lookup = {
    .descriptor = {"lookup", "Turns each token into its id.", HR_PARAMS(lookup_params, params)},
    .prepare = prepare,
    .infer = infer,
    .apply = apply,
};
