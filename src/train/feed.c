#include "train/feed.h"

#include "core/path.h"
#include "core/schema.h"
#include "dataset/description.h"

#include <string.h>

static const char *pipeline_key(hr_mode mode) {
    return mode == HR_TRAINING ? "pipeline" : "eval_pipeline";
}

static hr_status check_output(hr_feed *feed, const hr_recipe_keys *keys, hr_error *err) {
    hr_schema schema = {0};
    schema.columns = hr_iter_columns(feed->iter, &schema.column_count);
    HR_TRY(hr_schema_require(&schema, keys->input_column, &feed->input_column, err));
    HR_TRY(hr_schema_require(&schema, keys->label_column, &feed->label_column, err));
    if (!hr_iter_batched(feed->iter)) return hr_fail(err, HR_ERR_INVALID, "it needs a \"batch\" stage");
    if (hr_iter_length(feed->iter) == HR_ENDLESS)
        return hr_fail(err, HR_ERR_INVALID, "it repeats for ever, so an epoch would never end");
    return HR_OK;
}

static hr_status describe(const hr_feed *feed, const hr_recipe *recipe, const char *origin, hr_arena *scratch,
                          hr_pipeline **out, hr_error *err) {
    json_t *description = feed->mode == HR_TRAINING ? recipe->keys.pipeline : recipe->keys.eval_pipeline;
    if (!description)
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: \"eval_pipeline\" is missing, and is needed to evaluate on %s", recipe->path,
                       feed->path);
    const char *folder = hr_path_folder(scratch, recipe->path);
    if (!folder || !origin) return hr_fail_memory(err);
    json_t *sourceless = json_copy(description);
    if (!sourceless) return hr_fail_memory(err);
    json_object_del(sourceless, "source");
    hr_status status = hr_pipeline_from_json(sourceless, folder, origin, out, err);
    json_decref(sourceless);
    if (status != HR_OK) return status;
    if (!json_object_get(description, "seed")) hr_pipeline_seed(*out, recipe->keys.seed);
    const char *split = feed->mode == HR_TRAINING ? "train" : "test";
    const char *usage = hr_source_has_split(feed->path, split) ? split : NULL;
    hr_pipeline_complete_source(*out, json_object_get(description, "source"), feed->path, usage,
                                recipe->keys.seed);
    return HR_OK;
}

hr_status hr_feed_open(hr_feed *feed, const hr_recipe *recipe, hr_mode mode, const char *path,
                       const hr_arg *run_options, const hr_observer *observer, hr_error *err) {
    *feed = (hr_feed){.path = path, .mode = mode, .classes.origin = path};
    hr_arena scratch = {0};
    hr_pipeline *pipeline = NULL;
    const char *origin = hr_arena_printf(&scratch, "%s: %s", recipe->path, pipeline_key(mode));
    hr_status status = describe(feed, recipe, origin, &scratch, &pipeline, err);
    if (status != HR_OK) goto done;
    if (observer) hr_pipeline_observe(pipeline, observer);
    status = hr_iter_open(pipeline, run_options, &feed->iter, err);
    if (status != HR_OK) goto done;
    feed->classes.names = hr_iter_classes(feed->iter, &feed->classes.count);
    status = check_output(feed, &recipe->keys, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", origin);
    if (status == HR_OK) status = hr_iter_count(feed->iter, err); /* the schedule needs the number of steps */
done:
    hr_pipeline_free(pipeline);
    hr_arena_free(&scratch);
    return status;
}

void hr_feed_close(hr_feed *feed) {
    hr_row_free(feed->row);
    hr_iter_free(feed->iter);
}

/* Moves the rows that are not padding to the front. The row is the feed's, so it may be written. */
static void keep_valid(hr_tensor *values, const bool *valid) {
    size_t bytes = hr_tensor_bytes(&(hr_tensor){values->dtype, hr_shape_drop_first(&values->shape), NULL});
    uint8_t *data = values->data;
    int64_t kept = 0;
    for (int64_t i = 0; i < values->shape.dims[0]; i++) {
        if (valid[i] && kept < i) memcpy(data + (size_t)kept * bytes, data + (size_t)i * bytes, bytes);
        kept += valid[i];
    }
    values->shape.dims[0] = kept;
}

static hr_batch batch_of(const hr_feed *feed) {
    hr_tensor input = *hr_row_at(feed->row, feed->input_column),
              labels = *hr_row_at(feed->row, feed->label_column);
    const hr_tensor *valid = hr_row_get(feed->row, "_valid");
    if (!valid || valid->dtype != HR_BOOL || valid->shape.rank != 1) return (hr_batch){input, labels};
    keep_valid(&input, valid->data);
    if (feed->label_column == feed->input_column) return (hr_batch){input, input};
    keep_valid(&labels, valid->data);
    return (hr_batch){input, labels};
}

hr_status hr_feed_next(hr_feed *feed, hr_batch *batch, hr_error *err) {
    do {
        hr_row_free(feed->row);
        HR_TRY(hr_iter_next(feed->iter, &feed->row, err));
        if (!feed->row) return HR_OK;
        *batch = batch_of(feed);
    } while (batch->input.shape.dims[0] == 0); /* every row of a batch may have been skipped */
    return HR_OK;
}
