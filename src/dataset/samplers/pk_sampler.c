/* An epoch is a series of visits, each of which takes K rows of one class. P visits make a batch. */
#include "dataset/samplers/classes.h"
#include "dataset/samplers/counts.h"
#include "dataset/samplers/draws.h"

typedef struct {
    int64_t num_val, num_class;
    bool shuffle;
    const char *class_column;
    int64_t num_samples;
} pk_params;

typedef struct {
    uint64_t class_index;
    uint64_t round;
    bool is_filler; /* the class's second visit of the round, which fills up the round's last batch */
} class_visit;

static uint64_t rows_of_batch(const pk_params *params) {
    return (uint64_t)(params->num_class * params->num_val);
}

/* Every class once, in whole batches. */
static uint64_t visits_of_round(const pk_params *params, uint64_t class_count) {
    return params->num_class ? HR_ROUND_UP(class_count, (uint64_t)params->num_class) : class_count;
}

static hr_status check_whole_batches(const pk_params *params, const char *what, uint64_t rows,
                                     hr_error *err) {
    uint64_t batch = rows_of_batch(params);
    if (batch == 0 || rows % batch == 0) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "%s is %" PRIu64
                   ", but must be a multiple of \"num_class\" times \"num_val\", such as %" PRIu64,
                   what, rows, HR_ROUND_UP(rows, batch));
}

static hr_status check(const void *bound, hr_error *err) {
    const pk_params *params = bound;
    return check_whole_batches(params, "\"num_samples\"", (uint64_t)params->num_samples, err);
}

static const char *column(const void *params) {
    return ((const pk_params *)params)->class_column;
}

static hr_status prepare(hr_stage_context *context, const double *values, hr_arena *arena, hr_error *err) {
    return hr_row_classes_prepare(context, column(context->params), values, arena, err);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    const pk_params *params = context->params;
    const hr_row_classes *all = context->prepared;
    HR_TRY(check_whole_batches(params, "the batch size", context->batch_size, err));
    if (all->count > 0 && (uint64_t)params->num_class > all->count)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"num_class\" is %" PRId64 ", but the number of classes in \"%s\" is %" PRIu64,
                       params->num_class, params->class_column, all->count);
    uint64_t one_round = visits_of_round(params, all->count) * (uint64_t)params->num_val;
    return hr_sampler_count_repeating(context, params->num_samples, one_round, out, err);
}

static class_visit find_visit(const hr_stage_context *context, uint64_t epoch, uint64_t number) {
    const pk_params *params = context->params;
    uint64_t class_count = ((const hr_row_classes *)context->prepared)->count;
    /* In a fixed cycle any P neighbours differ, so it needs no fillers. */
    if (!params->shuffle)
        return (class_visit){.class_index = number % class_count, .round = number / class_count};
    uint64_t visits = visits_of_round(params, class_count);
    uint64_t round = number / visits, place = number % visits;
    hr_rng order = hr_sampler_rng(context, epoch, HR_STREAM_PK_CLASSES, round);
    return (class_visit){.class_index = hr_sampler_permute(order, class_count, place % class_count),
                         .round = round,
                         .is_filler = place >= class_count};
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const hr_row_classes *all = context->prepared;
    uint64_t visit_rows = (uint64_t)((const pk_params *)context->params)->num_val;
    class_visit visit = find_visit(context, position.epoch, position.index / visit_rows);
    const hr_row_class *chosen = &all->classes[visit.class_index];

    /* A pass over a class is whole visits. The last wraps around within the same order, and so repeats none
     * of its own rows unless the class is too small. */
    uint64_t visits_of_pass = HR_CEIL_DIV(chosen->row_count, visit_rows);
    uint64_t pass = visit.round / visits_of_pass;
    uint64_t place = (visit.round % visits_of_pass) * visit_rows + position.index % visit_rows;
    hr_random_stream stream = visit.is_filler ? HR_STREAM_PK_FILLER_ROWS : HR_STREAM_PK_ROWS;
    hr_rng order = hr_sampler_rng(context, position.epoch, stream, pass * all->count + visit.class_index);
    place = hr_sampler_permute(order, chosen->row_count, place % chosen->row_count);
    return (hr_position){position.epoch, chosen->rows[place]};
}

static const hr_param params[] = {
    {HR_PARAM(pk_params, num_val, INT), .min = 1, .max = 1 << 24,
     .doc = "K: the rows drawn from a class at a time. They differ, unless the class has fewer."},
    {HR_PARAM(pk_params, num_class, INT), .fallback = "null", .min = 1, .max = 1 << 24,
     .doc = "P: makes every P * K rows hold P different classes. The batch size must be a multiple of that."},
    {HR_PARAM(pk_params, shuffle, BOOL), .fallback = "false",
     .doc = "Visits the classes in random order, not by label, so that different ones meet in a batch."},
    {HR_PARAM(pk_params, class_column, TEXT), .fallback = "\"label\"",
     .doc = "The column of whole numbers that gives each row's class."},
    {HR_NUM_SAMPLES_PARAM(pk_params),
     .doc = "The draws of an epoch; by default K for each class, rounded up to a multiple of P * K."},
};

const hr_stage_kind hr_stage_pk_sampler = {
    .descriptor = {"pk_sampler", "Draws K rows of a class, class after class, for metric learning.",
                   HR_PARAMS(pk_params, params), check},
    .random = true,
    .names_rows = true,
    .column = column,
    .prepare = prepare,
    .count = count,
    .trace = trace,
};
