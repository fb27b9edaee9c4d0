/* Saving the whole of a run, and going on from that. */
#include "core/cpu.h"
#include "train/loop.h"
#include "train/ranks/batches.h"

#include <stdio.h>
#include <stdlib.h>

/* Starts as {0}. */
typedef struct {
    hr_buffer list; /* of hr_named_tensor */
    hr_arena names;
} gathering;

static void gather(gathering *all, const char *prefix, hr_safetensors tensors) {
    for (size_t i = 0; i < tensors.tensor_count; i++) {
        hr_named_tensor entry = tensors.tensors[i];
        entry.name = hr_arena_printf(&all->names, "%s%s", prefix, entry.name);
        all->list.failed |= !entry.name;
        hr_buffer_append(&all->list, &entry, sizeof entry);
    }
}

/* Every number that the run has to remember, where it lies. */
static hr_status gather_run(hr_loop *loop, gathering *all, hr_safetensors *out, hr_error *err) {
#define FIELD(name, type)                                                                                    \
    {                                                                                                        \
#name, {                                                                                             \
            .dtype = (type), .data = &loop->progress.name                                                    \
        }                                                                                                    \
    }
    const hr_named_tensor progress[] = {
        FIELD(epochs, HR_U64),        FIELD(steps, HR_U64),          FIELD(first_epoch, HR_U64),
        FIELD(epoch, HR_U64),         FIELD(step, HR_U64),           FIELD(batch, HR_U64),
        FIELD(samples, HR_U64),       FIELD(epoch_sum.loss, HR_F64), FIELD(epoch_sum.terms, HR_F64),
        FIELD(step_sum.loss, HR_F64), FIELD(step_sum.terms, HR_F64), FIELD(awaits_report, HR_U8),
        FIELD(best_epoch, HR_U64),    FIELD(best_value, HR_F64),
    };
    gather(all, "", hr_variables_weights(loop->model.parts.variables));
    gather(all, "optimizer/", hr_optimizer_states(loop->model.parts.optimizer));
    gather(all, "progress/", (hr_safetensors){.tensors = progress, .tensor_count = HR_COUNTOF(progress)});
    gather(all, "best/", loop->best);
    *out = (hr_safetensors){.tensors = (const hr_named_tensor *)all->list.data,
                            .tensor_count = all->list.size / sizeof(hr_named_tensor)};
    return all->list.failed ? hr_fail_memory(err) : HR_OK;
}

static void release(gathering *all) {
    hr_buffer_free(&all->list);
    hr_arena_free(&all->names);
}

static hr_status write_run(hr_loop *loop, hr_error *err) {
    gathering all = {0};
    hr_safetensors contents;
    char *position = NULL, *held_out = NULL;
    hr_status status = gather_run(loop, &all, &contents, err);
    const char *roles = hr_optimizer_roles(loop->model.parts.optimizer, &all.names);
    if (status == HR_OK && !roles) status = hr_fail_memory(err);
    if (status == HR_OK)
        status = hr_placement_gather(&loop->model.placement, roles, &contents, &all.names, err);
    if (status == HR_OK) status = hr_feed_common_state(&loop->training, &position, err);
    /* Only early stopping lets the held-out data bear on the result. */
    if (status == HR_OK && loop->best.tensors) status = hr_iter_state(loop->held_out.iter, &held_out, err);
    const hr_metadata_entry metadata[] = {{"position", position}, {"held_out", held_out}};
    contents.metadata = metadata;
    contents.metadata_count = held_out ? 2 : 1;
    if (status == HR_OK)
        status = hr_run_folder_save(loop->folder, HR_LATEST_FILE, contents, loop->progress.epoch, err);
    hr_free(position);
    hr_free(held_out);
    release(&all);
    return status;
}

hr_status hr_loop_save(hr_loop *loop, hr_error *err) {
    if (!loop->has_news) return HR_OK;
    double start = hr_seconds();
    /* The loss comes before its step's update, so it says nothing of the last one. */
    hr_status status = hr_check_finite(hr_variables_weights(loop->model.parts.variables), err);
    if (status != HR_OK) hr_error_prefix(err, "after step %" PRIu64, loop->progress.step);
    status = hr_group_agree(status, err);
    if (status == HR_OK && loop->folder) status = write_run(loop, err);
    loop->has_news = false;
    loop->saved_at = hr_seconds();
    loop->saving_seconds += loop->saved_at - start;
    return status;
}

static void append_value(const json_t *value, hr_error *err) {
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) : NULL;
    hr_error_append(err, "%.200s", text ? text : "absent");
    free(text);
}

static hr_status compare(const char *place, json_t *saved, json_t *now, hr_error *err);

static hr_status compare_members(const char *place, json_t *keys, json_t *saved, json_t *now, hr_error *err) {
    for (void *entry = json_object_iter(keys); entry; entry = json_object_iter_next(keys, entry)) {
        const char *key = json_object_iter_key(entry);
        char inner[256];
        snprintf(inner, sizeof inner, "%s%s%s", place, *place ? "." : "", key);
        HR_TRY(compare(inner, json_object_get(saved, key), json_object_get(now, key), err));
    }
    return HR_OK;
}

/* Fails with the first difference. */
static hr_status compare(const char *place, json_t *saved, json_t *now, hr_error *err) {
    if (json_is_object(saved) && json_is_object(now)) {
        HR_TRY(compare_members(place, saved, saved, now, err));
        return compare_members(place, now, saved, now, err);
    }
    if (json_is_array(saved) && json_is_array(now)) {
        for (size_t i = 0; i < HR_MAX(json_array_size(saved), json_array_size(now)); i++) {
            char inner[256];
            snprintf(inner, sizeof inner, "%s[%zu]", place, i);
            HR_TRY(compare(inner, json_array_get(saved, i), json_array_get(now, i), err));
        }
        return HR_OK;
    }
    if (json_is_null(saved)) saved = NULL;
    if (json_is_null(now)) now = NULL;
    if (saved == now || json_equal(saved, now)) return HR_OK;
    if (json_is_number(saved) && json_is_number(now) && json_number_value(saved) == json_number_value(now))
        return HR_OK;
    hr_error_set(err, "the recipe differs: %s was ", place);
    append_value(saved, err);
    hr_error_append(err, ", and is now ");
    append_value(now, err);
    return HR_ERR_INVALID;
}

static hr_status restore_position(hr_feed *feed, const char *state, hr_error *err) {
    hr_status status = hr_iter_restore(feed->iter, state, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", feed->name);
    return status;
}

static hr_status check_same_run(hr_loop *loop, const hr_checkpoint *checkpoint, hr_error *err) {
    if (!hr_safetensors_metadata(&checkpoint->contents, "position"))
        return hr_fail(err, HR_ERR_INVALID, "it holds only weights; start a new run \"from\" them");
    json_t *saved;
    HR_TRY(hr_checkpoint_recipe(checkpoint, &saved, err));
    hr_status status = compare("", saved, loop->model.recipe->json, err);
    json_decref(saved);
    HR_TRY(status);
    const char *held_out = hr_safetensors_metadata(&checkpoint->contents, "held_out");
    if (loop->best.tensors) HR_TRY(restore_position(&loop->held_out, held_out, err));
    return restore_position(&loop->training, hr_safetensors_metadata(&checkpoint->contents, "position"), err);
}

static hr_status restore(hr_loop *loop, const hr_checkpoint *checkpoint, hr_error *err) {
    hr_status status = check_same_run(loop, checkpoint, err);
    if (status != HR_OK) hr_error_prefix(err, "%s: cannot resume", checkpoint->path);
    HR_TRY(status);
    hr_safetensors weights = hr_variables_weights(loop->model.parts.variables), contents;
    HR_TRY(hr_checkpoint_fill_weights(checkpoint, weights, loop->model.recipe->path, err));
    gathering all = {0};
    status = gather_run(loop, &all, &contents, err);
    if (status == HR_OK) status = hr_checkpoint_fill(checkpoint, contents, err);
    release(&all);
    HR_TRY(status);

    hr_progress_record *progress = &loop->progress;
    hr_optimizer *optimizer = loop->model.parts.optimizer;
    if (progress->steps == 0 || progress->epoch > progress->epochs)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: its progress is damaged", checkpoint->path);
    if (!optimizer->options.steps) optimizer->planned_steps = (int64_t)progress->steps;
    hr_iter_set_epochs(loop->training.iter, progress->first_epoch, progress->epochs);
    return restore_position(&loop->training, hr_safetensors_metadata(&checkpoint->contents, "position"), err);
}

hr_status hr_loop_resume(hr_loop *loop, const char *path, hr_error *err) {
    hr_arena arena = {0};
    hr_checkpoint checkpoint;
    hr_status status = hr_checkpoint_read(path, &arena, &checkpoint, err);
    if (status == HR_OK) status = hr_placement_cut(&loop->model.placement, &checkpoint, &arena, err);
    if (status == HR_OK) status = restore(loop, &checkpoint, err);
    hr_arena_free(&arena);
    status = hr_group_agree(status, err);
    if (status == HR_OK)
        hr_notice(loop->model.observer, "resuming after step %" PRIu64 " of %" PRIu64, loop->progress.step,
                  loop->progress.steps);
    return status;
}
