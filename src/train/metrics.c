#include "train/metrics.h"

#include "core/group.h"
#include "core/nearest.h"

#include <math.h>
#include <stdlib.h>

static const char *const names[] = {"accuracy", "precision", "recall",     "f1",
                                    "mae",      "mse",       "perplexity", "top_5"};

hr_status hr_metric_parse(const char *name, hr_metric *out, hr_error *err) {
    if (strncmp(name, "top_", 4) == 0 && name[4] >= '1' && name[4] <= '9') {
        char *end;
        *out = (hr_metric){name, HR_METRIC_TOP_K, strtoll(name + 4, &end, 10)};
        if (*end == '\0') return HR_OK;
    }
    hr_nearest nearest = {.wanted = name};
    for (size_t kind = 0; kind < HR_COUNTOF(names); kind++) {
        *out = (hr_metric){name, (hr_metric_kind)kind, 0};
        if (strcmp(name, names[kind]) == 0) return HR_OK;
        hr_nearest_offer(&nearest, names[kind]);
    }
    return hr_fail_unknown(err, "metric", &nearest);
}

bool hr_metric_suits(hr_metric metric, hr_prediction_kind predicts) {
    if (metric.kind == HR_METRIC_MAE || metric.kind == HR_METRIC_MSE) return predicts == HR_PREDICTS_VALUES;
    return metric.kind <= HR_METRIC_F1 ? predicts != HR_PREDICTS_VALUES : predicts == HR_PREDICTS_CLASSES;
}

bool hr_metric_rises(hr_metric metric) {
    return metric.kind <= HR_METRIC_F1 || metric.kind == HR_METRIC_TOP_K;
}

typedef struct {
    uint64_t labelled, predicted, both;
} class_counts;

static void count_choice(hr_scores *scores, int64_t predicted, int64_t label) {
    class_counts *counts = (class_counts *)scores->by_class.data;
    counts[label].labelled++;
    counts[predicted].predicted++;
    counts[label].both += predicted == label;
    scores->correct += predicted == label;
}

static int64_t largest(const float *values, int64_t count) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

/* From 0. Of equal logits the earlier comes first, as in largest(). */
static int64_t place_of(const float *logits, int64_t classes, int64_t label) {
    int64_t ahead = 0;
    for (int64_t c = 0; c < classes; c++)
        ahead += c < label ? logits[c] >= logits[label] : logits[c] > logits[label];
    return ahead;
}

/* Not from the loss, which smoothing changes. */
static double surprise(const float *logits, int64_t classes, int64_t best, int64_t label) {
    double sum = 0;
    for (int64_t c = 0; c < classes; c++) sum += expf(logits[c] - logits[best]);
    return log(sum) + logits[best] - logits[label];
}

static void add_logits(hr_scores *scores, const float *logits, int64_t classes, int64_t label) {
    int64_t best = largest(logits, classes);
    count_choice(scores, best, label);
    for (size_t i = 0; i < scores->metric_count; i++) {
        hr_metric metric = scores->metrics[i];
        if (metric.kind == HR_METRIC_TOP_K) scores->sums[i] += place_of(logits, classes, label) < metric.k;
        if (metric.kind == HR_METRIC_PERPLEXITY) scores->sums[i] += surprise(logits, classes, best, label);
    }
}

static void add_element(hr_scores *scores, double value, double label) {
    if (scores->predicts != HR_PREDICTS_VALUES)
        count_choice(scores, value > (scores->predicts == HR_PREDICTS_LOGITS ? 0 : 0.5), label > 0.5);
    for (size_t i = 0; i < scores->metric_count; i++) {
        if (scores->metrics[i].kind == HR_METRIC_MAE) scores->sums[i] += fabs(value - label);
        if (scores->metrics[i].kind == HR_METRIC_MSE) scores->sums[i] += (value - label) * (value - label);
    }
}

static hr_status make_room(hr_buffer *by_class, int64_t classes, hr_error *err) {
    size_t needed = (size_t)classes * sizeof(class_counts), missing = needed - HR_MIN(needed, by_class->size);
    if (missing == 0) return HR_OK;
    void *added = hr_buffer_extend(by_class, missing);
    if (!added) return hr_fail_memory(err);
    memset(added, 0, missing);
    return HR_OK;
}

hr_status hr_scores_add(hr_scores *scores, hr_prediction_kind predicts, const hr_tensor *prediction,
                        const hr_tensor *labels, const hr_tensor *counted, hr_error *err) {
    scores->predicts = predicts;
    bool has_classes = predicts == HR_PREDICTS_CLASSES;
    int64_t width = has_classes ? prediction->shape.dims[prediction->shape.rank - 1] : 1;
    HR_TRY(make_room(&scores->by_class, HR_MAX(width, 2), err));
    const float *values = prediction->data, *soft = labels->data;
    for (size_t i = 0, count = hr_shape_count(&prediction->shape); i * width < count; i++) {
        if (counted && !hr_tensor_integer(counted, i)) continue;
        scores->items++;
        if (!has_classes) {
            add_element(scores, values[i], soft[i]);
            continue;
        }
        int64_t label =
            labels->dtype == HR_I64 ? hr_tensor_integer(labels, i) : largest(soft + i * width, width);
        if (label < 0 || label >= width)
            return hr_fail(err, HR_ERR_TYPE, "sample %zu has the label %" PRId64 ", of %" PRId64 " classes",
                           i, label, width);
        add_logits(scores, values + i * width, width, label);
    }
    return HR_OK;
}

hr_status hr_scores_join_ranks(hr_scores *scores, hr_prediction_kind predicts, hr_error *err) {
    scores->predicts = predicts;
    int64_t classes = (int64_t)(scores->by_class.size / sizeof(class_counts));
    HR_TRY(hr_group_reduce(&classes, 1, HR_I64, HR_GROUP_MAX, err));
    HR_TRY(make_room(&scores->by_class, classes, err));
    HR_TRY(hr_group_reduce(scores->by_class.data, scores->by_class.size / sizeof(uint64_t), HR_U64,
                           HR_GROUP_SUM, err));
    HR_TRY(hr_group_reduce(&scores->items, 1, HR_U64, HR_GROUP_SUM, err));
    HR_TRY(hr_group_reduce(&scores->correct, 1, HR_U64, HR_GROUP_SUM, err));
    return hr_group_reduce(scores->sums, scores->metric_count, HR_F64, HR_GROUP_SUM, err);
}

double hr_scores_accuracy(const hr_scores *scores) {
    if (scores->items == 0 || scores->predicts == HR_PREDICTS_VALUES) return NAN;
    return (double)scores->correct / (double)scores->items;
}

static double figure_of_class(class_counts counts, hr_metric_kind kind) {
    if (counts.both == 0) return 0;
    if (kind == HR_METRIC_F1) return 2 * (double)counts.both / (double)(counts.labelled + counts.predicted);
    return (double)counts.both / (double)(kind == HR_METRIC_RECALL ? counts.labelled : counts.predicted);
}

/* For yes or no, that of yes. Otherwise the mean over the classes that were labelled or predicted. */
static double figure_over_classes(const hr_scores *scores, hr_metric_kind kind) {
    const class_counts *counts = (const class_counts *)scores->by_class.data;
    if (scores->predicts != HR_PREDICTS_CLASSES) return figure_of_class(counts[1], kind);
    double sum = 0, seen = 0;
    for (size_t c = 0; c < scores->by_class.size / sizeof *counts; c++) {
        sum += figure_of_class(counts[c], kind);
        seen += counts[c].labelled + counts[c].predicted > 0;
    }
    return sum / seen;
}

double hr_scores_metric(const hr_scores *scores, size_t index) {
    hr_metric_kind kind = scores->metrics[index].kind;
    if (scores->items == 0) return NAN;
    if (kind == HR_METRIC_ACCURACY) return hr_scores_accuracy(scores);
    if (kind <= HR_METRIC_F1) return figure_over_classes(scores, kind);
    double mean = scores->sums[index] / (double)scores->items;
    return kind == HR_METRIC_PERPLEXITY ? exp(mean) : mean;
}

void hr_scores_free(hr_scores *scores) {
    hr_buffer_free(&scores->by_class);
}
