/* The loops of ops/cpu/update_loops.h, which the compiler vectorises for each instruction set. No sum is
 * reordered, so all give the same bits. */
#ifndef HR_OPS_CPU_UPDATE_TEMPLATE_H
#define HR_OPS_CPU_UPDATE_TEMPLATE_H

#include "ops/cpu/update_loops.h"

#include <math.h>

static inline float slope_of(const hr_update_step *s, float gradient, float weight) {
    return s->scale * gradient + s->decay * weight;
}

static void sgd_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight;
    for (size_t i = 0; i < run->count; i++) weight[i] -= s.rate * slope_of(&s, run->gradient[i], weight[i]);
}

static void momentum_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight, *velocity = run->states[0];
    for (size_t i = 0; i < run->count; i++) {
        float slope = slope_of(&s, run->gradient[i], weight[i]);
        float speed = velocity[i] = s.keep1 * velocity[i] + slope;
        weight[i] -= s.rate * (s.nesterov ? slope + s.keep1 * speed : speed);
    }
}

static inline float adam_direction(const hr_update_step *s, float mean, float square) {
    return s->unbias1 * mean / (s->unbias2 * sqrtf(square) + s->epsilon);
}

static void adam_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight, *means = run->states[0], *squares = run->states[1];
    for (size_t i = 0; i < run->count; i++) {
        float slope = slope_of(&s, run->gradient[i], weight[i]);
        float mean = means[i] = s.keep1 * means[i] + s.gain1 * slope;
        float square = squares[i] = s.keep2 * squares[i] + s.gain2 * slope * slope;
        weight[i] = s.shrink * weight[i] - s.rate * adam_direction(&s, mean, square);
    }
}

/* The states are so many that the compiler would not check at run time that they lie apart. */
HR_ALWAYS_INLINE void rms_prop_apart(hr_update_step s, size_t count, const float *gradient, float *weight,
                                     float *restrict squares, float *restrict means,
                                     float *restrict velocity) {
    const float gain = s.centered ? s.gain2 : 0;
    for (size_t i = 0; i < count; i++) {
        float slope = slope_of(&s, gradient[i], weight[i]);
        float square = squares[i] = s.keep2 * squares[i] + s.gain2 * slope * slope;
        float mean = means[i] = s.keep2 * means[i] + gain * slope;
        float variance = square - mean * mean; /* which rounding can take below zero */
        velocity[i] = s.keep1 * velocity[i] + slope / (sqrtf(variance < 0 ? 0 : variance) + s.epsilon);
        weight[i] -= s.rate * velocity[i];
    }
}

static void rms_prop_loop(hr_update_step s, const hr_update_run *run) {
    rms_prop_apart(s, run->count, run->gradient, run->weight, run->states[0], run->states[1], run->states[2]);
}

static void ftrl_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight, *accumulator = run->states[0], *linear = run->states[1];
    for (size_t i = 0; i < run->count; i++) {
        float slope = slope_of(&s, run->gradient[i], weight[i]);
        float root_before = sqrtf(s.initial_accumulator + accumulator[i]);
        accumulator[i] += slope * slope;
        float root = sqrtf(s.initial_accumulator + accumulator[i]);
        float sum = linear[i] += slope - (root - root_before) / s.rate * weight[i];
        weight[i] = (HR_CLAMP(sum, -s.l1, s.l1) - sum) / (root / s.rate + 2 * s.l2);
    }
}

enum { SUM_LANES = 32, SUM_RUN = 1024 };

static double sum_of_squares_loop(const float *values, size_t count) {
    float lanes[SUM_LANES] = {0};
    size_t i = 0;
    for (; i + SUM_LANES <= count; i += SUM_LANES)
        for (size_t lane = 0; lane < SUM_LANES; lane++) lanes[lane] += values[i + lane] * values[i + lane];
    double sum = 0;
    for (; i < count; i++) sum += values[i] * values[i];
    for (size_t lane = 0; lane < SUM_LANES; lane++) sum += lanes[lane];
    return sum;
}

static double lamb_moments_loop(hr_update_step s, const hr_update_run *run) {
    float *means = run->states[0], *squares = run->states[1];
    double sum = 0;
    for (size_t first = 0; first < run->count; first += SUM_RUN) {
        float directions[SUM_RUN];
        size_t length = HR_MIN(run->count - first, SUM_RUN);
        for (size_t i = first; i < first + length; i++) {
            float slope = s.scale * run->gradient[i];
            float mean = means[i] = s.keep1 * means[i] + s.gain1 * slope;
            float square = squares[i] = s.keep2 * squares[i] + s.gain2 * slope * slope;
            directions[i - first] = adam_direction(&s, mean, square) + s.decay * run->weight[i];
        }
        sum += sum_of_squares_loop(directions, length);
    }
    return sum;
}

static void lamb_weights_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight;
    for (size_t i = 0; i < run->count; i++)
        weight[i] -=
            s.rate * (adam_direction(&s, run->states[0][i], run->states[1][i]) + s.decay * weight[i]);
}

#define HR_UPDATE_LOOPS                                                                                      \
    {                                                                                                        \
        sgd_loop, momentum_loop, adam_loop, rms_prop_loop, ftrl_loop, lamb_weights_loop, lamb_moments_loop,  \
            sum_of_squares_loop                                                                              \
    }

#endif
