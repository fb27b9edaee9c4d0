/* The stages that the planner knows by name, with their parameters. */
#ifndef HR_DATASET_STAGES_KNOWN_H
#define HR_DATASET_STAGES_KNOWN_H

#include "core/tensor.h"
#include "dataset/stage.h"

enum { HR_DEEPEST_PREFETCH = 1024, HR_MOST_BUCKETS = 256, HR_MOST_BINS = 256 };

typedef struct {
    const char *column;
    hr_text_list columns, output_columns;
    json_t *transforms;

    /* The columns that follow the picture. */
    const char *boxes;
    hr_text_list per_box, masks, key_points;
    int box_format;
    double min_visibility, mask_fill;
    hr_int_list flipped_key_points;
} hr_map_params;

static inline bool hr_map_has_followers(const hr_map_params *params) {
    return params->boxes || params->masks.count || params->key_points.count;
}

bool hr_lists_name(hr_text_list names, const char *name);

/* Of a user's transform or predicate. */
typedef struct {
    const char *name;
    hr_text_list columns;
    bool random;
    int64_t group;
} hr_function_params;

typedef struct {
    int64_t buffer_size;
} hr_shuffle_params;

typedef struct {
    int64_t count;
} hr_count_params;

/* The input's epoch that serves one pass of a repeat. */
uint64_t hr_repeat_epoch(const hr_count_params *params, uint64_t epoch, uint64_t pass);

typedef struct {
    hr_number_list sizes;
    int64_t part, seed;
    bool randomize;
} hr_split_params;

typedef struct {
    const char *column;
    int comparison;
    hr_number_list value;
    hr_text_list text;
    bool length;
} hr_filter_params;

HR_MUST_USE hr_status hr_filter_check_column(const hr_filter_params *params, const hr_column *column,
                                             hr_error *err);
bool hr_filter_keeps(const hr_filter_params *params, const hr_tensor *value);

typedef struct {
    hr_text_list columns;
    int64_t size;
    bool drop_remainder;
} hr_flat_map_params;

typedef struct {
    hr_text_list columns;
} hr_project_params;

typedef struct {
    hr_text_list input_columns, output_columns;
} hr_rename_params;

typedef struct {
    int64_t length, bins;
    hr_text_list columns;
    hr_number_list pad_value;
    bool split, drop_remainder;
} hr_pack_params;

/* Of all three stages that batch; each has only some of the keys. */
typedef struct {
    int64_t size;
    bool drop_remainder, pad;

    hr_text_list columns;
    hr_number_list pad_value;
    hr_int_list pad_shape;
    bool truncate, lengths;

    const char *column;
    hr_int_list bucket_boundaries, bucket_batch_sizes;
    bool pad_to_bucket_boundary;
} hr_batch_params;

size_t hr_bucket_of(const hr_batch_params *params, int64_t length);

/* The rows of a full batch. `bucket` is 0 where there are no buckets. */
size_t hr_batch_size(const hr_batch_params *params, size_t bucket);

typedef struct {
    const char *path, *key;
    hr_text_list columns;
} hr_cache_params;

typedef struct {
    int64_t size;
} hr_prefetch_params;

extern const hr_stage_kind hr_stage_map, hr_stage_transform, hr_stage_predicate, hr_stage_shuffle,
    hr_stage_repeat, hr_stage_shard, hr_stage_take, hr_stage_skip, hr_stage_split, hr_stage_filter,
    hr_stage_flat_map, hr_stage_project, hr_stage_rename, hr_stage_pack, hr_stage_batch,
    hr_stage_padded_batch, hr_stage_bucket_batch_by_length, hr_stage_cache, hr_stage_prefetch;

/* For a descriptor's check. */
HR_MUST_USE hr_status hr_refuse_repeated(const char *key, hr_text_list names, hr_error *err);

#endif
