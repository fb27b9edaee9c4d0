#include "dataset/containers/container_sink.h"
#include "dataset/containers/example.h"
#include "dataset/containers/tfrecord_frame.h"

static hr_status prepare(const hr_schema *schema, hr_arena *arena, const void **plan, hr_error *err) {
    (void)arena;
    *plan = NULL;
    return hr_example_check_names(schema, err);
}

static hr_status encode(const hr_row_to_encode *row, hr_buffer *out, hr_error *err) {
    return hr_example_write(row->schema, NULL, row->values, row->scratch, out, err);
}

static hr_status add(hr_container_shard *shard, hr_span record, hr_error *err) {
    uint8_t head[HR_TFRECORD_HEAD], tail[HR_TFRECORD_TAIL];
    hr_store_u64le(head, record.size);
    hr_store_u32le(head + HR_TFRECORD_LENGTH, hr_tfrecord_checksum(head, HR_TFRECORD_LENGTH));
    hr_store_u32le(tail, hr_tfrecord_checksum(record.data, record.size));
    HR_TRY(hr_file_writer_add(shard->writer, head, sizeof head, err));
    HR_TRY(hr_file_writer_add(shard->writer, record.data, record.size, err));
    return hr_file_writer_add(shard->writer, tail, sizeof tail, err);
}

const hr_container_format hr_tfrecord_format = {
    .first_row_has_schema = true, .prepare = prepare, .encode = encode, .add = add};
