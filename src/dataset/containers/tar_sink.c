#include "dataset/containers/container_sink.h"
#include "dataset/containers/tar_header.h"
#include "dataset/containers/tar_members.h"

#include <stdio.h>

static hr_status prepare(const hr_schema *schema, hr_arena *arena, const void **plan, hr_error *err) {
    *plan = hr_members_of_schema(schema, arena);
    return *plan ? HR_OK : hr_fail_memory(err);
}

/* The key is the row's number: a column could repeat a value, and its rows would then merge. */
static hr_status encode(const hr_row_to_encode *row, hr_buffer *out, hr_error *err) {
    const hr_member *members = row->plan;
    for (size_t i = 0; i < row->schema->column_count; i++) {
        const hr_tensor *value = &row->values[i];
        const char *suffix = members[i].suffix;
        if (members[i].form == HR_MEMBER_PICTURE)
            suffix = hr_picture_extension_of(*(const hr_span *)value->data);
        char name[101];
        snprintf(name, sizeof name, "%010" PRIu64 ".%s", row->number, suffix);
        size_t at = hr_tar_begin_member(out);
        HR_TRY(hr_member_write(members[i].form, &row->schema->columns[i], value, row->scratch, out, err));
        hr_tar_end_member(out, at, name);
    }
    return out->size > INT32_MAX ? hr_fail(err, HR_ERR_UNSUPPORTED, "a sample must be smaller than 2 GiB")
                                 : HR_OK;
}

static hr_status add(hr_container_shard *shard, hr_span encoded, hr_error *err) {
    return hr_file_writer_add(shard->writer, encoded.data, encoded.size, err);
}

static hr_status begin(hr_container_shard *shard, hr_error *err) {
    hr_buffer header = {0};
    hr_tar_put_comment(&header, shard->stored_schema);
    hr_status status =
        header.failed ? hr_fail_memory(err) : add(shard, (hr_span){header.data, header.size}, err);
    hr_buffer_free(&header);
    return status;
}

/* Python's tarfile refuses a global header that no member follows, so an empty shard gets a folder. */
static hr_status end(hr_container_shard *shard, hr_error *err) {
    static const uint8_t zeros[2 * HR_TAR_BLOCK];
    hr_buffer last = {0};
    if (shard->rows == 0) hr_tar_put_folder(&last, "./");
    hr_buffer_append(&last, zeros, sizeof zeros);
    hr_status status = last.failed ? hr_fail_memory(err) : add(shard, (hr_span){last.data, last.size}, err);
    hr_buffer_free(&last);
    return status;
}

const hr_container_format hr_tar_format = {
    .prepare = prepare, .encode = encode, .begin = begin, .add = add, .end = end};
