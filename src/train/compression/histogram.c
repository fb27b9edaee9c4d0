#include "train/compression/histogram.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MIDDLE = HR_HISTOGRAM_BINS / 2, STEPS = UINT8_MAX };

static void double_reach(hr_histogram *h) {
    uint64_t merged[MIDDLE];
    for (size_t i = 0; i < MIDDLE; i++) merged[i] = h->counts[2 * i] + h->counts[2 * i + 1];
    memset(h->counts, 0, sizeof h->counts);
    memcpy(h->counts + MIDDLE / 2, merged, sizeof merged);
    h->reach *= 2;
}

bool hr_histogram_add(hr_histogram *h, const float *values, size_t count) {
    float least = h->least, most = h->most;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) return false;
        least = HR_MIN(least, values[i]);
        most = HR_MAX(most, values[i]);
    }
    h->least = least;
    h->most = most;
    double largest = HR_MAX(-least, most);
    if (largest == 0) return true;
    if (h->reach == 0) h->reach = ldexp(1, ilogb(largest));
    while (h->reach <= largest) double_reach(h);
    double bins_a_unit = MIDDLE / h->reach;
    for (size_t i = 0; i < count; i++) h->counts[(int)(values[i] * bins_a_unit + MIDDLE)] += values[i] != 0;
    return true;
}

static double squared_error(const hr_histogram *h, double low, double high) {
    double step = (high - low) / STEPS, total = 0;
    for (int i = 0; i < HR_HISTOGRAM_BINS; i++) {
        double centre = (i - MIDDLE + 0.5) * h->reach / MIDDLE, cut = centre - HR_CLAMP(centre, low, high);
        total += (double)h->counts[i] * (cut * cut + step * step / 12);
    }
    return total;
}

/* Moves one end towards zero, as far as that helps. */
static void narrow(const hr_histogram *h, double ends[2], int side) {
    enum { TRIES = 100 };
    const double shrinking = 0.97;
    double tried[] = {ends[0], ends[1]}, best = squared_error(h, ends[0], ends[1]);
    for (int i = 0; i < TRIES && tried[side] != 0; i++) {
        tried[side] *= shrinking;
        double error = squared_error(h, tried[0], tried[1]);
        if (error >= best) continue;
        best = error;
        ends[side] = tried[side];
    }
}

hr_levels hr_histogram_levels(const hr_histogram *h) {
    double ends[] = {h->least, h->most};
    narrow(h, ends, 1);
    narrow(h, ends, 0);
    double scale = (ends[1] - ends[0]) / STEPS;
    if (scale < FLT_MIN) return (hr_levels){1, 0};
    return (hr_levels){(float)scale, (uint8_t)nearbyint(-ends[0] / scale)};
}
