#include "mindrecord/publish.h"

#include "core/path.h"
#include "mindrecord/names.h"
#include "mindrecord/reader.h"

#include <errno.h>
#include <string.h>

static bool is_planned(const hr_set_plan *plan, const char *path) {
    for (size_t i = 0; i < plan->options.shards; i++)
        if (strcmp(plan->shard_paths[i], path) == 0) return true;
    return false;
}

/* The shards of an older set of this name that no new shard will replace. */
static hr_status find_stale_shards(const hr_set_plan *plan, hr_arena *arena, hr_path_list *out,
                                   hr_error *err) {
    hr_path_list numbered;
    HR_TRY(hr_find_numbered_shards(plan->path, arena, &numbered, err));
    *out = (hr_path_list){.paths = hr_arena_array(arena, numbered.count + 1, sizeof *out->paths)};
    if (!out->paths) return hr_fail_memory(err);
    if (plan->options.shards > 1 && hr_record_recognise(plan->path)) out->paths[out->count++] = plan->path;
    for (size_t i = 0; i < numbered.count; i++)
        if (!is_planned(plan, numbered.paths[i])) out->paths[out->count++] = numbered.paths[i];
    return HR_OK;
}

static hr_status check_name_is_usable(const char *path, bool force, hr_error *err) {
    hr_path_kind kind = hr_path_kind_of(path);
    if (kind == HR_PATH_MISSING) return errno == ENAMETOOLONG ? hr_fail_errno(err, "%s", path) : HR_OK;
    if (kind != HR_PATH_FILE)
        return hr_fail(err, HR_ERR_EXISTS, "%s: already exists, and is not a file", path);
    return force ? HR_OK : hr_fail(err, HR_ERR_EXISTS, "%s: already exists", path);
}

static hr_status survey(const hr_set_plan *plan, hr_arena *arena, hr_path_list *stale, hr_error *err) {
    bool force = plan->options.force;
    for (size_t i = 0; i < plan->options.shards; i++) {
        const char *index_path = hr_index_path(arena, plan->shard_paths[i]);
        if (!index_path) return hr_fail_memory(err);
        HR_TRY(check_name_is_usable(plan->shard_paths[i], force, err));
        HR_TRY(check_name_is_usable(index_path, force, err));
    }
    *stale = (hr_path_list){0};
    if (!plan->options.append_to) HR_TRY(find_stale_shards(plan, arena, stale, err));
    if (stale->count > 0 && !force) return hr_fail(err, HR_ERR_EXISTS, "%s: already exists", stale->paths[0]);
    return HR_OK;
}

hr_status hr_check_way_is_clear(const hr_set_plan *plan, hr_error *err) {
    hr_arena arena = {0};
    hr_path_list stale;
    hr_status status = survey(plan, &arena, &stale, err);
    hr_arena_free(&arena);
    return status;
}

static hr_status remove_index(const char *shard_path, hr_arena *arena, hr_error *err) {
    const char *path = hr_index_path(arena, shard_path);
    return path ? hr_remove_file(path, err) : hr_fail_memory(err);
}

static hr_status remove_old_indexes(const hr_set_plan *plan, const hr_path_list *stale, hr_arena *arena,
                                    hr_error *err) {
    for (size_t i = 0; i < plan->options.shards; i++) HR_TRY(remove_index(plan->shard_paths[i], arena, err));
    for (size_t i = 0; i < stale->count; i++) HR_TRY(remove_index(stale->paths[i], arena, err));
    return hr_sync_folder_of(plan->path, err);
}

/* A crash may leave old and new shards side by side. We then refuse the set, by its identifier. MindSpore
 * does too, because the old indexes go before any shard changes, and the new ones come after all have. */
static hr_status publish(hr_draft *draft, hr_arena *arena, hr_error *err) {
    const hr_set_plan *plan = draft->plan;
    bool force = plan->options.force;
    hr_team *team = plan->options.team;
    hr_path_list stale = {0};
    if (hr_team_leads(team)) HR_TRY(survey(plan, arena, &stale, err));
    if (hr_team_leads(team) && force) HR_TRY(remove_old_indexes(plan, &stale, arena, err));
    HR_TRY(hr_team_meet(team, HR_OK, err));

    for (size_t i = plan->own.first; i < plan->own.end; i++)
        HR_TRY(hr_staged_publish(draft->shards[i].data_file, force, err));
    HR_TRY(hr_team_meet(team, hr_sync_folder_of(plan->path, err), err));
    /* The last goes first, so that what a crash leaves can still be recognised and removed. */
    for (size_t i = stale.count; i-- > 0;) HR_TRY(hr_remove_file(stale.paths[i], err));

    for (size_t i = plan->own.first; i < plan->own.end; i++)
        HR_TRY(hr_staged_publish(draft->shards[i].index_file, force, err));
    return hr_sync_folder_of(plan->path, err);
}

hr_status hr_publish(hr_draft *draft, hr_error *err) {
    hr_arena arena = {0};
    hr_status status = publish(draft, &arena, err);
    hr_arena_free(&arena);
    return status;
}
