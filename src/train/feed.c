#include "train/feed.h"

#include "core/schema.h"
#include "headrace/unstable.h"
#include "train/ranks/batches.h"

static hr_status add_columns(hr_feed *feed, const char *const *names, size_t count, hr_error *err) {
    hr_schema schema = {0};
    schema.columns = hr_iter_columns(feed->iter, &schema.column_count);
    for (size_t i = 0; i < count; i++)
        HR_TRY(hr_schema_require(&schema, names[i], &feed->columns[feed->batch.count++], err));
    return HR_OK;
}

static hr_status find_columns(hr_feed *feed, const hr_recipe *recipe, hr_error *err) {
    const hr_recipe_keys *keys = &recipe->keys;
    hr_text_list named = recipe->network.columns;
    const char *mask = keys->mask_column;
    if (feed->mode == HR_EVALUATING && keys->eval_mask_column) mask = keys->eval_mask_column;
    size_t most = keys->input_column.count + named.count + 2;
    feed->columns = hr_arena_array(&feed->arena, most, sizeof *feed->columns);
    feed->batch =
        (hr_batch){feed->mode, hr_arena_array(&feed->arena, most, sizeof(hr_tensor)), .has_mask = mask};
    if (!feed->columns || !feed->batch.tensors) return hr_fail_memory(err);
    HR_TRY(add_columns(feed, keys->input_column.values, keys->input_column.count, err));
    HR_TRY(add_columns(feed, named.values, named.count, err));
    HR_TRY(add_columns(feed, &keys->label_column, 1, err));
    return add_columns(feed, &mask, mask != NULL, err);
}

static hr_status check_output(hr_feed *feed, const hr_recipe *recipe, hr_error *err) {
    HR_TRY(find_columns(feed, recipe, err));
    HR_TRY(hr_feed_connect_ranks(feed, recipe, err));
    if (!hr_iter_batched(feed->iter) && !recipe->keys.row_is_batch)
        return hr_fail(err, HR_ERR_INVALID, "it needs a \"batch\" stage");
    HR_TRY(hr_iter_require_marked_padding(feed->iter, err));
    if (hr_iter_length(feed->iter) != HR_ENDLESS || (feed->mode == HR_TRAINING && recipe->keys.steps))
        return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "it repeats for ever, so an epoch would never end");
}

hr_status hr_feed_connect(hr_feed *feed, const hr_recipe *recipe, const char *origin, hr_error *err) {
    feed->classes.origin = feed->name;
    feed->classes.names = hr_iter_classes(feed->iter, &feed->classes.count);
    hr_status status = check_output(feed, recipe, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", origin);
    return status == HR_OK ? hr_iter_count(feed->iter, err)
                           : status; /* a schedule needs the number of steps */
}

void hr_feed_close(hr_feed *feed) {
    hr_row_free(feed->row);
    if (feed->owns_iter) hr_iter_free(feed->iter);
    hr_arena_free(&feed->arena);
    hr_arena_free(&feed->lent);
}

/* Moves the rows that are not padding to the front. The row is the feed's, so it may be written. */
static hr_status keep_valid(const hr_backend *mover, hr_tensor *values, const bool *valid, hr_error *err) {
    size_t bytes = hr_tensor_bytes(&(hr_tensor){values->dtype, hr_shape_drop_first(&values->shape), NULL});
    uint8_t *data = values->data;
    int64_t kept = 0;
    for (int64_t i = 0; i < values->shape.dims[0]; i++) {
        if (valid[i] && kept < i)
            HR_TRY(hr_backend_copy(mover, data + (size_t)kept * bytes, data + (size_t)i * bytes, bytes, err));
        kept += valid[i];
    }
    values->shape.dims[0] = kept;
    return HR_OK;
}

static hr_status take_column(hr_feed *feed, size_t index, hr_error *err) {
    static const hr_backend host = {0};
    hr_tensor *tensor = &feed->batch.tensors[index];
    for (size_t earlier = 0; earlier < index; earlier++) { /* its rows must not move twice */
        if (feed->columns[earlier] != feed->columns[index]) continue;
        *tensor = feed->batch.tensors[earlier];
        return HR_OK;
    }
    *tensor = *hr_row_at(feed->row, feed->columns[index]);
    bool is_on_device = hr_row_is_on_device(feed->row, feed->columns[index]);
    if (is_on_device && !feed->reader)
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: its batches are on a GPU, which only a compiled model on \"cuda\" reads",
                       feed->name);
    const bool *valid = tensor->shape.rank ? hr_row_validity(feed->row, (size_t)tensor->shape.dims[0]) : NULL;
    return valid ? keep_valid(is_on_device ? feed->reader : &host, tensor, valid, err) : HR_OK;
}

static hr_status fill_batch(hr_feed *feed, hr_error *err) {
    if (feed->reader) HR_TRY(hr_row_use_on_stream(feed->row, feed->reader->accelerator->stream, err));
    hr_batch *batch = &feed->batch;
    for (size_t i = 0; i < batch->count; i++) HR_TRY(take_column(feed, i, err));
    const hr_shape *shape = &batch->tensors[0].shape;
    batch->samples = shape->rank ? (uint64_t)shape->dims[0] : 1;
    return HR_OK;
}

static hr_status take_row(hr_feed *feed, hr_error *err) {
    hr_row_free(feed->row);
    HR_TRY(hr_iter_next(feed->iter, &feed->row, err));
    return feed->row ? fill_batch(feed, err) : HR_OK;
}

hr_status hr_feed_next_unless(hr_feed *feed, hr_status status, hr_error *err) {
    do {
        HR_TRY(hr_feed_meet_ranks(feed, status == HR_OK ? take_row(feed, err) : status, err));
    } while (feed->row && feed->batch.samples == 0); /* every row of a batch may have been skipped */
    return HR_OK;
}

hr_status hr_feed_next(hr_feed *feed, hr_error *err) {
    return hr_feed_next_unless(feed, HR_OK, err);
}

hr_status hr_feed_fail_empty(const hr_feed *feed, hr_error *err) {
    return hr_fail(err, HR_ERR_TYPE, "%s: the pipeline gives no samples to %s", feed->name,
                   feed->mode == HR_TRAINING ? "train on" : "evaluate");
}
