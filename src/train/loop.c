#include "train/loop.h"

#include "core/cpu.h"
#include "core/random.h"
#include "engine/pipeline/muting.h"
#include "train/ranks/run.h"

#include <stdio.h>

enum { STEP_STREAM = HR_STREAM_SPLIT - 1 }; /* the last of those for weights */

static hr_status rehearse(hr_loop *loop, hr_feed *feed, hr_error *err) {
    hr_iter_mute_bad_rows(feed->iter, true); /* the first epoch meets them again */
    hr_status status = hr_feed_next(feed, err);
    hr_iter_mute_bad_rows(feed->iter, false);
    HR_TRY(status);
    if (!feed->row) return hr_feed_fail_empty(feed, err);
    status = hr_model_prepare(&loop->model, &feed->batch, err);
    if (status == HR_ERR_TYPE) hr_error_prefix(err, "%s on %s", loop->model.recipe->path, feed->name);
    if (status == HR_ERR_INVALID) hr_error_prefix(err, "%s", loop->model.recipe->path);
    return status;
}

/* An epoch ends with a step, even if that has fewer batches than the others. */
static void plan_run(hr_loop *loop) {
    const hr_recipe *recipe = loop->model.recipe;
    hr_optimizer *optimizer = loop->model.parts.optimizer;
    hr_progress_record *progress = &loop->progress;
    uint64_t batches = hr_iter_length(loop->training.iter), limit = (uint64_t)recipe->keys.steps;
    uint64_t an_epoch = batches == HR_ENDLESS
                            ? limit
                            : HR_CEIL_DIV(HR_MAX(batches, 1), (uint64_t)optimizer->options.accumulate);
    progress->epochs = limit ? HR_CEIL_DIV(limit, an_epoch) : UINT64_MAX;
    if (recipe->keys.epochs >= 0) progress->epochs = HR_MIN(progress->epochs, (uint64_t)recipe->keys.epochs);
    progress->steps = HR_MIN(progress->epochs * an_epoch, limit ? limit : UINT64_MAX);
    progress->first_epoch = hr_iter_epoch(loop->training.iter);
    hr_optimizer_begin_run(optimizer, progress->steps, recipe->precision);
    hr_iter_set_epochs(loop->training.iter, progress->first_epoch, progress->epochs);
}

hr_status hr_loop_rehearse(hr_loop *loop, hr_error *err) {
    if (loop->held_out.iter) hr_iter_set_epochs(loop->held_out.iter, 0, 1);
    if (!loop->training.iter) return rehearse(loop, &loop->held_out, err);
    plan_run(loop);
    HR_TRY(rehearse(loop, &loop->training, err));
    hr_iter_seek(loop->training.iter, loop->progress.first_epoch, 0);
    if (loop->held_out.iter) HR_TRY(rehearse(loop, &loop->held_out, err));
    return loop->model.recipe->early_stopping.metric ? hr_loop_make_room_for_best(loop, err) : HR_OK;
}

static double mean_of(hr_loss_sum sum) {
    return sum.terms > 0 ? sum.loss / sum.terms : NAN;
}

static void add_to(hr_loss_sum *total, hr_loss_sum part) {
    total->loss += part.loss;
    total->terms += part.terms;
}

static void finish_step(hr_loop *loop) {
    hr_progress_record *progress = &loop->progress;
    const hr_optimizer *optimizer = loop->model.parts.optimizer;
    progress->step++;
    hr_step_report report = {
        .epoch = progress->epoch + 1,
        .step = progress->step,
        .steps = progress->steps,
        .loss = mean_of(progress->step_sum),
        .learning_rate = optimizer->learning_rate,
        .gradient_norm = optimizer->gradient_norm,
        .loss_scale = optimizer->scaling == HR_SCALING_NONE ? 1 : optimizer->loss_scale,
    };
    progress->step_sum = (hr_loss_sum){0};
    hr_record_step(loop->recorder, &report);
    if (loop->callbacks.on_step)
        loop->is_stopping = !loop->callbacks.on_step(loop->callbacks.context, &report);
}

static hr_status train_on_batch(hr_loop *loop, hr_error *err) {
    hr_progress_record *progress = &loop->progress;
    hr_model *model = &loop->model;
    hr_rng draws = hr_rng_derive((uint64_t)model->recipe->keys.seed, progress->first_epoch + progress->epoch,
                                 STEP_STREAM, progress->batch);
    model->key = (int64_t)(hr_rng_next(&draws) >> 1);
    hr_loss_sum sum;
    hr_record_received(loop->recorder);
    HR_TRY(hr_model_step(model, &loop->training.batch, &sum, NULL, err));
    hr_record_computed(loop->recorder);
    add_to(&progress->epoch_sum, sum);
    add_to(&progress->step_sum, sum);
    progress->batch++;
    progress->samples += loop->training.batch.samples;
    loop->has_news = true;
    if (model->parts.optimizer->pending_batches == 0) finish_step(loop);
    return HR_OK;
}

static hr_status save(hr_loop *loop, hr_error *err) {
    hr_record_saving(loop->recorder);
    HR_TRY(hr_device_bring_home(loop->model.parts.device, err));
    HR_TRY(hr_loop_save(loop, err));
    hr_record_saved(loop->recorder);
    return HR_OK;
}

static bool is_save_due(const hr_loop *loop) {
    bool has_stepped = loop->model.parts.optimizer->pending_batches == 0;
    if (has_stepped && loop->save_every && loop->progress.step % loop->save_every == 0) return true;
    return loop->is_stopping || hr_seconds() - loop->saved_at >= loop->save_seconds;
}

static bool is_at_limit(const hr_loop *loop) {
    uint64_t limit = (uint64_t)loop->model.recipe->keys.steps;
    return limit && loop->progress.step >= limit;
}

/* What is left of the epoch. Between two batches the run is whole, so that is where it can be cancelled. */
static hr_status sweep(hr_loop *loop, const char *task, hr_error *err) {
    hr_progress_record *progress = &loop->progress;
    hr_feed *feed = &loop->training;
    uint64_t samples = hr_iter_samples(feed->iter);
    bool counts_steps = samples >= HR_UNKNOWN || loop->model.recipe->keys.row_is_batch;
    while (!loop->is_stopping && !is_at_limit(loop)) {
        hr_status status =
            hr_progress(loop->model.observer, task, counts_steps ? progress->step : progress->samples,
                        counts_steps ? progress->steps : samples, err);
        if (status == HR_OK) hr_record_asking(loop->recorder);
        status = hr_feed_next_unless(feed, status, err);
        if (status == HR_ERR_CANCELLED) HR_TRY(save(loop, err));
        HR_TRY(status);
        if (!feed->row) break;
        status = train_on_batch(loop, err);
        if (status != HR_OK)
            hr_error_prefix(err, "%s: %s, batch %" PRIu64, feed->name, task, progress->batch);
        HR_TRY(status);
        bool saves = is_save_due(loop);
        HR_TRY(hr_loop_agree(loop, &saves, err));
        if (saves) HR_TRY(save(loop, err));
    }
    return HR_OK;
}

/* Epochs may be shorter than planned, as when whole batches are skipped. Then "steps" takes more of them. */
static void add_epoch_if_short(hr_loop *loop) {
    hr_progress_record *progress = &loop->progress;
    int64_t most_epochs = loop->model.recipe->keys.epochs;
    bool may_go_on = most_epochs < 0 || progress->epoch < (uint64_t)most_epochs;
    if (progress->epoch < progress->epochs || is_at_limit(loop) || !may_go_on) return;
    progress->epochs++;
    hr_iter_set_epochs(loop->training.iter, progress->first_epoch + progress->epoch, 1);
}

static hr_status train_epoch(hr_loop *loop, double *samples_per_second, hr_error *err) {
    hr_progress_record *progress = &loop->progress;
    char task[64];
    snprintf(task, sizeof task, "epoch %" PRIu64 "/%" PRIu64, progress->epoch + 1, progress->epochs);
    uint64_t samples_before = progress->samples;
    double start = hr_seconds() - loop->saving_seconds;
    HR_TRY(sweep(loop, task, err));
    if (loop->is_stopping) return HR_OK;
    if (progress->epoch_sum.terms == 0) return hr_feed_fail_empty(&loop->training, err);
    if (loop->model.parts.optimizer->pending_batches > 0) {
        HR_TRY(hr_model_flush(&loop->model, err));
        finish_step(loop);
        HR_TRY(hr_loop_agree(loop, NULL, err));
    }
    if (progress->samples > samples_before)
        *samples_per_second =
            (double)(progress->samples - samples_before) / (hr_seconds() - loop->saving_seconds - start);
    progress->epoch++;
    add_epoch_if_short(loop);
    progress->awaits_report = loop->has_news = true;
    return save(loop, err);
}

static hr_status report_epoch(hr_loop *loop, double samples_per_second, hr_error *err) {
    hr_progress_record *progress = &loop->progress;
    const hr_recipe *recipe = loop->model.recipe;
    double metrics[HR_MOST_METRICS];
    hr_epoch_report report = {
        progress->epoch,        progress->epochs, mean_of(progress->epoch_sum), samples_per_second, NAN, NAN,
        .steps = progress->step};
    if (loop->training.iter) report.skipped_steps = (uint64_t)loop->model.parts.optimizer->skipped_steps;
    if (loop->held_out.iter) HR_TRY(hr_loop_evaluate(loop, &report, metrics, err));
    HR_TRY(hr_device_bring_home(loop->model.parts.device, err)); /* the callback may change weights */
    if (loop->best.tensors) HR_TRY(hr_loop_keep_if_best(loop, &report, err));
    report.best_epoch = progress->best_epoch;
    hr_record_epoch(loop->recorder, &report);
    if (loop->callbacks.on_epoch)
        loop->is_stopping = !loop->callbacks.on_epoch(loop->callbacks.context, &report);
    if (loop->best.tensors &&
        progress->epoch - progress->best_epoch >= (uint64_t)recipe->early_stopping.patience) {
        hr_notice(loop->model.observer, "stopping early: %s was best after epoch %" PRIu64,
                  recipe->early_stopping.metric, progress->best_epoch);
        progress->epochs = progress->epoch;
    }
    progress->awaits_report = false;
    progress->batch = progress->samples = 0;
    progress->epoch_sum = (hr_loss_sum){0};
    return hr_loop_agree(loop, NULL, err);
}

/* An epoch is saved before it is evaluated, so a run that resumes there evaluates and reports it again. */
hr_status hr_loop_run(hr_loop *loop, hr_error *err) {
    if (!loop->training.iter) return report_epoch(loop, NAN, err);
    loop->saved_at = hr_seconds();
    do {
        double samples_per_second = NAN;
        if (!loop->progress.awaits_report) HR_TRY(train_epoch(loop, &samples_per_second, err));
        if (!loop->is_stopping) HR_TRY(report_epoch(loop, samples_per_second, err));
        if (loop->is_stopping) return HR_OK;
    } while (loop->progress.epoch < loop->progress.epochs && !is_at_limit(loop));
    hr_loop_return_to_best(loop);
    return HR_OK;
}
