#include "mindrecord/publish.h"

#include "core/path.h"
#include "mindrecord/append.h"
#include "mindrecord/names.h"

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
    bool has_lone_shard = false;
    if (plan->options.shards > 1) HR_TRY(hr_check_for_shard(plan->path, &has_lone_shard, err));
    if (has_lone_shard) out->paths[out->count++] = plan->path;
    for (size_t i = 0; i < numbered.count; i++)
        if (!is_planned(plan, numbered.paths[i])) out->paths[out->count++] = numbered.paths[i];
    return HR_OK;
}

static hr_status check_name_is_usable(const char *path, bool force, hr_error *err) {
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(path, &kind, err));
    if (kind == HR_PATH_MISSING) return HR_OK;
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

typedef struct {
    const hr_set_plan *plan;
    hr_record_companions companions;
} publishing;

/* In an object store, a failure may leave old and new shards side by side. We then refuse the set, by its
 * identifier. MindSpore does too, because the old indexes go first, and the new ones come last. */
static hr_status remove_old_set(void *context, hr_publication *publication, hr_error *err) {
    const publishing *job = context;
    const hr_set_plan *plan = job->plan;
    hr_arena *arena = &publication->arena;
    hr_path_list stale;
    if (plan->options.append_to) HR_TRY(hr_append_check_unchanged(plan, err));
    HR_TRY(survey(plan, arena, &stale, err));
    for (size_t i = 0; plan->options.force && i < plan->options.shards; i++)
        hr_publication_remove_first(publication, hr_index_path(arena, plan->shard_paths[i]));
    /* The last goes first, so that what a failure leaves can still be recognised and removed. */
    for (size_t i = stale.count; i-- > 0;) {
        hr_publication_remove_last(publication, stale.paths[i]);
        hr_publication_remove_first(publication, hr_index_path(arena, stale.paths[i]));
    }
    return job->companions.survey ? job->companions.survey(job->companions.context, publication, err) : HR_OK;
}

hr_status hr_publish(hr_draft *draft, hr_record_companions companions, hr_error *err) {
    const hr_set_plan *plan = draft->plan;
    hr_publication publication = {plan->path, .replaces = plan->options.force, .team = plan->options.team};
    for (size_t i = plan->own.first; i < plan->own.end; i++)
        hr_publication_add(&publication, draft->shards[i].data_file, draft->shards[i].path);
    for (size_t i = plan->own.first; i < plan->own.end; i++)
        hr_publication_add(&publication, draft->shards[i].index_file, draft->shards[i].index_path);
    if (companions.add) companions.add(companions.context, &publication);
    hr_status status =
        hr_publication_commit(&publication, remove_old_set, &(publishing){plan, companions}, err);
    hr_publication_free(&publication);
    return status;
}
