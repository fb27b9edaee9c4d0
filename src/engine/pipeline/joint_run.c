#include "engine/pipeline/joint_run.h"

#include "core/path.h"
#include "core/staged_file.h"
#include "core/url.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool hr_iter_can_be_divided(const hr_iter *iter) {
    for (size_t i = 0; i < iter->plan->node_count; i++) {
        const hr_source *source = iter->plan->nodes[i]->source;
        if (source && source->rows == HR_UNKNOWN) return false;
    }
    return true;
}

hr_status hr_team_check_same_job(hr_team *team, hr_iter *iter, hr_digest others, hr_error *err) {
    char *state;
    HR_TRY(hr_iter_state(iter, &state, err));
    hr_digest_add_text(&others, state);
    free(state);
    hr_digest leaders = others;
    HR_TRY(hr_team_follow_leader(team, &leaders, sizeof leaders, err));
    if (leaders.low == others.low && leaders.high == others.high) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "its pipeline, data, output or options are not those of rank 0");
}

static hr_status look_for_mark(hr_team *team, const char *path, const hr_staged_file *mark, hr_arena *arena,
                               hr_error *err) {
    char name[NAME_MAX + 1] = "";
    if (mark) snprintf(name, sizeof name, "%s", hr_path_name(hr_staged_hidden_path(mark)));
    HR_TRY(hr_team_follow_leader(team, name, sizeof name, err));
    const char *folder = hr_path_folder(arena, path);
    const char *mark_path = folder ? hr_path_join(arena, folder, name) : NULL;
    if (!mark_path) return hr_fail_memory(err);
    if (hr_path_kind_of(mark_path) == HR_PATH_MISSING)
        return hr_fail(err, HR_ERR_IO, "%s: this is not the folder that rank 0 sees; the ranks must share it",
                       folder);
    return hr_team_meet(team, HR_OK, err);
}

hr_status hr_team_check_same_folder(hr_team *team, const char *path, hr_error *err) {
    if (hr_is_url(path)) return HR_OK;
    hr_staged_file *mark = NULL;
    if (hr_team_leads(team)) HR_TRY(hr_staged_create(path, &mark, err));
    hr_arena arena = {0};
    hr_status status = look_for_mark(team, path, mark, &arena, err);
    hr_arena_free(&arena);
    hr_staged_free(mark);
    return status;
}

static hr_status hand_over_bad_rows(hr_team *team, hr_buffer *kept, const uint64_t *sizes,
                                    const hr_row_plan *plan, hr_error *err) {
    bool leads = hr_team_leads(team);
    for (int rank = 1; rank < hr_group_size(); rank++) {
        if (sizes[rank] == 0) continue;
        if (leads) kept->size = 0;
        if (leads && !hr_buffer_extend(kept, sizes[rank])) return hr_fail_memory(err);
        HR_TRY(hr_team_meet(team, HR_OK, err));
        HR_TRY(hr_group_pass(kept->data, sizes[rank], rank, 0, err));
        if (leads) HR_TRY(hr_bad_rows_report_kept(kept, plan, err));
    }
    return HR_OK;
}

static hr_status report_bad_rows(hr_team *team, hr_buffer *kept, const hr_row_plan *plan, hr_error *err) {
    void *sizes;
    hr_status status = hr_team_gather(team, &(uint64_t){kept->size}, sizeof(uint64_t), &sizes, err);
    if (status == HR_OK) status = hand_over_bad_rows(team, kept, sizes, plan, err);
    free(sizes);
    return status;
}

/* Each rank has judged only its own. */
static hr_status check_bad_share(hr_team *team, hr_bad_tally own, const hr_row_plan *plan, hr_error *err) {
    uint64_t all[] = {own.bad, own.rows};
    HR_TRY(hr_team_reduce(team, all, HR_COUNTOF(all), HR_GROUP_SUM, err));
    if (all[0] == 0 || (double)all[0] / (double)all[1] <= plan->policy.max_bad_share) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "with %" PRIu64 " bad of %" PRIu64 " rows, \"max_bad_share\" (%g) is passed", all[0],
                   all[1], plan->policy.max_bad_share);
}

static hr_status fail_as_unsteady(hr_error *err) {
    return hr_fail(err, HR_ERR_INVALID,
                   "the pipeline gives other rows than when they were counted, so ranks cannot divide them");
}

static hr_status visit_run(hr_team *team, hr_iter *iter, hr_row_run run, const char *task, hr_visit_fn visit,
                           void *context, hr_error *err) {
    while (iter->position.taken < run.end) {
        HR_TRY(hr_team_poll(team, err));
        HR_TRY(hr_progress(hr_row_plan_observer(iter->plan), task, iter->position.taken - run.first,
                           run.end - run.first, err));
        hr_row *row;
        HR_TRY(hr_iter_next(iter, &row, err));
        if (iter->position.epoch > 0) return fail_as_unsteady(err);
        hr_status status = row ? visit(context, row, err) : HR_OK;
        hr_row_free(row);
        HR_TRY(status);
    }
    return HR_OK;
}

static hr_status end_epoch(hr_iter *iter, hr_error *err) {
    hr_row *row;
    iter->pause_at = HR_ENDLESS;
    HR_TRY(hr_iter_next(iter, &row, err));
    hr_status status = row ? fail_as_unsteady(err) : HR_OK;
    hr_row_free(row);
    return status;
}

hr_status hr_team_visit(hr_team *team, hr_iter *iter, hr_row_run run, const char *task, hr_visit_fn visit,
                        void *context, hr_error *err) {
    hr_buffer kept = {0};
    hr_iter_set_epochs(iter, 0, 1);
    hr_iter_seek(iter, 0, run.first);
    iter->pause_at = run.end;
    if (!run.is_last) hr_queue_pause_at(iter->queue, run.end);
    iter->kept_bad_rows = hr_team_leads(team) ? NULL : &kept;

    /* As for one process, a cluster of bad rows is weighed against all the rows before it. */
    uint64_t rows_before = iter->tally.rows = run.first * iter->plan->largest_item;
    hr_status status = visit_run(team, iter, run, task, visit, context, err);
    hr_bad_tally own = {.rows = iter->tally.rows - rows_before, .bad = iter->tally.bad};
    if (status == HR_OK && run.is_last) status = end_epoch(iter, err);
    if (status == HR_OK) status = visit(context, NULL, err);
    if (status == HR_OK) status = report_bad_rows(team, &kept, iter->plan, err);
    if (status == HR_OK) status = check_bad_share(team, own, iter->plan, err);
    iter->kept_bad_rows = NULL;
    hr_buffer_free(&kept);
    return status;
}
