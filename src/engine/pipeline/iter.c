#include "engine/pipeline/iter.h"

#include "engine/pipeline/device/device_row.h"
#include "engine/pipeline/finish.h"
#include "engine/pipeline/statistics/ledger.h"
#include "headrace/unstable.h"

#include <stdlib.h>

static hr_status open_iter(const hr_pipeline *pipeline, const hr_run_options *options, hr_plan_scope scope,
                           hr_hooks hooks, hr_iter **out, hr_error *err) {
    hr_iter *iter = calloc(1, sizeof *iter);
    *out = NULL;
    if (!iter) return hr_fail_memory(err);
    iter->hooks = hooks;
    iter->pause_at = HR_ENDLESS;
    hr_status status = hr_row_plan_create(pipeline, options, scope, &iter->plan, err);
    if (status == HR_OK && (options->statistics || options->trace))
        status = hr_ledger_create(iter->plan, &iter->ledger, err);
    hr_queue_options queue_options = {hooks, iter->ledger, .tunes_threads = options->threads == 0};
    if (status == HR_OK) status = hr_queue_create(iter->plan, queue_options, &iter->queue, err);
    if (status != HR_OK) {
        hr_iter_free(iter);
        return status;
    }
    iter->outputs = hr_row_plan_output(iter->plan)->count;
    iter->samples = iter->plan->epoch_samples;
    hr_iter_set_epochs(iter, 0, HR_ENDLESS);
    *out = iter;
    return HR_OK;
}

hr_status hr_iter_open_with(const hr_pipeline *pipeline, const hr_run_options *options, hr_plan_scope scope,
                            hr_hooks hooks, hr_iter **out, hr_error *err) {
    *out = NULL;
    if (options->device == HR_DEVICE_CPU) return open_iter(pipeline, options, scope, hooks, out, err);
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "converting, indexing and verifying cannot use the device \"cuda\"");
}

hr_status hr_run_options_bind(const hr_arg *args, hr_arena *arena, hr_run_options *out, hr_error *err) {
    return hr_params_bind_args(&hr_iter_options_descriptor, args, arena, out, err);
}

hr_status hr_iter_open(const hr_pipeline *pipeline, const hr_arg *options, hr_iter **out, hr_error *err) {
    hr_arena arena = {0};
    hr_run_options bound;
    *out = NULL;
    hr_status status = hr_run_options_bind(options, &arena, &bound, err);
    if (status == HR_OK) status = open_iter(pipeline, &bound, HR_PLAN_ALL, (hr_hooks){0}, out, err);
    hr_arena_free(&arena);
    return status;
}

void hr_iter_free(hr_iter *iter) {
    if (!iter) return;
    hr_queue_free(iter->queue);
    hr_ledger_free(iter->ledger);
    hr_row_plan_free(iter->plan);
    hr_bookmark_free(&iter->position);
    json_decref(iter->summary);
    free(iter);
}

void hr_iter_move(hr_iter *iter, hr_bookmark position) {
    hr_bookmark_free(&iter->position);
    iter->position = position;
    iter->tally = (hr_bad_tally){0};
    iter->failure = HR_OK;
    hr_queue_restart(iter->queue, &iter->position, iter->end_epoch);
}

void hr_iter_set_epochs(hr_iter *iter, uint64_t first, uint64_t count) {
    if (__builtin_add_overflow(first, count, &iter->end_epoch)) iter->end_epoch = HR_ENDLESS;
    hr_iter_seek(iter, first, 0);
}

void hr_iter_seek(hr_iter *iter, uint64_t epoch, uint64_t taken) {
    hr_iter_move(iter, (hr_bookmark){epoch, HR_MIN(taken, INT64_MAX), NULL});
}

static hr_status report(hr_iter *iter, const hr_bad_row *bad, hr_error *err) {
    if (iter->kept_bad_rows) return hr_bad_row_keep(bad, iter->kept_bad_rows, err);
    if (!iter->hooks.report) return hr_bad_row_report(bad, iter->position.epoch, iter->plan, err);
    iter->hooks.report(iter->hooks.context, bad->message);
    return HR_OK;
}

/* `row` may be NULL. */
static hr_status account_for(hr_iter *iter, hr_row *row, const hr_receipt *receipt, hr_error *err) {
    for (const hr_bad_row *bad = receipt->dropped; bad; bad = bad->next) HR_TRY(report(iter, bad, err));
    if (!row) return HR_OK;
    if (row->device) HR_TRY(hr_device_row_await(row, iter->plan, err));
    iter->tally.rows += row->item.own.count;
    for (const hr_bad_row *bad = row->bad; bad; bad = bad->next) {
        HR_TRY(hr_bad_tally_add(&iter->tally, bad, iter->plan->epoch_samples, iter->plan, err));
        HR_TRY(report(iter, bad, err));
    }
    return HR_OK;
}

/* While every row is skipped, the consumer neither waits for the queue nor gets anything to report. */
static void let_observer_cancel(hr_iter *iter) {
    if (hr_progress(hr_row_plan_observer(iter->plan), "waiting for data", 0, 0, NULL) != HR_OK)
        hr_iter_cancel(iter);
}

/* Takes one step of the dealer, which may have no row for the consumer. */
static hr_status take_step(hr_iter *iter, hr_row **out, bool *ends_epoch, hr_error *err) {
    hr_row *row;
    hr_receipt receipt;
    HR_TRY(hr_queue_pop(iter->queue, &row, &receipt, err));
    iter->failure = account_for(iter, row, &receipt, &iter->failure_message);
    if (iter->failure == HR_OK) {
        hr_bookmark before = iter->position;
        iter->position = receipt.after;
        receipt.after = before;
        *ends_epoch = receipt.ends_epoch;
        if (*ends_epoch) iter->tally = (hr_bad_tally){0};
    }
    hr_receipt_free(&receipt);
    if (row && row->bad) let_observer_cancel(iter);
    if (iter->failure == HR_OK && row && (iter->plan->batch || row->samples > 0))
        *out = row;
    else
        hr_row_free(row);
    return HR_OK;
}

hr_status hr_iter_next(hr_iter *iter, hr_row **out, hr_error *err) {
    *out = NULL;
    for (bool ends_epoch = false; !*out && !ends_epoch;) {
        HR_TRY(hr_queue_check_cancelled(iter->queue, err));
        if (iter->failure != HR_OK) return hr_fail(err, iter->failure, "%s", iter->failure_message.message);
        if (iter->position.epoch >= iter->end_epoch || iter->position.taken >= iter->pause_at) break;
        HR_TRY(take_step(iter, out, &ends_epoch, err));
    }
    return HR_OK;
}

/* A length that rests on an endless repeat of a stream is too great if that runs dry. It is tested only where
 * every source can surely be read again. */
static bool length_needs_test(const hr_row_plan *plan) {
    bool may_run_dry = false;
    for (size_t i = 0; i < plan->node_count; i++) {
        const hr_node *node = plan->nodes[i];
        if (node->source && node->count == HR_UNKNOWN) return false;
        may_run_dry |= node->stream == &hr_stream_repeat && node->count == HR_ENDLESS;
    }
    return may_run_dry && hr_row_plan_output(plan)->count < HR_UNKNOWN;
}

/* A seek deals the outputs that it passes, and makes none of them. If the epoch ends there, it is counted. */
static hr_status count_within(hr_iter *iter, uint64_t most_outputs, hr_error *err) {
    const hr_row_plan *plan = iter->plan;
    uint64_t epoch = HR_MIN(iter->position.epoch, HR_ENDLESS - 1);
    hr_queue_restart(iter->queue, &(hr_bookmark){epoch, most_outputs, NULL}, epoch + 1);
    hr_row *next;
    hr_receipt receipt;
    hr_status status = hr_queue_pop(iter->queue, &next, &receipt, err);
    if (status == HR_OK && receipt.ends_epoch) {
        const hr_node *output = hr_row_plan_output(plan);
        bool is_short = output->count != HR_UNKNOWN && receipt.epoch_outputs < output->count;
        bool dealt_every_sample = !plan->batch || plan->batch == output;
        iter->outputs = receipt.epoch_outputs;
        if (plan->epoch_samples == HR_UNKNOWN || is_short || dealt_every_sample)
            iter->samples = receipt.epoch_samples;
    }
    if (status == HR_OK) {
        hr_row_free(next);
        hr_receipt_free(&receipt);
    }
    hr_queue_restart(iter->queue, &iter->position, iter->end_epoch);
    return status;
}

hr_status hr_iter_count(hr_iter *iter, hr_error *err) {
    enum { MOST_TESTED_SAMPLES = 1 << 16 }; /* a `take` may be of far more than anyone will read */
    const hr_row_plan *plan = iter->plan;
    if (hr_row_plan_output(plan)->count == HR_UNKNOWN) return count_within(iter, INT64_MAX, err);
    if (!length_needs_test(plan)) return HR_OK;
    size_t batch_size = plan->batch ? plan->batch->most_members : 1;
    hr_status status = count_within(iter, HR_CEIL_DIV(MOST_TESTED_SAMPLES, batch_size), err);
    return hr_is_bad_row(status) ? HR_OK : status; /* the run reports it in its turn */
}

hr_status hr_iter_visit(hr_iter *iter, const char *task, hr_visit_fn visit, void *context, hr_error *err) {
    hr_iter_set_epochs(iter, 0, 1);
    return hr_iter_visit_rest(iter, task, visit, context, err);
}

hr_status hr_iter_visit_rest(hr_iter *iter, const char *task, hr_visit_fn visit, void *context,
                             hr_error *err) {
    for (;;) {
        HR_TRY(hr_progress(hr_row_plan_observer(iter->plan), task, iter->position.taken, iter->outputs, err));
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

uint64_t hr_iter_epoch(const hr_iter *iter) {
    return iter->position.epoch;
}

uint64_t hr_iter_samples(const hr_iter *iter) {
    return iter->samples;
}

uint64_t hr_iter_length(const hr_iter *iter) {
    if (iter->plan->batch || iter->outputs >= HR_UNKNOWN) return iter->outputs;
    uint64_t rank = (uint64_t)iter->plan->options.rank, world = (uint64_t)iter->plan->options.world;
    return iter->outputs / world + (rank < iter->outputs % world);
}

bool hr_iter_batched(const hr_iter *iter) {
    return iter->plan->batch || iter->plan->schema.batched;
}

hr_status hr_iter_require_marked_padding(const hr_iter *iter, hr_error *err) {
    if (!hr_keeps_gaps(iter->plan)) return HR_OK;
    const hr_schema *schema = &iter->plan->schema;
    int marks = hr_schema_find(schema, "_valid");
    if (marks >= 0 && schema->columns[marks].dtype == HR_BOOL) return HR_OK;
    return hr_fail(
        err, HR_ERR_INVALID,
        "it pads its batches but does not keep the bool column \"_valid\", so the padding would count");
}

int hr_iter_threads(const hr_iter *iter) {
    return (int)hr_queue_get_settings(iter->queue).threads;
}

const hr_column *hr_iter_columns(const hr_iter *iter, size_t *count) {
    *count = iter->plan->schema.column_count;
    return iter->plan->schema.columns;
}

const char *const *hr_iter_classes(const hr_iter *iter, size_t *count) {
    *count = iter->plan->schema.class_count;
    return iter->plan->schema.classes;
}
