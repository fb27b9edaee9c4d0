#include "train/loop.h"

#include "core/cpu.h"
#include "engine/pipeline/muting.h"
#include "train/parts.h"

#include <math.h>
#include <stdio.h>

static hr_status fail_empty(const hr_feed *feed, hr_error *err) {
    return hr_fail(err, HR_ERR_TYPE, "%s: the pipeline gives no samples to %s", feed->path,
                   feed->mode == HR_TRAINING ? "train on" : "evaluate");
}

hr_status hr_loop_rehearse(hr_loop *loop, hr_feed *feed, hr_error *err) {
    hr_batch batch;
    hr_iter_mute_bad_rows(feed->iter, true); /* the first epoch meets them again */
    hr_status status = hr_feed_next(feed, &batch, err);
    hr_iter_mute_bad_rows(feed->iter, false);
    HR_TRY(status);
    if (!feed->row) return fail_empty(feed, err);
    status = hr_model_prepare(&loop->model, feed->mode, &batch, err);
    if (status == HR_ERR_TYPE) hr_error_prefix(err, "%s on %s", loop->model.recipe->path, feed->path);
    if (status == HR_ERR_INVALID) hr_error_prefix(err, "%s", loop->model.recipe->path);
    return status;
}

static float learning_rate(const hr_recipe *recipe, uint64_t step, uint64_t steps) {
    const hr_schedule *schedule = (const hr_schedule *)recipe->schedule.descriptor;
    return (float)(recipe->keys.learning_rate * schedule->share(recipe->schedule.params, step, steps));
}

static hr_status step(hr_loop *loop, hr_mode mode, const hr_batch *batch, hr_tally *tally, hr_error *err) {
    HR_TRY(hr_model_step(&loop->model, mode, batch, tally, err));
    if (isfinite(tally->loss)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the loss is not finite; %s",
                   mode == HR_TRAINING ? "lower \"learning_rate\", or look for NaN in the data"
                                       : "look for NaN in the data or the weights");
}

/* One pass over `feed`. `epoch` counts from 0, and places the steps of training in the schedule. */
static hr_status sweep(hr_loop *loop, hr_feed *feed, uint64_t epoch, const char *task, hr_tally *tally,
                       hr_error *err) {
    const hr_recipe *recipe = loop->model.recipe;
    uint64_t batches = hr_iter_length(feed->iter), samples = hr_iter_samples(feed->iter);
    for (uint64_t index = 0;; index++) {
        hr_batch batch;
        HR_TRY(hr_feed_next(feed, &batch, err));
        if (!feed->row) break;
        HR_TRY(hr_progress(loop->observer, task, tally->samples, samples, err));
        /* After a filter, an epoch may have more batches than the one that was counted. */
        uint64_t steps_before = epoch * batches + HR_MIN(index, batches - 1);
        if (feed->mode == HR_TRAINING)
            loop->model.learning_rate = learning_rate(recipe, steps_before, recipe->keys.epochs * batches);
        hr_status status = step(loop, feed->mode, &batch, tally, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "%s: %s, batch %" PRIu64, feed->path, task, index);
        return status;
    }
    if (tally->samples == 0) return fail_empty(feed, err);
    return hr_progress(loop->observer, task, samples, samples, err);
}

/* The loss comes before its step's update, so it says nothing of the last one. */
static hr_status check_finite(const hr_safetensors *weights, const char *task, hr_error *err) {
    for (size_t w = 0; w < weights->tensor_count; w++) {
        const hr_named_tensor *weight = &weights->tensors[w];
        const float *values = weight->tensor.data;
        for (size_t i = 0, count = hr_shape_count(&weight->tensor.shape); i < count; i++)
            if (!isfinite(values[i]))
                return hr_fail(err, HR_ERR_TYPE, "%s: \"%s\" is no longer finite; lower \"learning_rate\"",
                               task, weight->name);
    }
    return HR_OK;
}

static hr_status train_epoch(hr_loop *loop, hr_epoch_report *report, hr_error *err) {
    char task[64];
    snprintf(task, sizeof task, "epoch %" PRIu64 "/%" PRIu64, report->epoch, report->epochs);
    hr_tally tally = {0};
    double start = hr_seconds();
    HR_TRY(sweep(loop, &loop->training, report->epoch - 1, task, &tally, err));
    report->samples_per_second = (double)tally.samples / (hr_seconds() - start);
    report->loss = tally.loss / (double)tally.samples;
    hr_safetensors weights = hr_variables_weights(&loop->model.variables);
    HR_TRY(check_finite(&weights, task, err));
    return hr_run_folder_save(loop->folder, weights, report->epoch, err);
}

static hr_status evaluate(hr_loop *loop, hr_epoch_report *report, hr_error *err) {
    hr_feed *feed = &loop->held_out;
    hr_tally tally = {0};
    hr_iter_set_epochs(feed->iter, 0, 1);
    HR_TRY(sweep(loop, feed, 0, "evaluation", &tally, err));
    report->eval_loss = tally.loss / (double)tally.samples;
    report->accuracy = (double)tally.correct / (double)tally.samples;
    uint64_t expected = hr_iter_samples(feed->iter);
    if (tally.samples < expected && report->epoch <= 1)
        hr_notice(loop->observer, "%s: only %" PRIu64 " of the %" PRIu64 " held-out samples are evaluated",
                  feed->path, tally.samples, expected);
    return HR_OK;
}

/* Epoch 0 only evaluates. */
static hr_status run_epoch(hr_loop *loop, uint64_t epoch, uint64_t epochs, hr_error *err) {
    hr_epoch_report report = {epoch, epochs, NAN, NAN, NAN, NAN};
    if (epoch > 0) HR_TRY(train_epoch(loop, &report, err));
    if (loop->held_out.iter) HR_TRY(evaluate(loop, &report, err));
    if (loop->report) loop->report(loop->report_context, &report);
    return HR_OK;
}

hr_status hr_loop_run(hr_loop *loop, hr_error *err) {
    uint64_t epochs = loop->model.recipe->keys.epochs;
    if (epochs == 0) return run_epoch(loop, 0, 0, err);
    hr_iter_set_epochs(loop->training.iter, 0, epochs);
    for (uint64_t epoch = 1; epoch <= epochs; epoch++) HR_TRY(run_epoch(loop, epoch, epochs, err));
    return HR_OK;
}
