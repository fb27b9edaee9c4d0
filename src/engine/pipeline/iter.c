#include "engine/pipeline/iter.h"

#include "engine/pipeline/queue.h"

#include <stdlib.h>

struct hr_iter {
    hr_row_plan *plan;
    hr_queue *queue;
    uint64_t epochs_left, taken; /* `taken` of the current epoch */
};

hr_status hr_iter_open_with(const hr_pipeline *pipeline, const hr_run_options *options, hr_plan_scope scope,
                            hr_worker_hooks hooks, hr_iter **out, hr_error *err) {
    hr_iter *iter = calloc(1, sizeof *iter);
    *out = NULL;
    if (!iter) return hr_fail_memory(err);
    hr_status status = hr_row_plan_create(pipeline, options, scope, &iter->plan, err);
    if (status == HR_OK) status = hr_queue_create(iter->plan, hooks, &iter->queue, err);
    if (status != HR_OK) {
        hr_iter_free(iter);
        return status;
    }
    hr_iter_set_epochs(iter, 0, HR_ENDLESS);
    *out = iter;
    return HR_OK;
}

hr_status hr_run_options_bind(const hr_arg *args, hr_run_options *out, hr_error *err) {
    hr_arena arena = {0};
    hr_status status = hr_params_bind_args(&hr_iter_options_descriptor, args, &arena, out, err);
    hr_arena_free(&arena);
    return status;
}

hr_status hr_iter_open(const hr_pipeline *pipeline, const hr_arg *options, hr_iter **out, hr_error *err) {
    hr_run_options bound;
    *out = NULL;
    HR_TRY(hr_run_options_bind(options, &bound, err));
    return hr_iter_open_with(pipeline, &bound, HR_PLAN_ALL, (hr_worker_hooks){0}, out, err);
}

void hr_iter_free(hr_iter *iter) {
    if (!iter) return;
    hr_queue_free(iter->queue);
    hr_row_plan_free(iter->plan);
    free(iter);
}

void hr_iter_set_epochs(hr_iter *iter, uint64_t first, uint64_t count) {
    uint64_t items;
    if (__builtin_mul_overflow(count, iter->plan->length, &items)) items = HR_ENDLESS;
    iter->epochs_left = count;
    iter->taken = 0;
    hr_queue_restart(iter->queue, first, items);
}

hr_status hr_iter_next(hr_iter *iter, hr_row **out, hr_error *err) {
    *out = NULL;
    HR_TRY(hr_queue_check_cancelled(iter->queue, err));
    if (iter->epochs_left == 0) return HR_OK;
    if (iter->taken == iter->plan->length) {
        iter->taken = 0;
        iter->epochs_left--;
        return HR_OK;
    }
    HR_TRY(hr_queue_pop(iter->queue, out, err));
    iter->taken++;
    return HR_OK;
}

hr_status hr_iter_visit(hr_iter *iter, const char *task, hr_visit_fn visit, void *context, hr_error *err) {
    hr_iter_set_epochs(iter, 0, 1);
    for (;;) {
        HR_TRY(hr_progress(&iter->plan->source->observer, task, iter->taken, iter->plan->length, err));
        hr_row *row;
        HR_TRY(hr_iter_next(iter, &row, err));
        if (!row) return HR_OK;
        hr_status status = visit(context, row, err);
        hr_row_free(row);
        HR_TRY(status);
    }
}

void hr_iter_cancel(hr_iter *iter) {
    hr_queue_cancel(iter->queue);
}

const hr_row_plan *hr_iter_plan(const hr_iter *iter) {
    return iter->plan;
}

uint64_t hr_iter_samples(const hr_iter *iter) {
    return iter->plan->epoch_samples;
}

uint64_t hr_iter_length(const hr_iter *iter) {
    return iter->plan->length;
}

bool hr_iter_batched(const hr_iter *iter) {
    return iter->plan->batched || iter->plan->schema.batched;
}

int hr_iter_threads(const hr_iter *iter) {
    return (int)iter->plan->options.threads;
}

const hr_column *hr_iter_columns(const hr_iter *iter, size_t *count) {
    *count = iter->plan->schema.column_count;
    return iter->plan->schema.columns;
}

const char *const *hr_iter_classes(const hr_iter *iter, size_t *count) {
    *count = iter->plan->schema.class_count;
    return iter->plan->schema.classes;
}
