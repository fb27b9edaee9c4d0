/* What is remembered of a tag's values, in bounded memory however many there are. A `place` says where a
 * value's record lies, so that it can be read again. */
#ifndef HR_INSIGHT_SERIES_H
#define HR_INSIGHT_SERIES_H

#include "core/buffer.h"

typedef struct {
    uint64_t index; /* among the curve's points */
    int64_t step;
    double time, value;
} curve_point;

/* Consecutive points, of which the extremes are kept, so that no spike is lost. */
typedef struct {
    uint64_t place;
    uint32_t rank;         /* of its first point, among the curve's points in that record */
    bool has_odd;          /* some point is not finite */
    uint64_t finite;       /* how many are */
    double mean;           /* of those */
    curve_point low, high; /* likewise */
    curve_point odd;       /* the first that is not */
} curve_bucket;

/* Starts as {0}. Each bucket but the last holds 2^shift points. */
typedef struct {
    hr_buffer buckets;
    int shift;
    uint64_t count;
    curve_point first, last;
    uint64_t last_place;
    uint32_t last_rank;
} tag_curve;

/* Keeps at most `most` buckets, which is 1 or more. When memory is short, buckets.failed is set. */
void curve_add(tag_curve *curve, curve_point point, uint64_t place, size_t most);

/* Merges buckets in pairs until there are at most `most`, and gives back the room. */
void curve_shrink(tag_curve *curve, size_t most);

static inline size_t curve_bucket_count(const tag_curve *curve) {
    return curve->buckets.size / sizeof(curve_bucket);
}

static inline curve_bucket *curve_buckets(const tag_curve *curve) {
    return (curve_bucket *)curve->buckets.data;
}

/* Starts as {0}. It has the place of every 2^shift-th value, and of the last. */
typedef struct {
    hr_buffer places;
    int shift;
    uint64_t count, last_place;
} place_list;

void places_add(place_list *list, uint64_t place, size_t most);
void places_shrink(place_list *list, size_t most);

/* Writes at most `most` places, 2 or more, evenly spread from the first to the last; returns how many. */
size_t places_choose(const place_list *list, size_t most, uint64_t *out);

#endif
