#include "train/held_out.h"

#include "dataset/description.h"

#include <math.h>
#include <string.h>

/* The next stage of that name from *position on, which then follows it; or NULL. */
static const json_t *next_stage(const json_t *pipeline, const char *name, size_t *position) {
    const json_t *stages = json_object_get(pipeline, "stages");
    while (*position < json_array_size(stages)) {
        const json_t *stage = json_array_get(stages, (*position)++);
        const char *op = json_string_value(json_object_get(stage, "op"));
        if (op && strcmp(op, name) == 0) return stage;
    }
    return NULL;
}

static bool has_stage(const json_t *pipeline, const char *name) {
    size_t position = 0;
    return next_stage(pipeline, name, &position) != NULL;
}

static bool picks_rows(const json_t *pipeline) {
    return has_stage(pipeline, "skip") || has_stage(pipeline, "take") || has_stage(pipeline, "filter");
}

/* Where only "eval_mask_column" sets labels aside, something must keep training away from them. */
static hr_status check_training_mask(const hr_recipe *recipe, hr_error *err) {
    const hr_recipe_keys *keys = &recipe->keys;
    if (keys->mask_column || keys->epochs == 0 || picks_rows(keys->pipeline) ||
        has_stage(keys->pipeline, "split"))
        return HR_OK;
    return hr_fail(
        err, HR_ERR_INVALID,
        "%s: it has \"eval_mask_column\" but no \"mask_column\", so the held-out labels would be trained on",
        recipe->path);
}

/* A split's part, as shares of the order that `seed` gives the rows. */
typedef struct {
    double seed; /* -1 for their own order */
    double start, end;
} part;

static part part_of(const json_t *split) {
    const json_t *sizes = json_object_get(split, "sizes");
    double chosen = json_number_value(json_object_get(split, "part")), before = 0, own = 0, total = 0;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        double size = json_number_value(json_array_get(sizes, i));
        total += size;
        if ((double)i < chosen) before += size;
        if ((double)i == chosen) own = size;
    }
    bool is_in_order = json_is_false(json_object_get(split, "randomize"));
    double seed = is_in_order ? -1 : json_number_value(json_object_get(split, "seed"));
    return total > 0 ? (part){seed, before / total, (before + own) / total} : (part){seed, 0, 1};
}

/* The pipelines may split alike any number of times before they part. */
static bool splits_are_disjoint(const json_t *training, const json_t *evaluation) {
    static const double slack = 1e-9;
    for (size_t i = 0, k = 0;;) {
        const json_t *first = next_stage(training, "split", &i),
                     *second = next_stage(evaluation, "split", &k);
        if (!first || !second) return false;
        part a = part_of(first), b = part_of(second);
        if (a.seed != b.seed) return false;
        if (a.end <= b.start + slack || b.end <= a.start + slack) return true;
        if (fabs(a.start - b.start) > slack || fabs(a.end - b.end) > slack) return false;
    }
}

static hr_status check_splits(const hr_recipe *recipe, hr_error *err) {
    const hr_recipe_keys *keys = &recipe->keys;
    if (splits_are_disjoint(keys->pipeline, keys->eval_pipeline)) return HR_OK;
    const char *cause =
        has_stage(keys->pipeline, "split")
            ? "the \"split\" stages must keep different parts, and agree on \"seed\" and \"randomize\", or"
            : "\"eval_pipeline\" has a \"split\" stage but \"pipeline\" has none, so";
    return hr_fail(err, HR_ERR_INVALID, "%s: %s the held-out rows would be trained on", recipe->path, cause);
}

hr_status hr_recipe_holds_out(const hr_recipe *recipe, const char *data, bool *out, hr_error *err) {
    const hr_recipe_keys *keys = &recipe->keys;
    const json_t *source = json_object_get(keys->eval_pipeline, "source");
    bool has_own_source = source && !json_equal(source, json_object_get(keys->pipeline, "source"));
    *out = has_own_source || (source && picks_rows(keys->eval_pipeline)) || hr_source_has_split(data, "test");
    if (*out) return HR_OK;
    if (keys->eval_mask_column) {
        *out = true;
        return check_training_mask(recipe, err);
    }
    *out = has_stage(keys->eval_pipeline, "split");
    return *out ? check_splits(recipe, err) : HR_OK;
}
