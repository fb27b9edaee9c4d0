/* Evaluating on held-out data, and keeping the weights that do best there. */
#include "train/loop.h"

static hr_status score_all(hr_loop *loop, hr_loss_sum *total, hr_scores *scores, hr_error *err) {
    hr_feed *feed = &loop->held_out;
    bool counts_rows = loop->model.recipe->keys.row_is_batch && !hr_iter_batched(feed->iter);
    uint64_t samples = 0, expected = hr_iter_samples(feed->iter);
    hr_iter_set_epochs(feed->iter, 0, 1);
    loop->model.key = 0;
    for (uint64_t index = 0;; index++) {
        HR_TRY(hr_feed_next_unless(
            feed, hr_progress(loop->model.observer, "evaluation", samples, expected, err), err));
        if (!feed->row) break;
        hr_loss_sum sum;
        hr_status status = hr_model_step(&loop->model, &feed->batch, &sum, scores, err);
        if (status != HR_OK) hr_error_prefix(err, "%s: evaluation, batch %" PRIu64, feed->name, index);
        HR_TRY(status);
        total->loss += sum.loss;
        total->terms += sum.terms;
        samples += counts_rows ? 1 : feed->batch.samples;
    }
    if (total->terms == 0) return hr_feed_fail_empty(feed, err);
    HR_TRY(hr_scores_join_ranks(scores, loop->model.predicts, err));
    if (samples < expected && loop->progress.epoch <= 1)
        hr_notice(loop->model.observer,
                  "%s: only %" PRIu64 " of the %" PRIu64 " held-out samples are evaluated", feed->name,
                  samples, expected);
    return HR_OK;
}

hr_status hr_loop_evaluate(hr_loop *loop, hr_epoch_report *report, double *metrics, hr_error *err) {
    const hr_recipe *recipe = loop->model.recipe;
    hr_scores scores = {.metrics = recipe->metrics, .metric_count = recipe->keys.metrics.count};
    hr_loss_sum total = {0};
    hr_status status = score_all(loop, &total, &scores, err);
    if (status == HR_OK) {
        report->eval_loss = total.loss / total.terms;
        report->accuracy = hr_scores_accuracy(&scores);
        for (size_t i = 0; i < scores.metric_count; i++) metrics[i] = hr_scores_metric(&scores, i);
        report->metric_count = scores.metric_count;
        report->metric_names = recipe->keys.metrics.values;
        report->metrics = metrics;
    }
    hr_scores_free(&scores);
    return status;
}

hr_status hr_loop_make_room_for_best(hr_loop *loop, hr_error *err) {
    if (!loop->held_out.iter)
        return hr_fail(err, HR_ERR_INVALID, "%s: early stopping needs held-out data",
                       loop->model.recipe->path);
    hr_safetensors weights = hr_variables_weights(loop->model.parts.variables);
    hr_named_tensor *copies = hr_arena_array(&loop->arena, weights.tensor_count, sizeof *copies);
    if (!copies) return hr_fail_memory(err);
    for (size_t i = 0; i < weights.tensor_count; i++) {
        copies[i].name = weights.tensors[i].name;
        HR_TRY(hr_tensor_clone(&copies[i].tensor, &weights.tensors[i].tensor, &loop->arena, err));
    }
    loop->best = (hr_safetensors){.tensors = copies, .tensor_count = weights.tensor_count};
    return HR_OK;
}

static void copy_weights(const hr_named_tensor *to, const hr_named_tensor *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t size = hr_tensor_bytes(&to[i].tensor);
        if (size > 0) memcpy(to[i].tensor.data, from[i].tensor.data, size);
    }
}

/* The watched figure, with the sign that makes less better. */
static double badness(const hr_recipe *recipe, const hr_epoch_report *report) {
    const char *watched = recipe->early_stopping.metric;
    for (size_t i = 0; i < report->metric_count; i++)
        if (strcmp(watched, report->metric_names[i]) == 0)
            return hr_metric_rises(recipe->metrics[i]) ? -report->metrics[i] : report->metrics[i];
    return strcmp(watched, "accuracy") == 0 ? -report->accuracy : report->eval_loss;
}

hr_status hr_loop_keep_if_best(hr_loop *loop, const hr_epoch_report *report, hr_error *err) {
    hr_progress_record *progress = &loop->progress;
    const hr_recipe *recipe = loop->model.recipe;
    double value = badness(recipe, report);
    if (progress->best_epoch && value >= progress->best_value - recipe->early_stopping.min_delta)
        return HR_OK;
    progress->best_epoch = progress->epoch;
    progress->best_value = value;
    copy_weights(loop->best.tensors, hr_variables_weights(loop->model.parts.variables).tensors,
                 loop->best.tensor_count);
    if (!loop->folder) return HR_OK;
    hr_arena arena = {0};
    hr_safetensors whole = loop->best;
    hr_status status = hr_placement_gather(&loop->model.placement, "", &whole, &arena, err);
    if (status == HR_OK) status = hr_run_folder_save(loop->folder, HR_BEST_FILE, whole, progress->epoch, err);
    hr_arena_free(&arena);
    return status;
}

void hr_loop_return_to_best(hr_loop *loop) {
    copy_weights(hr_variables_weights(loop->model.parts.variables).tensors, loop->best.tensors,
                 loop->best.tensor_count);
}
