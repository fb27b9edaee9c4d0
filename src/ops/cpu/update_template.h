/* The loops of ops/cpu/update_loops.h, which the compiler vectorises for each instruction set. No sum is
 * reordered, so all give the same bits. */
#ifndef HR_OPS_CPU_UPDATE_TEMPLATE_H
#define HR_OPS_CPU_UPDATE_TEMPLATE_H

#include "core/portable.h"
#include "ops/cpu/update_loops.h"

#include <math.h>

HR_PORTABLE hr_update_step step_of(bool has_moments, const hr_update_params *p, int64_t number) {
    double keep1 = has_moments ? p->beta1 : p->momentum, keep2 = has_moments ? p->beta2 : p->alpha;
    return (hr_update_step){
        .rate = 0,
        .scale = 1,
        .decay = (float)p->weight_decay,
        .epsilon = (float)p->epsilon,
        .shrink = 1,
        .keep1 = (float)keep1,
        .gain1 = (float)(1 - keep1),
        .keep2 = (float)keep2,
        .gain2 = (float)(1 - keep2),
        .unbias1 = has_moments ? (float)(1 / (1 - pow(keep1, (double)number))) : 1,
        .unbias2 = has_moments ? (float)(1 / sqrt(1 - pow(keep2, (double)number))) : 1,
        .l1 = (float)p->l1,
        .l2 = (float)p->l2,
        .initial_accumulator = (float)p->initial_accumulator,
        .nesterov = p->nesterov,
        .centered = p->centered,
    };
}

HR_PORTABLE float slope_of(const hr_update_step *s, float gradient, float weight) {
    return s->scale * gradient + s->decay * weight;
}

HR_PORTABLE void sgd_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight;
    for (size_t i = 0; i < run->count; i++) weight[i] -= s.rate * slope_of(&s, run->gradient[i], weight[i]);
}

HR_PORTABLE void momentum_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight, *velocity = run->states[0];
    for (size_t i = 0; i < run->count; i++) {
        float slope = slope_of(&s, run->gradient[i], weight[i]);
        float speed = velocity[i] = s.keep1 * velocity[i] + slope;
        weight[i] -= s.rate * (s.nesterov ? slope + s.keep1 * speed : speed);
    }
}

HR_PORTABLE float adam_direction(const hr_update_step *s, float mean, float square) {
    return s->unbias1 * mean / (s->unbias2 * sqrtf(square) + s->epsilon);
}

HR_PORTABLE void adam_loop(hr_update_step s, const hr_update_run *run) {
    float *weight = run->weight, *means = run->states[0], *squares = run->states[1];
    for (size_t i = 0; i < run->count; i++) {
        float slope = slope_of(&s, run->gradient[i], weight[i]);
        float mean = means[i] = s.keep1 * means[i] + s.gain1 * slope;
        float square = squares[i] = s.keep2 * squares[i] + s.gain2 * slope * slope;
        weight[i] = s.shrink * weight[i] - s.rate * adam_direction(&s, mean, square);
    }
}

/* The states are so many that the compiler would not check at run time that they lie apart. */
HR_PORTABLE void rms_prop_apart(hr_update_step s, size_t count, const float *gradient, float *weight,
                                float *__restrict squares, float *__restrict means,
                                float *__restrict velocity) {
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

HR_PORTABLE void rms_prop_loop(hr_update_step s, const hr_update_run *run) {
    rms_prop_apart(s, run->count, run->gradient, run->weight, run->states[0], run->states[1], run->states[2]);
}

HR_PORTABLE void ftrl_loop(hr_update_step s, const hr_update_run *run) {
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

HR_PORTABLE double sum_of_squares_loop(const float *values, size_t count) {
    float lanes[SUM_LANES] = {0};
    size_t i = 0;
    for (; i + SUM_LANES <= count; i += SUM_LANES)
        for (size_t lane = 0; lane < SUM_LANES; lane++) lanes[lane] += values[i + lane] * values[i + lane];
    double sum = 0;
    for (; i < count; i++) sum += values[i] * values[i];
    for (size_t lane = 0; lane < SUM_LANES; lane++) sum += lanes[lane];
    return sum;
}

/* It moves the moments on. */
HR_PORTABLE float lamb_direction(const hr_update_step *s, const hr_update_run *run, size_t i) {
    float *means = run->states[0], *squares = run->states[1], slope = s->scale * run->gradient[i];
    float mean = means[i] = s->keep1 * means[i] + s->gain1 * slope;
    float square = squares[i] = s->keep2 * squares[i] + s->gain2 * slope * slope;
    return adam_direction(s, mean, square) + s->decay * run->weight[i];
}

HR_PORTABLE double lamb_moments_loop(hr_update_step s, const hr_update_run *run) {
    double sum = 0;
    for (size_t first = 0; first < run->count; first += SUM_RUN) {
        float directions[SUM_RUN];
        size_t length = HR_MIN(run->count - first, (size_t)SUM_RUN);
        for (size_t i = 0; i < length; i++) directions[i] = lamb_direction(&s, run, first + i);
        sum += sum_of_squares_loop(directions, length);
    }
    return sum;
}

HR_PORTABLE void lamb_weights_loop(hr_update_step s, const hr_update_run *run) {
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
