/* add_token, truncate and truncate_sequence_pair. */
#include "core/cast.h"
#include "transforms/text/strings.h"

typedef struct {
    const char *token;
    int64_t id;
    bool begin;
} add_token_params;

static hr_status check_token(const void *bound, hr_error *err) {
    const add_token_params *params = bound;
    if ((params->token != NULL) != (params->id >= 0)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "give either \"token\" or \"id\"");
}

static hr_status infer_added(const void *bound, hr_column *column, hr_error *err) {
    const add_token_params *params = bound;
    if (params->token && (column->dtype != HR_STRING || column->shape.rank > 1))
        return hr_refuse_input(column, "a list of strings; for integers, give \"id\"", err);
    if (!params->token && (!hr_dtype_is_integer(column->dtype) || column->shape.rank > 1 ||
                           !hr_dtype_can_hold(column->dtype, (double)params->id)))
        return hr_refuse_input(column, "a list of integers of a type that holds \"id\"", err);
    int64_t length = column->shape.rank ? column->shape.dims[0] : 1;
    column->shape = (hr_shape){1, {length < 0 ? -1 : length + 1}};
    return HR_OK;
}

static hr_status add_token(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const add_token_params *params = call->params;
    size_t count = hr_shape_count(&in->shape), size = hr_dtype_size(in->dtype);
    HR_TRY(hr_call_output(call, in->dtype, &(hr_shape){1, {(int64_t)count + 1}}, out, err));
    if (count) memcpy((uint8_t *)out->data + (params->begin ? size : 0), in->data, count * size);
    size_t at = params->begin ? 0 : count;
    if (params->token)
        ((hr_span *)out->data)[at] = hr_span_of_text(params->token);
    else
        hr_tensor_set_integer(out, at, params->id);
    return HR_OK;
}

static const hr_param token_params[] = {
    {HR_PARAM(add_token_params, token, TEXT), .fallback = "null", .doc = "What to add to strings."},
    {HR_PARAM(add_token_params, id, INT), .fallback = "-1", .min = -1, .max = INT32_MAX,
     .doc = "What to add to integers."},
    {HR_PARAM(add_token_params, begin, BOOL), .fallback = "true", .doc = "Whether it goes first or last."},
};

const hr_transform hr_transform_add_token = {
    .descriptor = {"add_token", "Adds a token to one end of a list.",
                   HR_PARAMS(add_token_params, token_params), .check = check_token},
    .infer = infer_added,
    .apply = add_token,
};

typedef struct {
    int64_t max_seq_len;
} truncate_params;

static hr_status infer_truncated(const void *params, hr_column *column, hr_error *err) {
    if (column->shape.rank == 0)
        return hr_refuse_input(column, "a list; a string needs a tokenizer first", err);
    int64_t *length = &column->shape.dims[column->shape.rank - 1];
    *length = HR_MIN(*length, ((const truncate_params *)params)->max_seq_len);
    return HR_OK;
}

static hr_status truncate_last_axis(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    int64_t kept = ((const truncate_params *)call->params)->max_seq_len;
    int64_t length = in->shape.dims[in->shape.rank - 1];
    *out = *in;
    if (length <= kept) return HR_OK;
    hr_shape shape = in->shape;
    shape.dims[shape.rank - 1] = kept;
    HR_TRY(hr_call_output(call, in->dtype, &shape, out, err));
    size_t size = hr_dtype_size(in->dtype);
    for (size_t row = 0, rows = hr_shape_count(&shape) / kept; row < rows; row++)
        memcpy((uint8_t *)out->data + row * kept * size, (const uint8_t *)in->data + row * length * size,
               kept * size);
    return HR_OK;
}

static const hr_param length_params[] = {
    {HR_PARAM(truncate_params, max_seq_len, INT), .min = 1, .max = INT32_MAX, .doc = "The most to keep."},
};

const hr_transform hr_transform_truncate = {
    .descriptor = {"truncate", "Keeps the start of the last axis.",
                   HR_PARAMS(truncate_params, length_params)},
    .infer = infer_truncated,
    .apply = truncate_last_axis,
};

typedef struct {
    int64_t max_length;
} pair_params;

static hr_status infer_pair(const void *params, hr_column *columns, size_t *count, hr_error *err) {
    (void)params;
    HR_TRY(hr_require_columns(*count, 2, err));
    for (size_t i = 0; i < 2; i++) {
        if (columns[i].shape.rank != 1) return hr_refuse_input(&columns[i], "a list", err);
        columns[i].shape.dims[0] = -1;
    }
    return HR_OK;
}

static hr_status truncate_pair(hr_call *call, const hr_joint_values *values, hr_error *err) {
    (void)err;
    int64_t most = ((const pair_params *)call->params)->max_length;
    values->out[0] = values->in[0];
    values->out[1] = values->in[1];
    int64_t *first = &values->out[0].shape.dims[0], *second = &values->out[1].shape.dims[0];
    /* The first keeps the larger half, or whatever the second leaves if that is more. */
    *first = HR_MIN(*first, HR_MAX(HR_CEIL_DIV(most, 2), most - *second));
    *second = HR_MIN(*second, most - *first);
    return HR_OK;
}

static const hr_param total_params[] = {
    {HR_PARAM(pair_params, max_length, INT), .max = INT32_MAX, .doc = "The most to keep of both together."},
};

const hr_transform hr_transform_truncate_sequence_pair = {
    .descriptor = {"truncate_sequence_pair",
                   "Shortens two columns of lists by dropping the end of the longer, or of the second on a "
                   "tie, until they fit.",
                   HR_PARAMS(pair_params, total_params)},
    .infer_columns = infer_pair,
    .apply_columns = truncate_pair,
};
