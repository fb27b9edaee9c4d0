#include "mindrecord/row_table.h"

#include "core/bytes.h"
#include "mindrecord/index.h"

#include <stdlib.h>

enum {
    WINDOW_SIZE = 128 << 10,
    SMALL_RUN = 16 << 20,
    LARGE_RECORD = 4096, /* from this mean size on, a read for each length is cheaper than reading it all */
};

/* The part of a run that is in memory. */
typedef struct {
    hr_extent run;
    uint8_t *data;
    size_t capacity, start, size;
} window;

static hr_status read_length(window *view, size_t position, uint64_t *length, hr_error *err) {
    if (position + HR_RECORD_PREFIX > view->start + view->size) {
        view->start = position;
        view->size = HR_MIN(view->capacity, view->run.size - position);
        HR_TRY(hr_file_read(view->run.file, view->run.offset + position, view->size, view->data, err));
    }
    *length = hr_load_u64le(view->data + (position - view->start));
    return HR_OK;
}

/* Any wrong length would shift the rows after it, so it fails the whole group. */
static hr_status follow_lengths(window *view, const hr_record_group *group, uint32_t *starts, hr_error *err) {
    size_t position = 0, index = 0;
    for (; index < group->rows && view->run.size - position >= HR_RECORD_PREFIX; index++) {
        uint64_t length;
        HR_TRY(read_length(view, position, &length, err));
        if (length > view->run.size - position - HR_RECORD_PREFIX) break;
        starts[index] = (uint32_t)position;
        position += HR_RECORD_PREFIX + length;
    }
    starts[index] = (uint32_t)position;
    if (index == group->rows && position == view->run.size) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "the page of rows %" PRIu64 " to %" PRIu64
                   " is damaged: its record lengths go wrong at or before row %" PRIu64,
                   group->first_row, group->first_row + group->rows - 1,
                   group->first_row + HR_MIN(index, group->rows - 1));
}

hr_status hr_row_table_build(hr_file *file, const hr_record_geometry *geometry, const hr_record_group *group,
                             hr_record_kind kind, bool keep, hr_row_table **out, hr_error *err) {
    const hr_record_run *run = &group->runs[kind];
    window view = {.run = hr_run_extent(file, geometry, run)};
    if (hr_file_is_remote(file)) hr_file_prefetch(file, view.run.offset, view.run.size);
    bool large = run->size >= group->rows * LARGE_RECORD;
    view.capacity = large ? HR_RECORD_PREFIX : WINDOW_SIZE;
    if (keep) view.capacity = run->size;
    if (large && kind == HR_RECORD_BLOB && hr_file_is_cold(file))
        hr_index_hint_blob_lengths(file, geometry, group);

    size_t table_size = sizeof **out + (group->rows + 1) * sizeof(uint32_t);
    hr_row_table *table = malloc(table_size + (keep ? run->size : 0));
    if (!table) return hr_fail_memory(err);
    uint8_t *passing = keep ? NULL : malloc(view.capacity);
    view.data = keep ? (uint8_t *)table + table_size : passing;
    table->run = view.run;
    table->is_from_index = false;
    table->kept = keep ? view.data : NULL;

    hr_status status = view.data ? follow_lengths(&view, group, table->starts, err) : hr_fail_memory(err);
    free(passing);
    if (status == HR_OK)
        *out = table;
    else
        free(table);
    return status;
}

hr_row_table *hr_row_table_from_index(hr_file *file, hr_file *index, const hr_record_geometry *geometry,
                                      const hr_record_group *group) {
    hr_row_table *table = malloc(sizeof *table + (group->rows + 1) * sizeof(uint32_t));
    if (!table) return NULL;
    *table = (hr_row_table){.run = hr_run_extent(file, geometry, &group->runs[HR_RECORD_BLOB]),
                            .is_from_index = true};
    if (hr_index_blob_starts(index, group, table->starts)) return table;
    free(table);
    return NULL;
}

hr_status hr_row_table_confirm(const hr_row_table *table, size_t index, hr_error *err) {
    hr_extent record = hr_row_table_locate(table, index);
    uint8_t length[HR_RECORD_PREFIX];
    HR_TRY(hr_file_read(record.file, record.offset - sizeof length, sizeof length, length, err));
    if (hr_load_u64le(length) == record.size) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the page and the shard's .db disagree on the record's length");
}

hr_status hr_extent_read(hr_extent extent, hr_arena *arena, hr_span *out, hr_error *err) {
    uint8_t *data = hr_arena_alloc(arena, extent.size);
    if (!data) return hr_fail_memory(err);
    *out = (hr_span){data, extent.size};
    return hr_file_read(extent.file, extent.offset, extent.size, data, err);
}

hr_status hr_row_table_read(const hr_row_table *table, size_t index, hr_arena *arena, hr_span *out,
                            hr_error *err) {
    hr_extent payload = hr_row_table_locate(table, index);
    HR_TRY(hr_check_bytes(HR_LIMIT_ROW_BYTES, "the record", payload.size, err));
    if (!table->kept) return hr_extent_read(payload, arena, out, err);
    *out = (hr_span){table->kept + (payload.offset - table->run.offset), payload.size};
    return HR_OK;
}

hr_status hr_group_rows_load(hr_file *file, const hr_record_geometry *geometry, const hr_record_group *group,
                             hr_group_rows *out, hr_error *err) {
    *out = (hr_group_rows){0};
    hr_status status = HR_OK;
    for (int kind = 0; kind < HR_RECORD_KINDS && status == HR_OK; kind++) {
        bool keep = kind == HR_RECORD_RAW && group->runs[kind].size <= SMALL_RUN;
        status = hr_row_table_build(file, geometry, group, kind, keep, &out->tables[kind], err);
    }
    if (status != HR_OK) hr_error_prefix(err, "%s", hr_file_path(file));
    return status;
}

void hr_group_rows_free(hr_group_rows *rows) {
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) free(rows->tables[kind]);
}
