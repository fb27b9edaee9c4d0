#include "mindrecord/scan.h"

#include "core/limits.h"
#include "mindrecord/row_table.h"

enum { READ_SIZE = 256 << 10 };

typedef struct {
    hr_spool_visitor *visit_records; /* one of these two */
    hr_place_visitor *visit_place;
    void *context;
} row_visitor;

/* Records are read ahead, since a read for each would cost more than all else when they are small. */
typedef struct {
    hr_buffer bytes;
    uint64_t offset; /* in the file */
} read_window;

static hr_status read_record(const hr_record_group *group, const hr_row_table *table, size_t index,
                             read_window *window, hr_span *out, hr_error *err) {
    hr_extent record = hr_row_table_locate(table, index);
    hr_status status = hr_check_bytes(HR_LIMIT_ROW_BYTES, "the record", record.size, err);
    if (status != HR_OK)
        hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(record.file), group->first_row + index);
    HR_TRY(status);
    if (record.offset + record.size > window->offset + window->bytes.size) {
        uint64_t rest_of_run = table->run.offset + table->run.size - record.offset;
        size_t size = HR_MIN(HR_MAX(record.size, READ_SIZE), rest_of_run);
        window->offset = record.offset;
        window->bytes.size = 0;
        if (!hr_buffer_extend(&window->bytes, size)) return hr_fail_memory(err);
        HR_TRY(hr_file_read(record.file, record.offset, size, window->bytes.data, err));
    }
    *out = (hr_span){window->bytes.data + (record.offset - window->offset), record.size};
    return HR_OK;
}

static hr_status visit_row(row_visitor visitor, const hr_record_group *group, const hr_group_rows *rows,
                           size_t index, read_window windows[HR_RECORD_KINDS], hr_error *err) {
    hr_span records[HR_RECORD_KINDS];
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++)
        HR_TRY(read_record(group, rows->tables[kind], index, &windows[kind], &records[kind], err));
    return visitor.visit_records(visitor.context, records, err);
}

static hr_status visit_place(row_visitor visitor, const hr_record_header *header, size_t id,
                             const hr_group_rows *rows, size_t index, read_window *window, hr_error *err) {
    const hr_record_group *group = &header->groups[id];
    hr_record_run placed[HR_RECORD_KINDS];
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
        const uint32_t *starts = rows->tables[kind]->starts + index;
        placed[kind] = (hr_record_run){group->runs[kind].page, group->runs[kind].offset + starts[0],
                                       starts[1] - starts[0]};
    }
    hr_span raw;
    HR_TRY(read_record(group, rows->tables[HR_RECORD_RAW], index, window, &raw, err));
    hr_index_place place = hr_index_place_of(group->first_row + index, id, placed);
    return visitor.visit_place(visitor.context, &place, raw, err);
}

static hr_status visit_group(row_visitor visitor, hr_file *file, const hr_record_header *header, size_t id,
                             hr_error *err) {
    read_window windows[HR_RECORD_KINDS] = {0};
    hr_group_rows rows;
    hr_status status = hr_group_rows_load(file, &header->geometry, &header->groups[id], &rows, err);
    for (size_t i = 0; i < header->groups[id].rows && status == HR_OK; i++) {
        if (visitor.visit_records) status = visit_row(visitor, &header->groups[id], &rows, i, windows, err);
        if (visitor.visit_place)
            status = visit_place(visitor, header, id, &rows, i, &windows[HR_RECORD_RAW], err);
    }
    hr_group_rows_free(&rows);
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) hr_buffer_free(&windows[kind].bytes);
    return status;
}

static hr_status scan(row_visitor visitor, hr_file *file, const hr_record_header *header, hr_error *err) {
    for (size_t id = 0; id < header->group_count; id++) HR_TRY(visit_group(visitor, file, header, id, err));
    return HR_OK;
}

hr_status hr_scan_records(hr_file *file, const hr_record_header *header, hr_spool_visitor *visit,
                          void *context, hr_error *err) {
    return scan((row_visitor){.visit_records = visit, .context = context}, file, header, err);
}

hr_status hr_scan_places(hr_file *file, const hr_record_header *header, hr_place_visitor *visit,
                         void *context, hr_error *err) {
    return scan((row_visitor){.visit_place = visit, .context = context}, file, header, err);
}
