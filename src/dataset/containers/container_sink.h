/* Writing rows as shards of a container format, which says only how a row and a file are laid out. */
#ifndef HR_DATASET_CONTAINERS_CONTAINER_SINK_H
#define HR_DATASET_CONTAINERS_CONTAINER_SINK_H

#include "dataset/containers/file_writer.h"
#include "dataset/sink.h"

typedef struct {
    const hr_schema *schema;
    const void *plan; /* from the format's `prepare` */
    uint64_t number;  /* counted over all shards */
    const hr_tensor *values;
    hr_arena *scratch;
} hr_row_to_encode;

/* The shard that is being written. */
typedef struct {
    const char *path;
    hr_staged_file *file;
    hr_file_writer *writer; /* of `file`; NULL for a format whose shards are folders */
    hr_span stored_schema;
    uint64_t first_row, rows; /* `rows` counts those added so far */
    void *state;              /* the format's own */
} hr_container_shard;

/* `begin`, `end` and `release` are optional. */
typedef struct {
    const char *file_in_folder; /* a shard is a folder with this file; or NULL */
    bool first_row_has_schema;  /* a row is a protobuf message, and a shard's first gets one more field */

    /* Refuses what cannot be stored. */
    hr_status (*prepare)(const hr_schema *schema, hr_arena *arena, const void **plan, hr_error *err);

    /* The bytes must not depend on the shard, which may not be known yet. */
    hr_status (*encode)(const hr_row_to_encode *row, hr_buffer *out, hr_error *err);

    hr_status (*begin)(hr_container_shard *shard, hr_error *err);
    hr_status (*add)(hr_container_shard *shard, hr_span encoded, hr_error *err);
    hr_status (*end)(hr_container_shard *shard, hr_error *err);
    void (*release)(void *state); /* ended or not */
} hr_container_format;

extern const hr_container_format hr_tfrecord_format, hr_tar_format, hr_lmdb_format;

/* Free it even if this fails. */
HR_MUST_USE hr_status hr_container_sink_create(const hr_container_format *format,
                                               const hr_sink_request *request, hr_sink **out, hr_error *err);

#endif
