/* An iterator's rows, as the batches that a model takes. */
#ifndef HR_TRAIN_FEED_H
#define HR_TRAIN_FEED_H

#include "engine/graph/graph.h"
#include "headrace/iter.h"
#include "ops/backend.h"
#include "train/classes.h"
#include "train/recipe.h"

typedef enum { HR_TRAINING, HR_EVALUATING } hr_mode;

/* Views of a row. In order: the inputs, the columns that layers name, the labels, and the mask if there is
 * one. */
typedef struct {
    hr_mode mode;
    hr_tensor *tensors;
    size_t count;
    bool has_mask;
    uint64_t samples; /* at least 1, over all ranks */
    hr_batch_slice slice;
    int64_t first_row; /* of the slice */
} hr_batch;

/* Starts as {0}, which is a feed that is not open. */
typedef struct {
    const char *name; /* for messages */
    hr_mode mode;
    hr_iter *iter;
    bool owns_iter;
    hr_classes classes;
    size_t *columns; /* by tensor of the batch */
    hr_row *row;     /* holds the memory of the batch */
    hr_batch batch;
    hr_arena arena;
    const hr_backend *reader; /* if it can take columns on a GPU; set before the first batch */

    /* Among several ranks. */
    bool reads_whole_rows;
    int64_t *rows_by_rank;
    int hindmost_rank; /* after a failure, one that has not taken the batch */
    hr_arena lent;     /* the row of a stand-in */
} hr_feed;

/* Finds the recipe's columns, once the first four fields are set. Messages start with `origin`. */
HR_MUST_USE hr_status hr_feed_connect(hr_feed *feed, const hr_recipe *recipe, const char *origin,
                                      hr_error *err);
void hr_feed_close(hr_feed *feed);

/* Takes the next batch that has any samples, which lives until the next call. At the end of an epoch,
 * `feed->row` is NULL. */
HR_MUST_USE hr_status hr_feed_next(hr_feed *feed, hr_error *err);

/* The same, unless `status` is a failure on any rank, such as a cancellation. Then all give that. */
HR_MUST_USE hr_status hr_feed_next_unless(hr_feed *feed, hr_status status, hr_error *err);

HR_MUST_USE hr_status hr_feed_fail_empty(const hr_feed *feed, hr_error *err);

#endif
