#include "engine/pipeline/checkpoints.h"

#include "core/coarse_clock.h"
#include "core/failure_watch.h"
#include "dataset/fingerprint.h"

#include <stdlib.h>

const char *const hr_resume_names[] = {"auto", "always", "never", NULL};

static const hr_observer *observer_of(const hr_checkpoints *checkpoints) {
    return hr_row_plan_observer(checkpoints->iter->plan);
}

static bool calls_users_code(const hr_row_plan *plan) {
    for (size_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i]->source && plan->nodes[i]->source->is_callback) return true;
    for (size_t i = 0; i < plan->value_count; i++) {
        const hr_value_kind *kind = plan->values[i]->kind;
        bool is_function =
            kind == &hr_value_called || kind == &hr_value_approved || kind == &hr_value_per_batch;
        if (is_function && !((const hr_function *)plan->values[i]->detail)->is_built_in) return true;
    }
    return false;
}

const char *hr_checkpoint_obstacle(const hr_iter *iter, hr_resume_mode mode) {
    if (mode == HR_RESUME_NEVER) return "\"resume\" is \"never\"";
    if (mode == HR_RESUME_ALWAYS || !calls_users_code(iter->plan)) return NULL;
    return "nothing tells whether your functions have changed, and \"resume\" is not \"always\"";
}

static void schedule_next(hr_checkpoints *checkpoints) {
    checkpoints->next_time = hr_coarse_nanoseconds() + checkpoints->seconds * HR_NANOSECONDS_A_SECOND;
}

bool hr_checkpoint_is_due(const hr_checkpoints *checkpoints) {
    return checkpoints->are_kept && hr_coarse_nanoseconds() >= checkpoints->next_time;
}

/* This may look at every file, so a short conversion never does it. */
static hr_status stamp_input(hr_checkpoints *checkpoints, hr_error *err) {
    const hr_row_plan *plan = checkpoints->iter->plan;
    for (size_t i = 0; !checkpoints->knows_input && i < plan->node_count; i++) {
        if (!plan->nodes[i]->source) continue;
        hr_digest stamp;
        HR_TRY(hr_source_stamp(plan->nodes[i]->source, &stamp, err));
        hr_digest_add(&checkpoints->input, &stamp, sizeof stamp);
    }
    checkpoints->knows_input = true;
    return HR_OK;
}

/* What a saved state leaves out, such as how a source is read. */
static hr_digest digest_of_values(const hr_row_plan *plan) {
    hr_digest digest = {0};
    for (size_t i = 0; i < plan->value_count; i++)
        hr_digest_add(&digest, &plan->values[i]->definition, sizeof(hr_digest));
    return digest;
}

static hr_status match_conversion(const hr_checkpoints *checkpoints, hr_error *err) {
    hr_journal *journal = checkpoints->journal;
    const hr_row_plan *plan = checkpoints->iter->plan;
    hr_digest version = {0};
    hr_digest_add_text(&version, hr_version());
    HR_TRY(hr_journal_match(journal, version, "it is of another version of Headrace", err));
    HR_TRY(hr_journal_match(journal, checkpoints->options, "the options have changed", err));
    HR_TRY(hr_journal_match(journal, checkpoints->input, "the input has changed", err));
    HR_TRY(hr_journal_match(journal, digest_of_values(plan), "the pipeline has changed", err));

    /* Under "fail" no row so far was bad, so a run that one ended can go on with "skip". */
    int64_t on_error = plan->policy.on_error;
    HR_TRY(HR_JOURNAL_VALUE(journal, on_error, err));
    if (on_error == HR_ON_ERROR_FAIL || on_error == plan->policy.on_error) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "\"on_error\" has changed");
}

static hr_status save_position(hr_iter *iter, hr_journal *journal, hr_error *err) {
    char *state;
    HR_TRY(hr_iter_state(iter, &state, err));
    hr_status status = hr_journal_bytes(journal, state, strlen(state), err);
    free(state);
    return status;
}

static hr_status load_position(hr_iter *iter, hr_journal *journal, hr_error *err) {
    hr_buffer state = {0};
    hr_status status = hr_journal_buffer(journal, &state, err);
    hr_buffer_append(&state, "", 1);
    if (status == HR_OK && state.failed) status = hr_fail_memory(err);
    if (status == HR_OK) status = hr_iter_restore(iter, (const char *)state.data, err);
    hr_buffer_free(&state);
    return status == HR_ERR_INVALID || status == HR_ERR_UNSUPPORTED ? HR_ERR_CORRUPT : status;
}

static hr_status pass_all(hr_checkpoints *checkpoints, hr_error *err) {
    hr_journal *journal = checkpoints->journal;
    HR_TRY(match_conversion(checkpoints, err));
    HR_TRY((hr_journal_is_loading(journal) ? load_position : save_position)(checkpoints->iter, journal, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, checkpoints->iter->tally, err));
    HR_TRY(checkpoints->checkpoint(checkpoints->context, journal, err));
    return hr_journal_end(journal, err);
}

hr_status hr_checkpoint_save(hr_checkpoints *checkpoints, hr_error *err) {
    hr_error cause;
    if (stamp_input(checkpoints, &cause) != HR_OK) { /* the open files may still be read to their end */
        hr_notice(observer_of(checkpoints), "%s: no checkpoints can be kept: %s", checkpoints->path,
                  cause.message);
        checkpoints->are_kept = false;
        return HR_OK;
    }
    hr_journal_begin_saving(checkpoints->journal);
    HR_TRY(pass_all(checkpoints, err));
    schedule_next(checkpoints);
    return HR_OK;
}

/* HR_ERR_CORRUPT says that the checkpoint is of no use. Any other failure may pass, and leaves it be. */
static hr_status load(hr_checkpoints *checkpoints, const char *obstacle, hr_error *err) {
    if (obstacle) return hr_fail(err, HR_ERR_CORRUPT, "%s", obstacle);
    HR_TRY(hr_journal_begin_loading(checkpoints->journal, err));
    HR_TRY(stamp_input(checkpoints, err));
    return pass_all(checkpoints, err);
}

hr_status hr_checkpoints_start(hr_checkpoints *checkpoints, const char *obstacle, bool *continues,
                               hr_error *err) {
    *continues = false;
    HR_TRY(hr_journal_open(checkpoints->path, &checkpoints->journal, err));
    checkpoints->are_kept = !obstacle;
    if (hr_journal_has_checkpoint(checkpoints->journal)) {
        hr_error cause;
        hr_failure_watch watch;
        hr_begin_watch(&watch);
        hr_status status = hr_end_watch(&watch, load(checkpoints, obstacle, &cause), &cause);
        if (status != HR_OK && status != HR_ERR_CORRUPT) return hr_fail(err, status, "%s", cause.message);
        *continues = status == HR_OK;
        if (!*continues) {
            hr_notice(observer_of(checkpoints), "%s: starting afresh, without the checkpoint: %s",
                      checkpoints->path, cause.message);
            hr_iter_seek(checkpoints->iter, 0, 0);
        }
    }
    schedule_next(checkpoints);
    return *continues ? HR_OK : hr_journal_discard(checkpoints->journal, err);
}

void hr_checkpoints_end(hr_checkpoints *checkpoints, bool has_failed) {
    hr_journal *journal = checkpoints->journal;
    if (has_failed && journal && hr_journal_has_checkpoint(journal))
        hr_notice(observer_of(checkpoints),
                  "%s: the same conversion will continue from its last checkpoint; to give it up, remove %s*",
                  checkpoints->path, hr_journal_path(journal));
    hr_journal_free(journal);
    checkpoints->journal = NULL;
}
