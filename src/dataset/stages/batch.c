/* The stages that batch: plain, padded, and by length. */
#include "dataset/stages/known.h"

size_t hr_bucket_of(const hr_batch_params *params, int64_t length) {
    size_t bucket = 0;
    while (bucket < params->bucket_boundaries.count && length >= params->bucket_boundaries.values[bucket])
        bucket++;
    return bucket;
}

size_t hr_batch_size(const hr_batch_params *params, size_t bucket) {
    hr_int_list sizes = params->bucket_batch_sizes;
    return (size_t)(sizes.count ? sizes.values[sizes.count > 1 ? bucket : 0] : params->size);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    (void)err;
    const hr_batch_params *params = context->params;
    uint64_t rows = context->input_count, size = (uint64_t)params->size;
    *out = rows >= HR_UNKNOWN ? rows : rows / size + (rows % size != 0 && !params->drop_remainder);
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    return (hr_position){position.epoch,
                         position.index * (uint64_t)((const hr_batch_params *)context->params)->size};
}

static hr_status check(const void *bound, hr_error *err) {
    const hr_batch_params *params = bound;
    if (params->pad && params->drop_remainder)
        return hr_fail(err, HR_ERR_INVALID, "give \"pad\" or \"drop_remainder\", not both");
    return hr_refuse_repeated("columns", params->columns, err);
}

static hr_status check_buckets(const void *bound, hr_error *err) {
    const hr_batch_params *params = bound;
    hr_int_list boundaries = params->bucket_boundaries;
    for (size_t i = 1; i < boundaries.count; i++)
        if (boundaries.values[i] <= boundaries.values[i - 1])
            return hr_fail(err, HR_ERR_INVALID, "\"bucket_boundaries\" must rise");
    size_t sizes = params->bucket_batch_sizes.count;
    if (sizes != 1 && sizes != boundaries.count + 1)
        return hr_fail(err, HR_ERR_INVALID, "there are %zu buckets, but %zu \"bucket_batch_sizes\"",
                       boundaries.count + 1, sizes);
    return check(bound, err);
}

/* clang-format off */
#define SIZE_PARAM \
    {HR_PARAM(hr_batch_params, size, INT), .min = 1, .max = INT32_MAX, \
     .doc = "The rows of a batch, over all ranks."}

#define REMAINDER_PARAMS \
    {HR_PARAM(hr_batch_params, drop_remainder, BOOL), .fallback = "false", \
     .doc = "Leaves out a last batch that is short."}, \
    {HR_PARAM(hr_batch_params, pad, BOOL), .fallback = "false", \
     .doc = "Fills a short batch with copies of its rows, and adds the column _valid, which is false for those."}

#define PADDING_PARAMS \
    {HR_PARAM(hr_batch_params, columns, TEXTS), .fallback = "null", .min_count = 1, \
     .doc = "The arrays to pad; by default those whose shape varies."}, \
    {HR_PARAM(hr_batch_params, pad_value, NUMBERS), .fallback = "0", .min_count = 1, \
     .doc = "What they are padded with: one for all, or one for each. Strings are padded with empty ones."}, \
    {HR_PARAM(hr_batch_params, pad_shape, INTS), .fallback = "null", .min = -1, .max = INT32_MAX, \
     .min_count = 1, .max_count = HR_MAX_RANK, \
     .doc = "The lengths of their first axes. An axis that is -1, or not given, takes the batch's longest."}, \
    {HR_PARAM(hr_batch_params, truncate, BOOL), .fallback = "false", \
     .doc = "Cuts what is longer than it is padded to. Otherwise that is a bad row."}, \
    {HR_PARAM(hr_batch_params, lengths, BOOL), .fallback = "false", \
     .doc = "Adds NAME_length (int64) for each: its first axis before padding or cutting."}
/* clang-format on */

static const hr_param plain_params[] = {SIZE_PARAM, REMAINDER_PARAMS};
static const hr_param padded_params[] = {SIZE_PARAM, REMAINDER_PARAMS, PADDING_PARAMS};

static const hr_param bucket_params[] = {
    {HR_PARAM(hr_batch_params, column, TEXT),
     .doc = "Its first axis, or its size in bytes, is a row's length."},
    {HR_PARAM(hr_batch_params, bucket_boundaries, INTS), .min = 1, .max = INT32_MAX, .min_count = 1,
     .max_count = HR_MOST_BUCKETS - 1, .doc = "The lengths at which the second and later buckets begin."},
    {HR_PARAM(hr_batch_params, bucket_batch_sizes, INTS), .min = 1, .max = INT32_MAX, .min_count = 1,
     .doc = "The rows of a batch, over all ranks: one for all buckets, or one for each."},
    {HR_PARAM(hr_batch_params, pad_to_bucket_boundary, BOOL), .fallback = "false",
     .doc = "Pads a first axis that varies to the longest length of its bucket. A row of the last is bad."},
    REMAINDER_PARAMS,
    PADDING_PARAMS,
};

const hr_stage_kind hr_stage_batch = {
    .descriptor = {"batch", "Stacks consecutive rows along a new first axis. Their shapes must agree.",
                   HR_PARAMS(hr_batch_params, plain_params), check},
    .count = count,
    .trace = trace,
};

const hr_stage_kind hr_stage_padded_batch = {
    .descriptor = {"padded_batch", "Batches rows whose shapes differ, by padding each axis at its end.",
                   HR_PARAMS(hr_batch_params, padded_params), check},
    .count = count,
    .trace = trace,
};

const hr_stage_kind hr_stage_bucket_batch_by_length = {
    .descriptor = {"bucket_batch_by_length",
                   "Makes padded batches of rows of similar length. A bucket leaves when it is full; at the "
                   "epoch's end the rest follow, shortest first.",
                   HR_PARAMS(hr_batch_params, bucket_params), check_buckets},
};
