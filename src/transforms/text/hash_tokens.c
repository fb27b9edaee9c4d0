#include "transforms/text/strings.h"

#include <zlib.h>

typedef struct {
    int64_t buckets;
} hash_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_infer_strings(params, column, err));
    column->dtype = HR_I32;
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const hash_params *params = call->params;
    const hr_span *tokens = in->data;
    HR_TRY(hr_call_output(call, HR_I32, &in->shape, out, err));
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++)
        ((int32_t *)out->data)[i] = (int32_t)(crc32_z(0, tokens[i].data, tokens[i].size) % params->buckets);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(hash_params, buckets, INT), .min = 1, .max = INT32_MAX, .doc = "The number of ids."},
};

const hr_transform hr_transform_hash_tokens = {
    .descriptor = {"hash_tokens",
                   "Gives each token an int32 id without a vocabulary: the remainder of its CRC-32 (zlib's).",
                   HR_PARAMS(hash_params, params)},
    .infer = infer,
    .apply = apply,
};
