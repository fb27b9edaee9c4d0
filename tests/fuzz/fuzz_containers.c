/* TFRecord, tar, LMDB and the names of their shards. Bytes choose the limits, the format, its options, and
 * whether the target mends the checksums and compresses the file. */
#include "choices.h"
#include "core/buffer.h"
#include "core/path.h"
#include "dataset/containers/shard_names.h"
#include "dataset/containers/tar_header.h"
#include "dataset/containers/tfrecord_frame.h"
#include "fuzz.h"

#include <stdio.h>
#include <zstd.h>

enum { AS_GIVEN, MENDED, MENDED_AND_COMPRESSED, TREATMENTS };

/* Each part of the input is a record. */
static void frame_records(hr_span rest, hr_buffer *file) {
    while (rest.size) {
        hr_span record = fuzz_next_part(&rest);
        uint8_t *head = hr_buffer_extend(file, HR_TFRECORD_HEAD + record.size + HR_TFRECORD_TAIL);
        if (!head) abort();
        hr_store_u64le(head, record.size);
        hr_store_u32le(head + HR_TFRECORD_LENGTH, hr_tfrecord_checksum(head, HR_TFRECORD_LENGTH));
        uint8_t *tail = mempcpy(head + HR_TFRECORD_HEAD, record.data, record.size);
        hr_store_u32le(tail, hr_tfrecord_checksum(record.data, record.size));
    }
}

/* A block with the magic of a header is taken for one. */
static void mend_tar_headers(hr_span archive, hr_buffer *file) {
    enum { CHECKSUM_AT = 148, CHECKSUM_SIZE = 8, MAGIC_AT = 257 };
    hr_buffer_append(file, archive.data, archive.size);
    for (size_t at = 0; at + HR_TAR_BLOCK <= file->size; at += HR_TAR_BLOCK) {
        uint8_t *block = file->data + at;
        if (memcmp(block + MAGIC_AT, "ustar", strlen("ustar")) != 0) continue;
        memset(block + CHECKSUM_AT, ' ', CHECKSUM_SIZE);
        unsigned sum = 0;
        for (size_t i = 0; i < HR_TAR_BLOCK; i++) sum += block[i];
        snprintf((char *)block + CHECKSUM_AT, CHECKSUM_SIZE, "%06o", sum);
    }
}

static const char *write_compressed(const hr_buffer *file) {
    size_t room = ZSTD_compressBound(file->size);
    uint8_t *packed = malloc(room);
    if (!packed) abort();
    const char *path =
        fuzz_write("data", (hr_span){packed, ZSTD_compress(packed, room, file->data, file->size, 1)});
    free(packed);
    return path;
}

static hr_arg write_data(hr_span rest, void (*mend)(hr_span, hr_buffer *)) {
    size_t treatment = fuzz_choose(&rest, TREATMENTS);
    if (treatment == AS_GIVEN) return hr_text("path", fuzz_write("data", rest));
    hr_buffer file = {0};
    mend(rest, &file);
    const char *path =
        treatment == MENDED ? fuzz_write("data", (hr_span){file.data, file.size}) : write_compressed(&file);
    hr_buffer_free(&file);
    return hr_text("path", path);
}

static hr_arg choose_option(hr_span *rest) {
    const hr_arg options[] = {hr_text("missing", "fail"), hr_text("missing", "empty"),
                              hr_json("columns", "[\"label\", \"image\"]")};
    return FUZZ_PICK(rest, options);
}

static void fuzz_tfrecord(hr_span rest) {
    hr_arg option = choose_option(&rest);
    fuzz_source("tfrecord", HR_ARGS(write_data(rest, frame_records), option));
}

static void fuzz_tfrecord_with_schema(hr_span rest) {
    hr_arg option = choose_option(&rest),
           schema = hr_text("schema", fuzz_write("schema", fuzz_next_part(&rest)));
    fuzz_source("tfrecord", HR_ARGS(write_data(rest, frame_records), option, schema));
}

static void fuzz_tar(hr_span rest) {
    hr_arg option = choose_option(&rest);
    fuzz_source("webdataset", HR_ARGS(write_data(rest, mend_tar_headers), option));
}

static void fuzz_lmdb(hr_span rest) {
    const hr_arg options[] = {hr_text("pixels", "rgb"), hr_text("database", "b"), hr_text("pixels", "stored"),
                              hr_text("values", "datum"), hr_text("values", "plain")};
    hr_arg option = FUZZ_PICK(&rest, options);
    fuzz_source("lmdb", HR_ARGS(hr_text("path", fuzz_write("data", rest)), option));
}

/* The first part names a set, and the others the files beside it. */
static void fuzz_shard_names(hr_span rest) {
    enum { LONGEST_NAME = 100, MOST_FILES = 8 };
    hr_arena arena = {0};
    const char *set_path = NULL;
    fuzz_clear_folder();
    for (int i = 0; rest.size && i <= MOST_FILES; i++) {
        hr_span part = fuzz_next_part(&rest);
        const char *name =
            hr_arena_printf(&arena, "%.*s", (int)HR_MIN(part.size, LONGEST_NAME), (const char *)part.data);
        if (!name || strchr(name, '/') || !name[strspn(name, ".")]) continue;
        if (set_path)
            fuzz_write(name, (hr_span){0});
        else
            set_path = hr_path_join(&arena, fuzz_folder(), name);
    }
    hr_text_list paths = {&set_path, 1};
    if (set_path && hr_expand_shard_sets(&paths, &arena, NULL) == HR_OK)
        for (size_t i = 0; paths.count > 1 && i < paths.count; i++)
            if (strcmp(paths.values[i], hr_container_shard_path(&arena, set_path, i, paths.count)) != 0)
                abort();
    hr_arena_free(&arena);
    fuzz_clear_folder();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const formats[])(hr_span) = {fuzz_tfrecord, fuzz_tfrecord_with_schema, fuzz_tar, fuzz_lmdb,
                                               fuzz_shard_names};
    hr_span rest = {data, size};
    fuzz_choose_limits(&rest);
    size_t format = fuzz_choose(&rest, HR_COUNTOF(formats));
    formats[format](rest);
    return 0;
}
