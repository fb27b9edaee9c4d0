/* A curve, or a stretch of it, with no more points than a chart can show. */
#include "insight/answers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ASKED_BUCKETS = 1 << 15 };

static hr_status read_stretch(const insight_run *run, const run_tag *tag, uint64_t from, uint64_t to,
                              size_t most, tag_curve *out, hr_error *err) {
    uint64_t number = from >> tag->scalars.shift, index = number << tag->scalars.shift;
    const curve_bucket *start = &curve_buckets(&tag->scalars)[number];
    run_cursor cursor = {.run = run, .tag = tag, .place = start->place};
    hr_arena scratch = {0};
    uint32_t to_pass = start->rank;
    for (event_value value; index < to && run_next_value(&cursor, &value);) {
        curve_point point = {index, cursor.event.step, cursor.event.time, 0};
        if (value.kind != KIND_SCALAR || !value_scalar(&value, &scratch, &point.value)) continue;
        if (to_pass > 0)
            to_pass--;
        else if (index++ >= from)
            curve_add(out, point, cursor.place, most);
    }
    hr_arena_free(&scratch);
    run_cursor_close(&cursor);
    return index == to ? HR_OK : fail_as_changed(err);
}

static void copy_curve(const tag_curve *whole, size_t most, tag_curve *out) {
    *out = *whole;
    out->buckets = (hr_buffer){0};
    hr_buffer_append(&out->buckets, whole->buckets.data, whole->buckets.size);
    curve_shrink(out, most);
}

static void put_point(hr_buffer *out, const curve_point *point) {
    char text[400];
    double time = isfinite(point->time) ? point->time : 0;
    snprintf(text, sizeof text, "[%" PRIu64 ",%" PRId64 ",%.3f,", point->index, point->step, time);
    put_text(out, text);
    put_number(out, point->value);
}

static int compare_points(const void *a, const void *b) {
    uint64_t left = ((const curve_point *)a)->index, right = ((const curve_point *)b)->index;
    return (left > right) - (left < right);
}

/* Its extremes, and the curve's ends. The last of them also has the bucket's count and mean, for smoothing.
 */
static void put_bucket(hr_buffer *out, const tag_curve *curve, size_t number) {
    const curve_bucket *bucket = &curve_buckets(curve)[number];
    curve_point points[5];
    size_t count = 0;
    if (bucket->finite > 0) points[count++] = bucket->low;
    if (bucket->finite > 0) points[count++] = bucket->high;
    if (bucket->has_odd) points[count++] = bucket->odd;
    if (number == 0) points[count++] = curve->first;
    if (number + 1 == curve_bucket_count(curve)) points[count++] = curve->last;
    qsort(points, count, sizeof *points, compare_points);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && points[i].index == points[i - 1].index) continue;
        if (i > 0) put_text(out, "],");
        put_point(out, &points[i]);
    }
    if (curve->shift > 0) {
        put_text(out, ",");
        put_number(out, (double)bucket->finite);
        put_text(out, ",");
        put_number(out, fabs(bucket->mean) < 1e38 ? (float)bucket->mean : bucket->mean);
    }
    put_text(out, "]");
}

static void put_curve(hr_buffer *out, const tag_curve *curve, uint64_t total) {
    put_text(out, "{\"count\":");
    put_number(out, (double)total);
    put_text(out,
             curve->shift > 0 ? ",\"is_reduced\":true,\"points\":[" : ",\"is_reduced\":false,\"points\":[");
    for (size_t i = 0; i < curve_bucket_count(curve); i++) {
        if (i > 0) put_text(out, ",");
        put_bucket(out, curve, i);
    }
    put_text(out, "]}");
}

hr_status answer_curve(const insight_run *run, const run_tag *tag, const insight_question *question,
                       insight_answer *out, hr_error *err) {
    size_t most = question->most ? HR_MIN(question->most, MOST_ASKED_BUCKETS) : MOST_BUCKETS;
    uint64_t to = HR_MIN(question->to, tag->scalars.count);
    tag_curve shown = {0};
    hr_status status = HR_OK;
    if (question->to == 0)
        copy_curve(&tag->scalars, most, &shown);
    else if (question->from < to)
        status = read_stretch(run, tag, question->from, to, most, &shown, err);
    if (status == HR_OK && shown.buckets.failed) status = hr_fail_memory(err);
    if (status == HR_OK) put_curve(&out->body, &shown, tag->scalars.count);
    hr_buffer_free(&shown.buckets);
    return status;
}
