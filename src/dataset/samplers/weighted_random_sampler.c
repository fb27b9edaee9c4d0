#include "dataset/samplers/alias_table.h"
#include "dataset/samplers/counts.h"
#include "dataset/samplers/draws.h"
#include "dataset/samplers/weighted_order.h"

#include <math.h>

typedef struct {
    hr_number_list weights;
    const char *column;
    bool replacement;
    int64_t num_samples;
} weighted_params;

typedef struct {
    uint64_t count;
    hr_alias_table *table;    /* with replacement */
    hr_weighted_order *order; /* without */
} weighted_draws;

static hr_status check(const void *bound, hr_error *err) {
    const weighted_params *params = bound;
    if (!params->column == !params->weights.values)
        return hr_fail(err, HR_ERR_INVALID, "give either \"weights\" or \"column\"");
    return HR_OK;
}

static const char *column(const void *params) {
    return ((const weighted_params *)params)->column;
}

static hr_status count_drawable(const double *weights, uint64_t rows, uint64_t *out, hr_error *err) {
    *out = 0;
    for (uint64_t row = 0; row < rows; row++) {
        if (!isfinite(weights[row]) || weights[row] < 0)
            return hr_fail(err, HR_ERR_INVALID,
                           "row %" PRIu64 ": the weight is %.15g, but must be finite and not negative", row,
                           weights[row]);
        *out += weights[row] > 0;
    }
    if (rows > 0 && *out == 0) return hr_fail(err, HR_ERR_INVALID, "every weight is zero");
    return HR_OK;
}

static hr_status count_draws(const hr_stage_context *context, const double *weights, uint64_t *out,
                             hr_error *err) {
    const weighted_params *params = context->params;
    uint64_t drawable;
    hr_status status = count_drawable(weights, context->input_count, &drawable, err);
    if (status != HR_OK) {
        if (params->column) hr_error_prefix(err, "column \"%s\"", params->column);
        return status;
    }
    if (params->replacement)
        return hr_sampler_count_repeating(context, params->num_samples, context->input_count, out, err);
    return hr_sampler_count_distinct(params->num_samples, drawable,
                                     "rows with a weight above zero to draw without replacement", out, err);
}

static hr_status prepare(hr_stage_context *context, const double *values, hr_arena *arena, hr_error *err) {
    const weighted_params *params = context->params;
    uint64_t rows = context->input_count;
    HR_TRY(hr_sampler_need_end(context, err));
    if (!params->column && params->weights.count != rows)
        return hr_fail(err, HR_ERR_INVALID,
                       "the number of weights is %zu, but the number of rows is %" PRIu64,
                       params->weights.count, rows);
    const double *weights = params->column ? values : params->weights.values;

    weighted_draws *draws = hr_arena_array(arena, 1, sizeof *draws);
    if (!draws) return hr_fail_memory(err);
    context->prepared = draws;
    HR_TRY(count_draws(context, weights, &draws->count, err));
    if (rows == 0) return HR_OK;
    if (params->replacement)
        draws->table = hr_alias_table_new(weights, rows, arena);
    else
        draws->order = hr_weighted_order_new(weights, rows, draws->count, arena);
    return draws->table || draws->order ? HR_OK : hr_fail_memory(err);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    (void)err;
    *out = ((const weighted_draws *)context->prepared)->count;
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const weighted_draws *draws = context->prepared;
    if (draws->order)
        return (hr_position){position.epoch, hr_weighted_order_row(draws->order, context, position)};
    hr_rng rng = hr_sampler_rng(context, position.epoch, HR_STREAM_WEIGHTED_SAMPLER, position.index);
    return (hr_position){position.epoch, hr_alias_table_draw(draws->table, &rng)};
}

static const hr_param params[] = {
    {HR_PARAM(weighted_params, weights, NUMBERS), .fallback = "null",
     .doc = "A weight for each row. They need not sum to 1."},
    {HR_PARAM(weighted_params, column, TEXT), .fallback = "null", .doc = "A column of weights instead."},
    {HR_PARAM(weighted_params, replacement, BOOL), .fallback = "true",
     .doc = "Lets a row be drawn more than once in an epoch."},
    {HR_NUM_SAMPLES_PARAM(weighted_params),
     .doc = "The draws of an epoch; by default, as many as there are rows (without replacement, rows with a "
            "weight above zero)."},
};

const hr_stage_kind hr_stage_weighted_random_sampler = {
    .descriptor = {"weighted_random_sampler",
                   "Draws rows with chances in proportion to their weights, anew each epoch.",
                   HR_PARAMS(weighted_params, params), check},
    .random = true,
    .names_rows = true,
    .column = column,
    .prepare = prepare,
    .count = count,
    .trace = trace,
};
