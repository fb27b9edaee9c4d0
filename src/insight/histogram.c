#include "insight/histogram.h"

#include "core/protobuf.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double left, right, count;
} bucket;

typedef struct {
    bucket *items;
    size_t count;
    double total;
} bucket_list;

static hr_status make_room(bucket_list *list, size_t count, hr_arena *arena, hr_error *err) {
    *list = (bucket_list){.items = hr_arena_array(arena, count + 1, sizeof(bucket))};
    return list->items ? HR_OK : hr_fail_memory(err);
}

static void add(bucket_list *list, bucket one) {
    if (!isfinite(one.left) || !isfinite(one.right) || !isfinite(one.count)) return;
    if (one.count <= 0 || one.left > one.right) return;
    list->items[list->count++] = one;
    list->total += one.count;
}

/* The outer edges are the least and the greatest value, whatever the limits say. */
static hr_status from_message(const HrEvent__Histogram *message, hr_arena *arena, bucket_list *out,
                              hr_error *err) {
    size_t count = HR_MIN(message->n_bucket, message->n_bucket_limit);
    HR_TRY(make_room(out, count, arena, err));
    for (size_t i = 0; i < count; i++) {
        double left = out->count > 0 ? message->bucket_limit[i - 1] : message->min;
        double right = message->bucket_limit[i];
        add(out, (bucket){HR_CLAMP(left, message->min, message->max),
                          HR_CLAMP(right, message->min, message->max), message->bucket[i]});
    }
    if (out->count > 0 && isfinite(message->max)) out->items[out->count - 1].right = message->max;
    return HR_OK;
}

static hr_status from_tensor(const event_value *value, hr_arena *arena, bucket_list *out, hr_error *err) {
    number_list numbers;
    HR_TRY(tensor_numbers(value->body, arena, &numbers, err));
    HR_TRY(make_room(out, numbers.count, arena, err));
    const double *items = numbers.items;
    if (value->kind == KIND_NUMBERS)
        for (size_t i = 0; i < numbers.count; i++) add(out, (bucket){items[i], items[i], 1});
    else
        for (size_t i = 0; i + 2 < numbers.count; i += 3)
            add(out, (bucket){items[i], items[i + 1], items[i + 2]});
    return HR_OK;
}

static int compare_buckets(const void *a, const void *b) {
    double left = ((const bucket *)a)->left, right = ((const bucket *)b)->left;
    return (left > right) - (left < right);
}

static void find_quantiles(const bucket_list *list, histogram *out) {
    /* Those of a normal distribution at 0.5, 1 and 1.5 deviations from its mean. */
    static const double shares[HISTOGRAM_QUANTILES] = {0,      0.0668, 0.1587, 0.3085, 0.5,
                                                       0.6915, 0.8413, 0.9332, 1};
    const bucket *at = list->items, *last = &list->items[list->count - 1];
    double before = 0;
    for (size_t i = 0; i < HISTOGRAM_QUANTILES; i++) {
        double wanted = shares[i] * list->total;
        for (; at < last && before + at->count < wanted; at++) before += at->count;
        double within = fmin((wanted - before) / at->count, 1);
        out->quantiles[i] = at->left * (1 - within) + at->right * within;
    }
    out->quantiles[HISTOGRAM_QUANTILES - 1] = last->right;
}

/* In bins from the least value; the middle where all are equal. */
static double position_of(double value, const histogram *out) {
    double least = out->quantiles[0], greatest = out->quantiles[HISTOGRAM_QUANTILES - 1];
    double share = (value - least) / (greatest - least);
    return HISTOGRAM_BINS * (isfinite(share) ? HR_CLAMP(share, 0, 1) : 0.5);
}

static void spread(const bucket *one, histogram *out) {
    double left = position_of(one->left, out), right = position_of(one->right, out);
    int first = HR_MIN((int)left, HISTOGRAM_BINS - 1);
    if (right <= left) out->bins[first] += one->count;
    for (int bin = first; right > left && bin < right; bin++)
        out->bins[bin] += one->count * (fmin(right, bin + 1) - fmax(left, bin)) / (right - left);
}

static void estimate_moments(const bucket_list *list, histogram *out) {
    const bucket *end = list->items + list->count;
    double variance = 0;
    for (const bucket *one = list->items; one < end; one++)
        out->mean += (one->left + one->right) / 2 * one->count / list->total;
    for (const bucket *one = list->items; one < end; one++)
        variance += pow((one->left + one->right) / 2 - out->mean, 2) * one->count / list->total;
    out->deviation = sqrt(variance);
}

hr_status histogram_of(const event_value *value, hr_arena *arena, histogram *out, hr_error *err) {
    bucket_list list;
    HrEvent__Histogram *message = NULL;
    if (!value->is_tensor)
        HR_TRY(hr_protobuf_unpack(&hr_event__histogram__descriptor, value->body, arena, &message, err));
    HR_TRY(message ? from_message(message, arena, &list, err) : from_tensor(value, arena, &list, err));
    *out = (histogram){.count = list.total};
    if (list.count == 0) return HR_OK;
    qsort(list.items, list.count, sizeof(bucket), compare_buckets);
    find_quantiles(&list, out);
    for (size_t i = 0; i < list.count; i++) spread(&list.items[i], out);
    if (!message || !(message->num > 0)) {
        estimate_moments(&list, out);
        return HR_OK;
    }
    out->mean = message->sum / message->num;
    out->deviation = sqrt(fmax(message->sum_squares / message->num - out->mean * out->mean, 0));
    return HR_OK;
}
