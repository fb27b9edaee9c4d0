#include "train/ranks/batches.h"

#include "core/group.h"
#include "engine/pipeline/slicing.h"

#include <stdlib.h>
#include <string.h>

enum { EPOCH_HAS_ENDED = -1, HAS_FAILED = -2 }; /* in place of a number of rows */

hr_status hr_feed_connect_ranks(hr_feed *feed, const hr_recipe *recipe, hr_error *err) {
    if (hr_group_size() == 1) return HR_OK;
    feed->reads_whole_rows = hr_ranks_read_whole_rows(recipe);
    int rank = feed->reads_whole_rows ? 0 : hr_group_rank(),
        world = feed->reads_whole_rows ? 1 : hr_group_size();
    if (!hr_iter_is_of_rank(feed->iter, rank, world))
        return hr_fail(err, HR_ERR_INVALID, "on rank %d of %d, its \"rank\" must be %d and its \"world\" %d",
                       hr_group_rank(), hr_group_size(), rank, world);
    feed->rows_by_rank = hr_arena_array(&feed->arena, (size_t)hr_group_size(), sizeof *feed->rows_by_rank);
    return feed->rows_by_rank ? HR_OK : hr_fail_memory(err);
}

static size_t row_bytes(const hr_tensor *tensor) {
    return hr_tensor_bytes(&(hr_tensor){tensor->dtype, hr_shape_drop_first(&tensor->shape), NULL});
}

static hr_status take_own_rows(hr_feed *feed, hr_error *err) {
    hr_batch *batch = &feed->batch;
    int64_t rows = (int64_t)batch->samples, rank = hr_group_rank(), size = hr_group_size();
    for (size_t i = 0; i < batch->count; i++) {
        const hr_shape *shape = &batch->tensors[i].shape;
        if (shape->rank == 0 || shape->dims[0] != rows)
            return hr_fail(err, HR_ERR_TYPE,
                           "%s: ranks cannot share a batch of %" PRId64 " with a column of %s", feed->name,
                           rows, hr_shape_format(shape).text);
    }
    if (!feed->reads_whole_rows || rows == 0) return HR_OK;
    int64_t first = rank * rows / size, count = (rank + 1) * rows / size - first;
    for (hr_tensor *tensor = batch->tensors; tensor < batch->tensors + batch->count; tensor++) {
        tensor->data = (uint8_t *)tensor->data + (size_t)first * row_bytes(tensor);
        tensor->shape.dims[0] = count;
    }
    batch->samples = (uint64_t)count;
    return HR_OK;
}

/* A real row, since a network may refuse an empty batch, and may make NaN of zeros. */
static hr_status lend_a_row(hr_feed *feed, int lender, hr_error *err) {
    hr_batch *batch = &feed->batch;
    hr_arena_reset(&feed->lent);
    for (size_t i = 0; i < batch->count; i++) {
        hr_tensor row = batch->tensors[i];
        row.shape.dims[0] = 1;
        HR_TRY(hr_group_broadcast(&row.shape, sizeof row.shape, lender, err));
        bool lends = hr_group_rank() == lender;
        if (!lends || feed->reader) row.data = hr_arena_alloc(&feed->lent, HR_MAX(hr_tensor_bytes(&row), 1));
        if (!row.data && hr_tensor_bytes(&row) > 0) return hr_fail_memory(err);
        if (lends && feed->reader) /* the batch may lie on a GPU, which MPI cannot read */
            HR_TRY(
                hr_backend_fetch(feed->reader, row.data, batch->tensors[i].data, hr_tensor_bytes(&row), err));
        HR_TRY(hr_group_broadcast(row.data, hr_tensor_bytes(&row), lender, err));
        if (batch->slice.is_stand_in) batch->tensors[i] = row;
    }
    return HR_OK;
}

static hr_status place_slice(hr_feed *feed, hr_error *err) {
    hr_batch *batch = &feed->batch;
    int64_t own = (int64_t)batch->samples, fewest = own;
    int fullest = 0;
    batch->samples = 0;
    for (int rank = 0; rank < hr_group_size(); rank++) {
        int64_t rows = feed->rows_by_rank[rank];
        if (rank == hr_group_rank()) batch->first_row = (int64_t)batch->samples;
        batch->samples += (uint64_t)rows;
        fewest = HR_MIN(fewest, rows);
        if (rows > feed->rows_by_rank[fullest]) fullest = rank;
    }
    batch->slice = (hr_batch_slice){HR_MAX(own, 1), feed->rows_by_rank[fullest], .is_stand_in = own == 0};
    return fewest == 0 && batch->samples > 0 ? lend_a_row(feed, fullest, err) : HR_OK;
}

hr_status hr_feed_meet_ranks(hr_feed *feed, hr_status status, hr_error *err) {
    if (hr_group_size() == 1) return status;
    if (status == HR_OK && feed->row) status = take_own_rows(feed, err);
    int64_t own = feed->row ? (int64_t)feed->batch.samples : EPOCH_HAS_ENDED;
    if (status != HR_OK) own = HAS_FAILED;
    HR_TRY(hr_group_gather(&own, feed->rows_by_rank, sizeof own, err));
    int ended = 0;
    for (int rank = 0; rank < hr_group_size(); rank++) {
        ended += feed->rows_by_rank[rank] == EPOCH_HAS_ENDED;
        if (feed->rows_by_rank[rank] != HAS_FAILED) continue;
        feed->hindmost_rank = rank;
        return hr_group_agree(status, err);
    }
    if (ended == 0) return place_slice(feed, err);
    if (ended == hr_group_size()) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "%s: the epoch has ended on only %d of the %d ranks, so their data differ", feed->name,
                   ended, hr_group_size());
}

hr_status hr_feed_common_state(hr_feed *feed, char **state, hr_error *err) {
    HR_TRY(hr_iter_state(feed->iter, state, err));
    if (hr_group_size() == 1) return HR_OK;
    uint64_t size = strlen(*state) + 1;
    HR_TRY(hr_group_broadcast(&size, sizeof size, feed->hindmost_rank, err));
    char *room = realloc(*state, size);
    if (!room) return hr_fail_memory(err);
    *state = room;
    return hr_group_broadcast(room, size, feed->hindmost_rank, err);
}
