#include "ops/arrays/random.h"
#include "core/random.h"
#include "ops/cpu/cpu.h"

#include <math.h>

enum { COST_OF_A_DRAW = 8 }; /* in elements of a simple loop */

/* Box and Muller's method. */
static double standard_normal(hr_rng *rng) {
    const double full_turn = 6.283185307179586;
    double radius = sqrt(-2 * log(1 - hr_rng_uniform(rng, 0, 1)));
    return radius * cos(hr_rng_uniform(rng, 0, full_turn));
}

static float draw_one(const hr_op *op, const hr_draw_params *params, hr_rng *rng) {
    if (op == &hr_op_random_uniform) {
        float drawn = (float)hr_rng_uniform(rng, params->low, params->high), high = (float)params->high;
        return drawn < high ? drawn : nextafterf(high, -INFINITY); /* rounding can reach the bound */
    }
    double drawn = standard_normal(rng);
    while (op == &hr_op_truncated_normal && fabs(drawn) > 2) drawn = standard_normal(rng);
    return (float)(params->mean + params->std * drawn);
}

static void draw(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const hr_draw_params *params = call->params;
    uint64_t key = (uint64_t)hr_tensor_integer(call->in[0], 0);
    for (size_t i = piece.begin; i < piece.end; i++) {
        hr_rng rng = hr_rng_derive(key, (uint64_t)params->stream, HR_STREAM_DRAW, i);
        ((float *)call->out[0]->data)[i] = draw_one(call->op, params, &rng);
    }
}

static hr_status run(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->out[0]->shape), COST_OF_A_DRAW, draw);
}

const hr_kernel hr_random_kernels[] = {
    {&hr_op_random_uniform, .run = run},
    {&hr_op_random_normal, .run = run},
    {&hr_op_truncated_normal, .run = run},
    {0},
};
