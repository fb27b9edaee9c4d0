#include "mindrecord/append.h"

#include "core/path.h"
#include "mindrecord/checksums.h"
#include "mindrecord/open_set.h"
#include "mindrecord/scan.h"

#include <string.h>

static hr_status check_old_set(const char *path, const hr_record_options *options, hr_error *err) {
    const hr_record_reader *old = options->append_to;
    if (!old->set_id[0])
        return hr_fail(
            err, HR_ERR_UNSUPPORTED,
            "%s: only a set that Headrace wrote can be appended to; `headrace convert` makes one of it",
            path);
    if (old->shard_count > 1 && hr_path_kind_of(path) == HR_PATH_FILE)
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: this is one of %zu shards; to append, name the set without the number", path,
                       old->shard_count);
    if (old->shard_count == 1 && hr_path_kind_of(path) != HR_PATH_FILE)
        return hr_fail(err, HR_ERR_INVALID, "%s: to append, name the file %s", path, old->summaries[0].path);
    if (options->shards != 1 && options->shards != old->shard_count)
        return hr_fail(err, HR_ERR_INVALID, "%s: appending keeps the number of shards, which is %zu", path,
                       old->shard_count);
    return HR_OK;
}

static hr_status keep_index_fields(const hr_record_header *old, hr_arena *arena, hr_text_list *out,
                                   hr_error *err) {
    const char **names = hr_arena_array(arena, old->index_field_count + 1, sizeof *names);
    if (!names) return hr_fail_memory(err);
    for (size_t i = 0; i < old->index_field_count; i++)
        names[i] = old->mapping->schema.columns[old->mapping->fields[old->index_fields[i]].column].name;
    *out = (hr_text_list){names, old->index_field_count};
    return HR_OK;
}

hr_status hr_append_prepare(const char *path, const hr_schema *schema, hr_record_options *options,
                            hr_arena *arena, hr_error *err) {
    const hr_record_reader *old = options->append_to;
    HR_TRY(check_old_set(path, options, err));
    hr_record_mapping mapping;
    HR_TRY(hr_record_map_schema(schema, arena, &mapping, err));
    hr_status status = hr_record_check_same_mapping(&mapping, old->mapping, err);
    if (status != HR_OK) {
        hr_error_prefix(err, "%s: the input does not agree with this set", path);
        return status;
    }
    options->force = true;
    options->shards = old->shard_count;
    if (options->rows != HR_UNKNOWN) options->rows += old->rows;
    if (options->index_fields.values) return HR_OK;
    return keep_index_fields(&old->shards[0].header, arena, &options->index_fields, err);
}

typedef struct {
    const hr_open_shard *shard;
    uint64_t row;
    hr_spool_visitor *visit;
    void *context;
} shard_copy;

/* Without the comparison, damage would get a fresh checksum. */
static hr_status copy_row(void *context, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    shard_copy *copy = context;
    hr_status status = hr_checksum_compare(copy->shard->file, &copy->shard->header, copy->row, records, err);
    if (status != HR_OK) hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(copy->shard->file), copy->row);
    copy->row++;
    return status == HR_OK ? copy->visit(copy->context, records, err) : status;
}

hr_status hr_append_old_rows(hr_record_reader *old, hr_spool_visitor *visit, void *context,
                             int64_t *bytes_saved, hr_error *err) {
    *bytes_saved = (int64_t)old->shards[0].header.bytes_saved;
    for (size_t i = 0; i < old->shard_count; i++) {
        shard_copy copy = {&old->shards[i], 0, visit, context};
        HR_TRY(hr_scan_records(copy.shard->file, &copy.shard->header, copy_row, &copy, err));
    }
    return HR_OK;
}

hr_status hr_append_check_unchanged(const hr_set_plan *plan, hr_error *err) {
    hr_record_reader *now;
    HR_TRY(hr_record_open_set(plan->path, NULL, &now, err));
    bool is_same =
        strcmp(now->set_id, plan->options.append_to->set_id) == 0 && now->shard_count == plan->options.shards;
    hr_record_close(now);
    if (is_same) return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: another writer changed the set, so nothing was appended", plan->path);
}
