/* What containers are called. Shard 1 of 4 of "x.tar" is "x-00001-of-00004.tar". */
#ifndef HR_DATASET_CONTAINERS_SHARD_NAMES_H
#define HR_DATASET_CONTAINERS_SHARD_NAMES_H

#include "core/params.h"

/* Each ends with NULL. */
extern const char *const hr_tfrecord_endings[], *const hr_tar_endings[], *const hr_lmdb_endings[];

/* Ignores case, slashes at the end, and a last ".gz", ".zst" or the like. */
bool hr_has_ending(const char *path, const char *const *endings);

/* NULL when memory is short. A lone shard has the set's own name. */
const char *hr_container_shard_path(hr_arena *arena, const char *set_path, size_t shard, size_t count);

/* All that is named as a numbered shard of the set, of whatever count, in order. */
HR_MUST_USE hr_status hr_find_container_shards(const char *set_path, hr_arena *arena, hr_text_list *out,
                                               hr_error *err);

/* Asks `recognise` about the path or, if nothing has that name, about the first numbered shard of it. */
bool hr_recognise_container(const char *path, bool (*recognise)(const char *path));

/* Replaces each name that only numbered shards have by those, which must all be there. */
HR_MUST_USE hr_status hr_expand_shard_sets(hr_text_list *paths, hr_arena *arena, hr_error *err);

#endif
