#include "mindrecord/draft.h"

#include "mindrecord/row_table.h"

#include <stdlib.h>

enum { READ_SIZE = 256 << 10 };

uint64_t hr_plan_first_row(const hr_set_plan *plan, size_t shard) {
    uint64_t rows = plan->options.rows, shards = plan->options.shards;
    return rows / shards * shard + rows % shards * shard / shards; /* shard * rows could overflow */
}

hr_draft *hr_draft_new(const hr_set_plan *plan, hr_record_layout layout) {
    hr_draft *draft = calloc(1, sizeof *draft + plan->options.shards * sizeof *draft->shards);
    if (!draft) return NULL;
    draft->plan = plan;
    draft->layout = layout;
    return draft;
}

static hr_status finish_open_shard(hr_draft *draft, hr_error *err) {
    if (draft->finished == draft->started) return HR_OK;
    return hr_shard_finish(&draft->shards[draft->finished++], err);
}

static hr_status start_next_shard(hr_draft *draft, hr_error *err) {
    HR_TRY(finish_open_shard(draft, err));
    hr_record_header header = draft->plan->header;
    header.geometry = draft->layout.geometry;
    header.shard_id = draft->started++;
    return hr_shard_start(&draft->shards[header.shard_id], draft->plan->shard_paths[header.shard_id], &header,
                          draft->layout.first_page, err);
}

hr_status hr_draft_add(hr_draft *draft, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    assert(draft->rows < draft->plan->options.rows);
    while (draft->rows == hr_plan_first_row(draft->plan, draft->started))
        HR_TRY(start_next_shard(draft, err));
    draft->rows++;
    return hr_shard_add(&draft->shards[draft->started - 1], records, err);
}

typedef struct {
    hr_spool_visitor *visit;
    void *context;
} row_visitor;

/* Records are read ahead, since a read for each would cost more than all else when they are small. */
typedef struct {
    hr_buffer bytes;
    uint64_t offset; /* in the file */
} read_window;

static hr_status read_record(const hr_row_table *table, size_t index, read_window *window, hr_span *out,
                             hr_error *err) {
    hr_extent record = hr_row_table_locate(table, index);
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

static hr_status visit_row(row_visitor visitor, const hr_group_rows *rows, size_t index,
                           read_window windows[HR_RECORD_KINDS], hr_error *err) {
    hr_span records[HR_RECORD_KINDS];
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++)
        HR_TRY(read_record(rows->tables[kind], index, &windows[kind], &records[kind], err));
    return visitor.visit(visitor.context, records, err);
}

static hr_status visit_group(row_visitor visitor, hr_file *file, const hr_record_header *header, size_t id,
                             hr_error *err) {
    read_window windows[HR_RECORD_KINDS] = {0};
    hr_group_rows rows;
    hr_status status = hr_group_rows_load(file, &header->geometry, &header->groups[id], &rows, err);
    for (size_t i = 0; i < header->groups[id].rows && status == HR_OK; i++)
        status = visit_row(visitor, &rows, i, windows, err);
    hr_group_rows_free(&rows);
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) hr_buffer_free(&windows[kind].bytes);
    return status;
}

static hr_status visit_shard(row_visitor visitor, const hr_shard_writer *shard, hr_error *err) {
    hr_file *file;
    hr_status status = hr_file_open(hr_staged_hidden_path(shard->data_file), &file, err);
    for (size_t id = 0; id < shard->header.group_count && status == HR_OK; id++)
        status = visit_group(visitor, file, &shard->header, id, err);
    hr_file_close(file);
    return status;
}

hr_status hr_draft_drain(hr_draft *draft, hr_spool_visitor *visit, void *context, hr_error *err) {
    HR_TRY(finish_open_shard(draft, err));
    for (size_t i = 0; i < draft->started; i++) {
        HR_TRY(visit_shard((row_visitor){visit, context}, &draft->shards[i], err));
        hr_shard_release(&draft->shards[i]); /* so that the disk holds only one shard twice */
    }
    return HR_OK;
}

hr_status hr_draft_finish(hr_draft *draft, hr_error *err) {
    while (draft->started < draft->plan->options.shards) HR_TRY(start_next_shard(draft, err));
    return finish_open_shard(draft, err);
}

hr_status hr_draft_seal(hr_draft *draft, uint64_t *needed, hr_error *err) {
    hr_buffer encoded = {0};
    hr_status status = HR_OK;
    *needed = 0;
    for (size_t i = 0; i < draft->finished && status == HR_OK && *needed == 0; i++) {
        hr_shard_writer *shard = &draft->shards[i];
        shard->header.set_id = draft->plan->header.set_id;
        shard->header.bytes_saved = draft->plan->header.bytes_saved;
        status = hr_header_encode(&shard->header, &encoded, err);
        if (encoded.size > shard->header.geometry.header_size)
            *needed = encoded.size;
        else if (status == HR_OK)
            status = hr_shard_seal(shard, (hr_span){encoded.data, encoded.size}, err);
    }
    hr_buffer_free(&encoded);
    return status;
}

void hr_draft_free(hr_draft *draft) {
    for (size_t i = 0; draft && i < draft->started; i++) hr_shard_release(&draft->shards[i]);
    free(draft);
}
