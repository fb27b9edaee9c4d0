#include "ops/sequences/layer_norm.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/wide/wide.h"

typedef struct {
    const hr_kernel_call *call;
    hr_row_norm norm;
    size_t rows, grain;
} job;

static job job_of(const hr_kernel_call *call, const hr_tensor *weight, const hr_tensor *bias) {
    enum { MOST_PIECES = 64 }; /* each has sums of its own in the gradient */
    const hr_layer_norm_params *params = call->params;
    const hr_shape *shape = &call->in[0]->shape;
    int first = shape->rank - (int)params->axes;
    size_t rows = hr_shape_span(shape, 0, first), count = hr_shape_span(shape, first, shape->rank);
    hr_row_norm norm = {count, (float)params->epsilon, weight ? weight->data : NULL,
                        bias ? bias->data : NULL};
    size_t grain = HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, HR_MAX(count, 1));
    return (job){call, norm, rows, HR_MAX(grain, HR_CEIL_DIV(rows, MOST_PIECES))};
}

static void normalize_piece(const void *context, hr_piece piece) {
    const job *j = context;
    const hr_wide_kernels *wide = hr_wide_of(j->call);
    const float *x = j->call->in[0]->data;
    float *y = j->call->out[0]->data;
    for (size_t row = piece.begin; row < piece.end; row++)
        wide->normalize(y + row * j->norm.count, x + row * j->norm.count, &j->norm);
}

static hr_status layer_norm(const hr_kernel_call *call) {
    job j = job_of(call, call->in[1], call->in[2]);
    hr_parallel_for(hr_cpu_of(call)->pool, j.rows, j.grain, normalize_piece, &j);
    return HR_OK;
}

static hr_status prepare_grad(const hr_kernel_call *call, size_t *scratch_size) {
    job j = job_of(call, NULL, NULL);
    *scratch_size = HR_CEIL_DIV(j.rows, j.grain) * 2 * j.norm.count * sizeof(float);
    return HR_OK;
}

static void differentiate_piece(const void *context, hr_piece piece) {
    const job *j = context;
    const hr_wide_kernels *wide = hr_wide_of(j->call);
    size_t count = j->norm.count;
    const float *dy = j->call->in[0]->data, *x = j->call->in[1]->data;
    float *dx = j->call->out[0]->data, *sums = (float *)j->call->scratch + piece.begin / j->grain * 2 * count;
    memset(sums, 0, 2 * count * sizeof *sums);
    for (size_t row = piece.begin; row < piece.end; row++)
        wide->normalize_backward(dx + row * count, sums, dy + row * count, x + row * count, &j->norm);
}

static hr_status layer_norm_grad(const hr_kernel_call *call) {
    job j = job_of(call, call->in[2], NULL);
    size_t count = j.norm.count;
    if (count == 0) return HR_OK;
    hr_parallel_for(hr_cpu_of(call)->pool, j.rows, j.grain, differentiate_piece, &j);
    for (size_t which = 0; which < 2; which++) {
        float *total = call->out[1 + which]->data;
        memset(total, 0, count * sizeof *total);
        for (size_t piece = 0; piece < HR_CEIL_DIV(j.rows, j.grain); piece++) {
            const float *sums = (const float *)call->scratch + (2 * piece + which) * count;
            for (size_t i = 0; i < count; i++) total[i] += sums[i];
        }
    }
    return HR_OK;
}

const hr_kernel hr_layer_norm_kernels[] = {
    {&hr_op_layer_norm, .run = layer_norm, .works_in_place = true},
    {&hr_op_layer_norm_grad, .prepare = prepare_grad, .run = layer_norm_grad, .works_in_place = true},
    {0},
};
