#include "mindrecord/shard_writer.h"

#include "core/bytes.h"
#include "mindrecord/names.h"
#include "mindrecord/scan.h"
#include "mindrecord/trailer.h"

enum { WRITE_SIZE = 512 << 10 };

hr_status hr_shard_plan(hr_shard_writer *shard, const char *path, const hr_record_header *header,
                        hr_record_kind first_page, bool has_checksums, hr_error *err) {
    *shard = (hr_shard_writer){.path = path,
                               .header = *header,
                               .first_page = first_page,
                               .has_checksums = has_checksums,
                               .checksums = hr_checksums_start(path)};
    shard->index_path = hr_index_path(&shard->arena, path);
    return shard->index_path ? HR_OK : hr_fail_memory(err);
}

static hr_status start_index(hr_shard_writer *shard, hr_error *err) {
    HR_TRY(hr_staged_create(shard->index_path, &shard->index_file, err));
    return hr_index_start(&shard->index, &shard->header, shard->index_path,
                          hr_staged_hidden_path(shard->index_file), err);
}

hr_status hr_shard_start(hr_shard_writer *shard, hr_error *err) {
    HR_TRY(hr_staged_create(shard->path, &shard->data_file, err));
    return start_index(shard, err);
}

static hr_status flush(hr_shard_writer *shard, hr_pending_write *pending, hr_error *err) {
    HR_TRY(hr_staged_write(shard->data_file, pending->offset, pending->bytes.data, pending->bytes.size, err));
    pending->offset += pending->bytes.size;
    pending->bytes.size = 0;
    return HR_OK;
}

static hr_status write_record(hr_shard_writer *shard, hr_pending_write *pending, uint64_t offset,
                              hr_span payload, hr_error *err) {
    if (offset != pending->offset + pending->bytes.size) {
        HR_TRY(flush(shard, pending, err));
        pending->offset = offset;
    }
    uint8_t length[HR_RECORD_PREFIX];
    hr_store_u64le(length, payload.size);
    hr_buffer_append(&pending->bytes, length, sizeof length);
    bool buffered = payload.size < WRITE_SIZE;
    if (buffered) hr_buffer_append(&pending->bytes, payload.data, payload.size);
    if (pending->bytes.failed) return hr_fail_memory(err);
    if (buffered) return pending->bytes.size < WRITE_SIZE ? HR_OK : flush(shard, pending, err);

    HR_TRY(flush(shard, pending, err));
    return hr_staged_write(shard->data_file, pending->offset, payload.data, payload.size, err);
}

static hr_record_group *last_group(const hr_shard_writer *shard) {
    if (shard->header.group_count == 0) return NULL;
    return (hr_record_group *)shard->groups.data + shard->header.group_count - 1;
}

static bool has_room(const hr_shard_writer *shard, hr_record_kind kind, const hr_span *records) {
    const hr_record_group *group = last_group(shard);
    if (!group) return false;
    uint64_t used = group->runs[kind].offset + group->runs[kind].size;
    return used + HR_RECORD_PREFIX + records[kind].size <= shard->header.geometry.page_size;
}

/* Takes a new blob page, and a new raw page too unless the last has room. Nothing written ever moves. */
static hr_status start_group(hr_shard_writer *shard, bool raw_has_room, hr_error *err) {
    hr_record_group group = {.first_row = shard->rows};
    hr_record_run *raw = &group.runs[HR_RECORD_RAW], *blob = &group.runs[HR_RECORD_BLOB];
    if (raw_has_room) {
        const hr_record_run *before = &last_group(shard)->runs[HR_RECORD_RAW];
        *raw = (hr_record_run){.page = before->page, .offset = before->offset + before->size};
        blob->page = shard->pages++;
    } else {
        raw->page = shard->pages + (shard->first_page != HR_RECORD_RAW);
        blob->page = shard->pages + (shard->first_page != HR_RECORD_BLOB);
        shard->pages += 2;
    }
    hr_buffer_append(&shard->groups, &group, sizeof group);
    if (shard->groups.failed) return hr_fail_memory(err);
    shard->header.groups = (const hr_record_group *)shard->groups.data;
    shard->header.group_count++;
    return HR_OK;
}

hr_status hr_shard_add(hr_shard_writer *shard, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    bool raw_has_room = has_room(shard, HR_RECORD_RAW, records);
    if (!raw_has_room || !has_room(shard, HR_RECORD_BLOB, records))
        HR_TRY(start_group(shard, raw_has_room, err));

    hr_record_group *group = last_group(shard);
    hr_record_run placed[HR_RECORD_KINDS];
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
        assert(has_room(shard, kind, records));
        hr_record_run *run = &group->runs[kind];
        uint32_t size = (uint32_t)(HR_RECORD_PREFIX + records[kind].size);
        placed[kind] = (hr_record_run){run->page, run->offset + run->size, size};
        uint64_t offset = hr_record_page_start(&shard->header.geometry, run->page) + placed[kind].offset;
        HR_TRY(write_record(shard, &shard->pending[kind], offset, records[kind], err));
        run->size += size;
    }
    group->rows++;
    if (shard->has_checksums) HR_TRY(hr_checksums_add(&shard->checksums, records, err));
    hr_index_place place = hr_index_place_of(shard->rows++, shard->header.group_count - 1, placed);
    return hr_index_add(&shard->index, &place, records[HR_RECORD_RAW], err);
}

static bool has_possible_groups(const hr_shard_writer *shard) {
    uint64_t rows = 0;
    for (size_t i = 0; i < shard->header.group_count; i++) {
        const hr_record_group *group = &shard->header.groups[i];
        if (group->first_row != rows || group->rows == 0) return false;
        for (const hr_record_run *run = group->runs; run < group->runs + HR_RECORD_KINDS; run++) {
            if (run->page >= shard->pages || group->rows > run->size / HR_RECORD_PREFIX) return false;
            if ((uint64_t)run->offset + run->size > shard->header.geometry.page_size) return false;
        }
        rows += group->rows;
    }
    return rows == shard->rows && shard->pages <= HR_RECORD_KINDS * shard->header.group_count;
}

static hr_status add_to_index(void *index, const hr_index_place *place, hr_span raw, hr_error *err) {
    return hr_index_add(index, place, raw, err);
}

/* SQLite's file is of no use until it is finished, so the index is made again from the pages. */
static hr_status take_up(hr_shard_writer *shard, hr_error *err) {
    HR_TRY(hr_staged_reopen_at(shard->data_file, hr_header_records_end(&shard->header), err));
    HR_TRY(start_index(shard, err));
    hr_file *file;
    hr_status status = hr_file_open(hr_staged_hidden_path(shard->data_file), &file, err);
    if (status == HR_OK) status = hr_scan_places(file, &shard->header, add_to_index, &shard->index, err);
    hr_file_close(file);
    return status;
}

hr_status hr_shard_checkpoint(hr_shard_writer *shard, bool is_open, hr_journal *journal, hr_error *err) {
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++)
        if (shard->pending[kind].bytes.size > 0) HR_TRY(flush(shard, &shard->pending[kind], err));
    HR_TRY(HR_JOURNAL_VALUE(journal, shard->rows, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, shard->pages, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, shard->header.checksums_at, err));
    HR_TRY(hr_journal_buffer(journal, &shard->groups, err));
    HR_TRY(hr_journal_file(journal, &shard->data_file, shard->path, err));
    HR_TRY(is_open ? hr_checksums_checkpoint(&shard->checksums, journal, err)
                   : hr_journal_file(journal, &shard->index_file, shard->index_path, err));
    if (!hr_journal_is_loading(journal)) return HR_OK;

    shard->header.groups = (const hr_record_group *)shard->groups.data;
    shard->header.group_count = shard->groups.size / sizeof(hr_record_group);
    bool has_files = shard->data_file && (is_open || shard->index_file);
    if (!has_files || shard->groups.size % sizeof(hr_record_group) != 0 || !has_possible_groups(shard))
        return hr_fail_journal(err);
    return is_open ? take_up(shard, err) : HR_OK;
}

static hr_status finish_file(hr_staged_file *file, hr_error *err) {
    bool imitated;
    uint64_t size;
    HR_TRY(hr_trailer_is_imitated(hr_staged_hidden_path(file), &imitated, &size, err));
    if (imitated) HR_TRY(hr_staged_write(file, size, &(uint8_t){0}, 1, err));
    return hr_staged_finish(file, err);
}

hr_status hr_shard_finish(hr_shard_writer *shard, hr_error *err) {
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
        HR_TRY(flush(shard, &shard->pending[kind], err));
        hr_buffer_free(&shard->pending[kind].bytes);
    }
    if (shard->has_checksums) {
        shard->header.checksums_at = hr_header_records_end(&shard->header);
        HR_TRY(hr_checksums_write(&shard->checksums, shard->data_file, shard->header.checksums_at, err));
    }
    HR_TRY(hr_index_finish(&shard->index, err));
    HR_TRY(finish_file(shard->index_file, err));
    return finish_file(shard->data_file, err);
}

hr_status hr_shard_seal(hr_shard_writer *shard, hr_span header, hr_error *err) {
    assert(header.size <= shard->header.geometry.header_size);
    HR_TRY(hr_staged_reopen(shard->data_file, err));
    HR_TRY(hr_staged_write(shard->data_file, 0, header.data, header.size, err));
    return hr_staged_finish(shard->data_file, err);
}

void hr_shard_release(hr_shard_writer *shard) {
    hr_index_release(&shard->index);
    hr_checksums_free(&shard->checksums);
    hr_staged_free(shard->data_file);
    hr_staged_free(shard->index_file);
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) hr_buffer_free(&shard->pending[kind].bytes);
    hr_buffer_free(&shard->groups);
    hr_arena_free(&shard->arena);
    *shard = (hr_shard_writer){0};
}
