#include "train/model_files/trimming.h"

#include <string.h>

const char *hr_op_named_in(const json_t *step) {
    const char *op = json_string_value(json_object_get(step, "op"));
    return op ? op : "";
}

static bool is(const json_t *stage, const char *op) {
    return strcmp(hr_op_named_in(stage), op) == 0;
}

bool hr_is_batch_stage(const json_t *stage) {
    return is(stage, "batch") || is(stage, "padded_batch") || is(stage, "bucket_batch_by_length");
}

static bool picks_rows(const json_t *stage) {
    static const char *const pickers[] = {"shuffle", "block_shuffle", "split",  "skip", "take",
                                          "filter",  "shard",         "repeat", "cache"};
    for (size_t i = 0; i < HR_COUNTOF(pickers); i++)
        if (is(stage, pickers[i])) return true;
    return strstr(hr_op_named_in(stage), "_sampler");
}

/* Most settings are a value or a list of them. */
static size_t count_of(const json_t *setting) {
    return json_is_array(setting) ? json_array_size(setting) : setting != NULL;
}

static json_t *entry_of(json_t *setting, size_t index) {
    return json_is_array(setting) ? json_array_get(setting, index) : setting;
}

static const char *name_in(json_t *setting, size_t index) {
    const char *name = json_string_value(entry_of(setting, index));
    return name ? name : "";
}

/* Rows overtake each other unless there is one bucket, or each leaves at once. */
static bool keep_order_of_buckets(json_t *stage) {
    if (json_is_true(json_object_get(stage, "pad_to_bucket_boundary")))
        return json_object_set_new(stage, "bucket_batch_sizes", json_integer(1)) == 0;
    json_t *sizes = json_object_get(stage, "bucket_batch_sizes");
    return count_of(sizes) == 0 ||
           (json_object_set(stage, "bucket_batch_sizes", entry_of(sizes, count_of(sizes) - 1)) == 0 &&
            json_object_set_new(stage, "bucket_boundaries", json_integer(INT32_MAX)) == 0);
}

bool hr_keep_every_row(json_t *pipeline) {
    json_t *stages = json_object_get(pipeline, "stages");
    for (size_t i = json_array_size(stages); i-- > 0;) {
        json_t *stage = json_array_get(stages, i);
        if (hr_is_batch_stage(stage)) json_object_del(stage, "drop_remainder");
        if (is(stage, "bucket_batch_by_length") && !keep_order_of_buckets(stage)) return false;
        if (picks_rows(stage)) json_array_remove(stages, i);
    }
    return true;
}

static bool any_is_needed(const json_t *needed, json_t *names) {
    for (size_t i = 0; i < count_of(names); i++)
        if (json_object_get(needed, name_in(names, i))) return true;
    return false;
}

static bool need(json_t *needed, json_t *names) {
    for (size_t i = 0; i < count_of(names); i++)
        if (json_object_set_new(needed, name_in(names, i), json_true()) != 0) return false;
    return true;
}

static void forget(json_t *needed, json_t *names) {
    for (size_t i = 0; i < count_of(names); i++) json_object_del(needed, name_in(names, i));
}

/* Takes what is not needed out of a list of names, and out of the list that runs beside it. */
static void shorten(const json_t *needed, json_t *names, json_t *beside) {
    bool is_paired = json_array_size(beside) == json_array_size(names);
    for (size_t i = json_array_size(names); i-- > 0;) {
        if (json_object_get(needed, name_in(names, i))) continue;
        json_array_remove(names, i);
        if (is_paired) json_array_remove(beside, i);
    }
}

static const char *const followers[] = {"boxes", "per_box", "masks", "key_points"};

/* Whether any of the columns that follow a map's picture is needed. If none is, the map forgets them. */
static bool keep_followers(json_t *map, const json_t *needed) {
    static const char *const settings[] = {"box_format", "min_visibility", "mask_fill", "flipped_key_points"};
    for (size_t i = 0; i < HR_COUNTOF(followers); i++)
        if (any_is_needed(needed, json_object_get(map, followers[i]))) return true;
    for (size_t i = 0; i < HR_COUNTOF(followers); i++) json_object_del(map, followers[i]);
    for (size_t i = 0; i < HR_COUNTOF(settings); i++) json_object_del(map, settings[i]);
    return false;
}

static bool pass_map(json_t *stages, size_t index, json_t *needed) {
    json_t *map = json_array_get(stages, index), *made = json_object_get(map, "output_columns");
    json_t *read = json_object_get(map, json_object_get(map, "columns") ? "columns" : "column");
    if (!keep_followers(map, needed) && !any_is_needed(needed, made ? made : read))
        return json_array_remove(stages, index) == 0;
    forget(needed, made);
    for (size_t i = 0; i < HR_COUNTOF(followers); i++)
        if (!need(needed, json_object_get(map, followers[i]))) return false;
    return need(needed, read);
}

static bool pass_rename(json_t *stages, size_t index, json_t *needed) {
    json_t *stage = json_array_get(stages, index);
    json_t *before = json_object_get(stage, "input_columns"),
           *after = json_object_get(stage, "output_columns");
    if (!any_is_needed(needed, after)) return json_array_remove(stages, index) == 0;
    shorten(needed, after, before);
    forget(needed, after);
    return need(needed, before);
}

/* NAME_length is made from NAME. */
static bool pass_lengths(json_t *needed) {
    static const char suffix[] = "_length";
    json_t *sources = json_array(), *unused;
    const char *name;
    void *next;
    bool is_whole = sources;
    json_object_foreach_safe(needed, next, name, unused) {
        size_t stem = strlen(name) - HR_MIN(strlen(name), strlen(suffix));
        if (strcmp(name + stem, suffix) != 0) continue;
        is_whole &= json_array_append_new(sources, json_stringn(name, stem)) == 0;
        json_object_del(needed, name);
    }
    is_whole = is_whole && need(needed, sources);
    json_decref(sources);
    return is_whole;
}

/* Other columns are left out before it, since without their maps they may not stack. */
static bool pass_batch(json_t *stages, size_t index, json_t *needed) {
    json_t *stage = json_array_get(stages, index), *padded = json_object_get(stage, "columns");
    json_object_del(needed, "_valid");
    if (json_is_true(json_object_get(stage, "lengths")) && !pass_lengths(needed)) return false;
    if (any_is_needed(needed, padded)) shorten(needed, padded, json_object_get(stage, "pad_value"));
    if (!need(needed, padded) || !need(needed, json_object_get(stage, "column"))) return false;
    json_t *kept = json_array(), *unused;
    const char *name;
    int failed = 0;
    json_object_foreach(needed, name, unused) failed |= json_array_append_new(kept, json_string(name));
    json_t *projection = json_pack("{s:s, s:o}", "op", "project", "columns", kept);
    return (json_array_insert_new(stages, index, projection) | failed) == 0;
}

/* From what is needed after a stage to what is needed before it. */
static bool pass_stage(json_t *stages, size_t index, json_t *needed) {
    json_t *stage = json_array_get(stages, index);
    if (is(stage, "map")) return pass_map(stages, index, needed);
    if (is(stage, "rename")) return pass_rename(stages, index, needed);
    if (is(stage, "project")) return json_array_remove(stages, index) == 0;
    if (hr_is_batch_stage(stage)) return pass_batch(stages, index, needed);
    return need(needed, json_object_get(stage, "columns"));
}

bool hr_keep_columns(json_t *pipeline, json_t *needed) {
    json_t *stages = json_object_get(pipeline, "stages"), *source = json_object_get(pipeline, "source");
    for (size_t i = json_array_size(stages); i-- > 0;)
        if (!pass_stage(stages, i, needed)) return false;
    if (json_object_get(needed, "label") || !json_object_get(source, "label_column")) return true;
    json_object_del(source, "label_column");
    json_object_del(source, "classes");
    return true;
}
