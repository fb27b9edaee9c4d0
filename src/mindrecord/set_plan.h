/* What a set will be, whatever its layout. */
#ifndef HR_MINDRECORD_SET_PLAN_H
#define HR_MINDRECORD_SET_PLAN_H

#include "mindrecord/header.h"
#include "mindrecord/writer.h"

/* Starts as {0}, and must not move once it is made. */
typedef struct {
    const char *path;
    hr_record_options options;
    hr_record_mapping mapping;
    hr_record_header header; /* what its shards share, but for the geometry */
    hr_known_shards known_shards;
    char set_id[17];
    uint64_t bare_header; /* the size of a header without pages */
    const char *const *shard_paths;
    hr_team_share own; /* the shards that this process writes */
} hr_set_plan;

/* Checks the options and the names, and touches no file. */
HR_MUST_USE hr_status hr_plan_set(hr_set_plan *plan, const char *path, const hr_schema *schema,
                                  const hr_record_options *options, hr_arena *arena, hr_error *err);

/* `shard` may be the number of shards. */
uint64_t hr_plan_first_row(const hr_set_plan *plan, size_t shard);

/* The most bytes that a record may take with its length. */
uint64_t hr_plan_record_limit(const hr_set_plan *plan);

HR_MUST_USE hr_status hr_fail_header_size(const hr_set_plan *plan, uint64_t size, uint64_t needed,
                                          hr_error *err);

#endif
