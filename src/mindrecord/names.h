/* What the files of a set are called, and finding them from the name that the set was written under. */
#ifndef HR_MINDRECORD_NAMES_H
#define HR_MINDRECORD_NAMES_H

#include "core/arena.h"
#include "core/error.h"
#include "mindrecord/header.h"

/* These two give NULL when memory is short. */
const char *hr_shard_path(hr_arena *arena, const char *set_path, size_t shard, size_t shard_count);
const char *hr_index_path(hr_arena *arena, const char *shard_path);

/* HR_ERR_INVALID if MindSpore could not open a shard of this name. */
HR_MUST_USE hr_status hr_check_shard_name(const char *path, hr_error *err);

typedef struct {
    const char **paths;
    size_t count;
} hr_path_list;

/* The paths of every shard in the set of the shard at `path`. If that was renamed, the others must have been
 * renamed alike: whatever has their old names now may be another set. */
HR_MUST_USE hr_status hr_sibling_paths(const char *path, const hr_record_header *header, hr_arena *arena,
                                       hr_path_list *out, hr_error *err);

/* What the name of a set stands for when no file has that very name. */
typedef struct {
    hr_path_list files; /* none; one shard, which knows the others; or sets of one shard each */
    bool separate;      /* the last of these */
} hr_numbered_set;

HR_MUST_USE hr_status hr_find_numbered_set(const char *set_path, hr_arena *arena, hr_numbered_set *out,
                                           hr_error *err);

/* As hr_record_recognise(), for a writer: a file that cannot be read is a failure. */
HR_MUST_USE hr_status hr_check_for_shard(const char *path, bool *is_shard, hr_error *err);

/* Every numbered file whose header shows that it is a shard of a set called `set_path`. */
HR_MUST_USE hr_status hr_find_numbered_shards(const char *set_path, hr_arena *arena, hr_path_list *out,
                                              hr_error *err);

#endif
