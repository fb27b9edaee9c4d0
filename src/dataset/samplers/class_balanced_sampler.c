/* An epoch is a series of rounds. Each visits every class once, in an order of its own. */
#include "dataset/samplers/classes.h"
#include "dataset/samplers/counts.h"
#include "dataset/samplers/draws.h"

typedef struct {
    const char *column;
    int64_t num_samples;
} balanced_params;

static const char *column(const void *params) {
    return ((const balanced_params *)params)->column;
}

static hr_status prepare(hr_stage_context *context, const double *values, hr_arena *arena, hr_error *err) {
    return hr_row_classes_prepare(context, column(context->params), values, arena, err);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    const balanced_params *params = context->params;
    return hr_sampler_count_repeating(context, params->num_samples, context->input_count, out, err);
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const hr_row_classes *all = context->prepared;
    uint64_t round = position.index / all->count;
    hr_rng class_order = hr_sampler_rng(context, position.epoch, HR_STREAM_BALANCED_CLASSES, round);
    uint64_t class_index = hr_sampler_permute(class_order, all->count, position.index % all->count);

    const hr_row_class *chosen = &all->classes[class_index];
    uint64_t pass = round / chosen->row_count;
    hr_rng row_order =
        hr_sampler_rng(context, position.epoch, HR_STREAM_BALANCED_ROWS, pass * all->count + class_index);
    uint64_t place = hr_sampler_permute(row_order, chosen->row_count, round % chosen->row_count);
    return (hr_position){position.epoch, chosen->rows[place]};
}

static const hr_param params[] = {
    {HR_PARAM(balanced_params, column, TEXT), .fallback = "\"label\"",
     .doc = "The column of whole numbers that gives each row's class."},
    {HR_NUM_SAMPLES_PARAM(balanced_params),
     .doc = "The draws of an epoch; by default, as many as there are rows."},
};

const hr_stage_kind hr_stage_class_balanced_sampler = {
    .descriptor = {"class_balanced_sampler",
                   "Draws every class equally often, within one. In an epoch, no row comes again before all "
                   "of its class have come.",
                   HR_PARAMS(balanced_params, params)},
    .random = true,
    .names_rows = true,
    .column = column,
    .prepare = prepare,
    .count = count,
    .trace = trace,
};
