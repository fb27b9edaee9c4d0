/* The JSON at the start of a shard. */
#ifndef HR_MINDRECORD_HEADER_H
#define HR_MINDRECORD_HEADER_H

#include "core/buffer.h"
#include "core/file.h"
#include "mindrecord/format.h"
#include "mindrecord/mapping.h"

/* A view: whoever hands one out owns what it points at. */
typedef struct {
    /* The same in every shard of a set. */
    hr_record_geometry geometry;
    bool packed;          /* integer arrays are packed, as version 3.0 has them */
    uint64_t bytes_saved; /* by that packing */
    const hr_record_mapping *mapping;
    const size_t *index_fields; /* positions in the mapping's fields */
    size_t index_field_count;
    const char *const *shard_names;
    size_t shard_count;
    const char *set_id; /* empty unless Headrace wrote the set */

    size_t shard_id;
    const hr_record_group *groups;
    size_t group_count;
    uint64_t checksums_at; /* in the file; 0 if the shard has none */
} hr_record_header;

/* Where in the file the last record ends; 0 without rows. */
uint64_t hr_header_records_end(const hr_record_header *header);

/* Checks that the header agrees with itself, but not that the pages are there. Messages name the file. */
HR_MUST_USE hr_status hr_header_read(hr_file *file, hr_arena *arena, hr_record_header *out, hr_error *err);

/* The names of a set's shards, and their text in a header. */
typedef struct {
    const char *const *names;
    size_t count;
    const char *text;
} hr_known_shards;

HR_MUST_USE hr_status hr_header_know_shards(const hr_record_header *header, hr_arena *arena,
                                            hr_known_shards *out, hr_error *err);

/* As hr_header_read(). Every shard names all, so parsing the names anew would take the square of their
 * number. If they are the known ones, `out` borrows them. */
HR_MUST_USE hr_status hr_header_read_sibling(hr_file *file, const hr_known_shards *known, hr_arena *arena,
                                             hr_record_header *out, hr_error *err);

/* Replaces the contents of `out` with the first bytes of the shard: the length, then the JSON. The names of
 * the shards come from `known`, for the same reason. */
HR_MUST_USE hr_status hr_header_encode(const hr_record_header *header, const hr_known_shards *known,
                                       hr_buffer *out, hr_error *err);

#endif
