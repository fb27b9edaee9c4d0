#include "transforms/kernels/fft_plan.h"

#include <math.h>

static const hr_complex *make_roots(size_t count, size_t period, hr_arena *arena) {
    hr_complex *roots = hr_arena_array(arena, count, sizeof *roots);
    for (size_t k = 0; roots && k < count; k++) {
        double angle = -2 * M_PI * (double)k / (double)period;
        roots[k] = (hr_complex){(float)cos(angle), (float)sin(angle)};
    }
    return roots;
}

static void choose_radices(hr_fft_plan *plan) {
    size_t rest = plan->points;
    if (__builtin_ctzll(rest) % 2) {
        plan->radices[plan->pass_count++] = 2;
        rest /= 2;
    }
    for (; rest % 4 == 0; rest /= 4) plan->radices[plan->pass_count++] = 4;
    for (size_t radix = 3; rest > 1; radix += 2)
        for (; rest % radix == 0; rest /= radix) plan->radices[plan->pass_count++] = radix;
}

/* The digits of the frequency, in the mixed radix, reversed. */
static uint32_t place_of(const hr_fft_plan *plan, size_t frequency) {
    size_t place = 0;
    for (size_t pass = 0; pass < plan->pass_count; pass++) {
        place = place * plan->radices[pass] + frequency % plan->radices[pass];
        frequency /= plan->radices[pass];
    }
    return (uint32_t)place;
}

bool hr_fft_plan_init(hr_fft_plan *plan, size_t length, hr_arena *arena) {
    assert(length >= 1 && length <= HR_LONGEST_FFT);
    size_t points = length % 2 ? length : length / 2;
    uint32_t *places = hr_arena_array(arena, points, sizeof *places);
    *plan = (hr_fft_plan){.length = length,
                          .points = points,
                          .roots = make_roots(points, points, arena),
                          .frame_roots = make_roots(points / 2 + 1, length, arena),
                          .places = places};
    if (!places || !plan->roots || !plan->frame_roots) return false;
    choose_radices(plan);
    for (size_t k = 0; k < points; k++) places[k] = place_of(plan, k);
    return true;
}
