#include "mindrecord/set_plan.h"

#include "core/path.h"
#include "mindrecord/index.h"
#include "mindrecord/names.h"

static hr_status check_size(const char *name, uint64_t size, int least, int most, hr_error *err) {
    if (size == 0 || (size >= (uint64_t)least && size <= (uint64_t)most && size % 4 == 0)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the %s size must be a multiple of 4 from %d to %d, not %" PRIu64,
                   name, least, most, size);
}

static hr_status check_options(const char *path, const hr_record_options *options, hr_error *err) {
    if (!hr_path_name(path)[0])
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" does not end in a file name", path);
    if (options->shards < 1 || options->shards > HR_RECORD_MAX_SHARDS)
        return hr_fail(err, HR_ERR_INVALID, "the number of shards must be from 1 to %d, not %zu",
                       HR_RECORD_MAX_SHARDS, options->shards);
    HR_TRY(check_size("page", options->page_size, HR_RECORD_MIN_PAGE, HR_RECORD_MAX_PAGE, err));
    return check_size("header", options->header_size, HR_RECORD_MIN_HEADER, HR_RECORD_MAX_HEADER, err);
}

static hr_status plan_names(hr_set_plan *plan, const char *path, hr_arena *arena, hr_error *err) {
    size_t count = plan->options.shards;
    const char **paths = hr_arena_array(arena, count, sizeof *paths);
    const char **names = hr_arena_array(arena, count, sizeof *names);
    plan->path = hr_arena_text(arena, path);
    if (!paths || !names || !plan->path) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        paths[i] = hr_shard_path(arena, path, i, count);
        if (!paths[i]) return hr_fail_memory(err);
        HR_TRY(hr_check_shard_name(paths[i], err));
        names[i] = hr_path_name(paths[i]);
    }
    plan->shard_paths = paths;
    plan->header.shard_names = names;
    plan->header.shard_count = count;
    return hr_header_know_shards(&plan->header, arena, &plan->known_shards, err);
}

hr_status hr_fail_header_size(const hr_set_plan *plan, uint64_t size, uint64_t needed, hr_error *err) {
    return hr_fail(err, HR_ERR_INVALID,
                   "%s: the header needs at least %" PRIu64 " bytes, but its size is %" PRIu64
                   "; choose a larger header, larger pages or more shards",
                   plan->path, needed, size);
}

static hr_status measure_header(hr_set_plan *plan, hr_error *err) {
    hr_buffer encoded = {0};
    hr_status status = hr_header_encode(&plan->header, &plan->known_shards, &encoded, err);
    plan->bare_header = encoded.size;
    hr_buffer_free(&encoded);
    HR_TRY(status);
    uint64_t chosen = plan->options.header_size;
    return chosen && plan->bare_header > chosen ? hr_fail_header_size(plan, chosen, plan->bare_header, err)
                                                : HR_OK;
}

hr_status hr_plan_set(hr_set_plan *plan, const char *path, const hr_schema *schema,
                      const hr_record_options *options, hr_arena *arena, hr_error *err) {
    HR_TRY(check_options(path, options, err));
    plan->options = *options;
    plan->options.index_fields = (hr_text_list){0}; /* the caller's, which may not last */
    plan->header = (hr_record_header){.packed = true, .mapping = &plan->mapping, .set_id = plan->set_id};
    plan->own = hr_team_share_of(options->team, options->shards);
    HR_TRY(plan_names(plan, path, arena, err));
    HR_TRY(hr_record_map_schema(schema, arena, &plan->mapping, err));
    HR_TRY(hr_index_choose_fields(&options->index_fields, arena, &plan->header, err));
    return measure_header(plan, err);
}

uint64_t hr_plan_first_row(const hr_set_plan *plan, size_t shard) {
    uint64_t rows = plan->options.rows, shards = plan->options.shards;
    return rows / shards * shard + rows % shards * shard / shards; /* shard * rows could overflow */
}

uint64_t hr_plan_record_limit(const hr_set_plan *plan) {
    return plan->options.page_size ? plan->options.page_size : HR_RECORD_MAX_PAGE;
}
