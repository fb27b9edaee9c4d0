/* Figures of a whole evaluation. They come from sums and counts, so the size of a batch changes none. */
#ifndef HR_TRAIN_METRICS_H
#define HR_TRAIN_METRICS_H

#include "core/buffer.h"
#include "train/losses.h"

enum { HR_MOST_METRICS = 16 };

typedef enum {
    HR_METRIC_ACCURACY,
    HR_METRIC_PRECISION,
    HR_METRIC_RECALL,
    HR_METRIC_F1,
    HR_METRIC_MAE,
    HR_METRIC_MSE,
    HR_METRIC_PERPLEXITY,
    HR_METRIC_TOP_K,
} hr_metric_kind;

typedef struct {
    const char *name;
    hr_metric_kind kind;
    int64_t k;
} hr_metric;

/* `name` is borrowed. */
HR_MUST_USE hr_status hr_metric_parse(const char *name, hr_metric *out, hr_error *err);

bool hr_metric_suits(hr_metric metric, hr_prediction_kind predicts);
bool hr_metric_rises(hr_metric metric); /* as the model gets better */

/* Start with the first two set, and the rest zero. */
typedef struct {
    const hr_metric *metrics;
    size_t metric_count;
    hr_prediction_kind predicts;
    uint64_t items, correct;
    double sums[HR_MOST_METRICS];
    hr_buffer by_class;
} hr_scores;

/* The tensors are those of an hr_objective; `counted` may be NULL. */
HR_MUST_USE hr_status hr_scores_add(hr_scores *scores, hr_prediction_kind predicts,
                                    const hr_tensor *prediction, const hr_tensor *labels,
                                    const hr_tensor *counted, hr_error *err);

/* Adds what the other ranks have added, on all of them. */
HR_MUST_USE hr_status hr_scores_join_ranks(hr_scores *scores, hr_prediction_kind predicts, hr_error *err);

/* NaN if nothing was added, and for the accuracy of a regression. */
double hr_scores_accuracy(const hr_scores *scores);
double hr_scores_metric(const hr_scores *scores, size_t index);

void hr_scores_free(hr_scores *scores);

#endif
