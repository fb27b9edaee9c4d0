#include "dataset/old_seek_entries.h"

#include "core/cpu.h"
#include "dataset/seek_index.h"
#include "transforms/codec/jpeg/walk.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_record_reader *reader;
    hr_seek_index *index; /* of one shard */
    hr_seek_sink *sink;
    hr_workspace work;
} carrying;

static hr_status add_entry(carrying *job, const hr_record_shard *shard, hr_seek_place place, hr_error *err) {
    hr_arena *scratch = &job->work.scratch;
    hr_arena_reset(scratch);
    hr_encoded picture = {0};
    HR_TRY(hr_record_locate(job->reader, shard->first_row + place.row, place.column, &picture.extent, err));
    picture.bytes.size = picture.extent.size;
    hr_span start = {NULL, HR_MIN(picture.bytes.size, HR_PICTURE_MARK_SIZE)};
    HR_TRY(hr_encoded_read(&picture, 0, start.size, scratch, &start.data, err));
    if (!hr_jpeg_recognise(start)) return hr_seek_sink_add(job->sink, 0, (hr_span){0}, err);

    HR_TRY(hr_seek_index_attach(job->index, place, scratch, &picture, err));
    if (picture.seek_entry.size == 0) {
        HR_TRY(hr_encoded_read_all(&picture, scratch, err));
        HR_TRY(hr_jpeg_make_entry(picture.bytes, &job->work, &picture.seek_entry, err));
    }
    return hr_seek_sink_add(job->sink, picture.bytes.size, picture.seek_entry, err);
}

static hr_status add_entries(carrying *job, const hr_record_shard *shard, hr_error *err) {
    const hr_schema *schema = hr_record_schema(job->reader);
    for (uint64_t row = 0; row < shard->rows; row++)
        for (size_t column = 0; column < schema->column_count; column++)
            if (hr_column_is_seekable(&schema->columns[column]))
                HR_TRY(add_entry(job, shard, (hr_seek_place){0, row, column}, err));
    return HR_OK;
}

hr_status hr_add_old_seek_entries(hr_record_reader *old, hr_seek_sink *sink, hr_error *err) {
    carrying job = {.reader = old, .sink = sink};
    hr_workspace_init(&job.work, hr_cpu_flags());
    size_t count;
    const hr_record_shard *shards = hr_record_shards(old, &count);
    hr_status status = HR_OK;
    for (size_t i = 0; i < count && status == HR_OK; i++) {
        hr_data_file file = {shards[i].path, shards[i].rows};
        status = hr_seek_index_open(&file, 1, hr_record_schema(old), NULL, &job.index, err);
        if (status == HR_OK) status = add_entries(&job, &shards[i], err);
        hr_seek_index_close(job.index);
    }
    hr_workspace_free(&job.work);
    return status;
}
