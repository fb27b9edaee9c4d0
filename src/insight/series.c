#include "insight/series.h"

#include <math.h>
#include <stdlib.h>

static void merge(curve_bucket *into, const curve_bucket *later) {
    if (later->has_odd && !into->has_odd) into->odd = later->odd;
    into->has_odd |= later->has_odd;
    if (later->finite == 0) return;
    if (into->finite == 0 || later->low.value < into->low.value) into->low = later->low;
    if (into->finite == 0 || later->high.value > into->high.value) into->high = later->high;
    into->finite += later->finite;
    double share = (double)later->finite / (double)into->finite;
    into->mean = into->mean * (1 - share) + later->mean * share; /* a sum could overflow */
}

static void halve(tag_curve *curve) {
    curve_bucket *buckets = curve_buckets(curve);
    size_t count = curve_bucket_count(curve);
    for (size_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            buckets[i / 2] = buckets[i];
        else
            merge(&buckets[i / 2], &buckets[i]);
    }
    curve->buckets.size = HR_CEIL_DIV(count, 2) * sizeof *buckets;
    curve->shift++;
}

static void give_back_room(hr_buffer *buffer) {
    uint8_t *smaller = buffer->size > 0 ? realloc(buffer->data, buffer->size) : NULL;
    if (!smaller) return;
    buffer->data = smaller;
    buffer->capacity = buffer->size;
}

void curve_add(tag_curve *curve, curve_point point, uint64_t place, size_t most) {
    uint32_t rank = curve->count > 0 && place == curve->last_place ? curve->last_rank + 1 : 0;
    bool is_finite = isfinite(point.value);
    curve_bucket alone = {place, rank,  !is_finite, is_finite, is_finite ? point.value : 0,
                          point, point, point};
    while (curve->count >> curve->shift >= most) halve(curve);
    size_t home = curve->count >> curve->shift;
    if (home < curve_bucket_count(curve))
        merge(&curve_buckets(curve)[home], &alone);
    else
        hr_buffer_append(&curve->buckets, &alone, sizeof alone);
    if (curve->buckets.failed) return;
    if (curve->count++ == 0) curve->first = point;
    curve->last = point;
    curve->last_place = place;
    curve->last_rank = rank;
}

void curve_shrink(tag_curve *curve, size_t most) {
    while (curve_bucket_count(curve) > most) halve(curve);
    give_back_room(&curve->buckets);
}

static size_t place_count(const place_list *list) {
    return list->places.size / sizeof(uint64_t);
}

static void thin(place_list *list) {
    uint64_t *places = (uint64_t *)list->places.data;
    size_t kept = HR_CEIL_DIV(place_count(list), 2);
    for (size_t i = 0; i < kept; i++) places[i] = places[2 * i];
    list->places.size = kept * sizeof *places;
    list->shift++;
}

void places_add(place_list *list, uint64_t place, size_t most) {
    while (list->count >> list->shift >= most) thin(list);
    if (list->count >> list->shift == place_count(list))
        hr_buffer_append(&list->places, &place, sizeof place);
    list->count++;
    list->last_place = place;
}

void places_shrink(place_list *list, size_t most) {
    while (place_count(list) > most) thin(list);
    give_back_room(&list->places);
}

size_t places_choose(const place_list *list, size_t most, uint64_t *out) {
    const uint64_t *places = (const uint64_t *)list->places.data;
    size_t before_last = place_count(list);
    if (before_last == 0) return 0;
    if (places[before_last - 1] == list->last_place) before_last--;
    size_t taken = HR_MIN(before_last, most - 1);
    for (size_t i = 0; i < taken; i++) out[i] = places[i * before_last / taken];
    out[taken] = list->last_place;
    return taken + 1;
}
