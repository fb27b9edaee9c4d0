/* Runs along [outer, length, inner] with a tile of neighbouring lines at once. Floats are carried as doubles.
 */
#include "ops/arrays/scan.h"
#include "ops/cpu/cpu.h"

enum { TILE = 64 };

/* Where step `step` of the tile that starts at `first` lies. */
static size_t offset_of(const hr_recurrence_params *params, const hr_around *around, size_t first,
                        size_t step) {
    return first + (params->reverse ? around->length - 1 - step : step) * around->inner;
}

HR_ALWAYS_INLINE void scan_floats(const hr_kernel_call *call, const hr_around *around, size_t first,
                                  size_t width) {
    const hr_recurrence_params *params = call->params;
    const float *terms = call->in[0]->data, *factors = call->in[1] ? call->in[1]->data : NULL;
    float *y = call->out[0]->data;
    double carried[TILE];
    for (size_t i = 0; i < width; i++) carried[i] = (double)params->start;
    for (size_t step = 0; step < around->length; step++) {
        for (size_t i = 0, at = offset_of(params, around, first, step); i < width; i++, at++) {
            carried[i] = terms[at] + (factors ? factors[at] * carried[i] : carried[i]);
            y[at] = (float)carried[i];
        }
    }
}

static void scan_integers(const hr_kernel_call *call, const hr_around *around, size_t first, size_t width) {
    const hr_recurrence_params *params = call->params;
    hr_tensor y = *call->out[0];
    for (size_t line = first; line < first + width; line++) {
        uint64_t carried = (uint64_t)params->start;
        for (size_t step = 0; step < around->length; step++) {
            size_t at = offset_of(params, around, line, step);
            if (call->in[1]) carried *= (uint64_t)hr_tensor_integer(call->in[1], at);
            carried += (uint64_t)hr_tensor_integer(call->in[0], at);
            hr_tensor_set_integer(&y, at, (int64_t)carried);
        }
    }
}

static hr_around around_of(const hr_kernel_call *call) {
    return hr_around_axis(&call->in[0]->shape, ((const hr_recurrence_params *)call->params)->axis);
}

static void scan_tiles(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_around around = around_of(call);
    size_t tiles = HR_CEIL_DIV(around.inner, TILE);
    for (size_t item = piece.begin; item < piece.end; item++) {
        size_t column = item % tiles * TILE, first = item / tiles * around.length * around.inner + column;
        size_t width = HR_MIN(TILE, around.inner - column);
        if (call->in[0]->dtype != HR_F32)
            scan_integers(call, &around, first, width);
        else if (width == 1) /* as a constant, which keeps what is carried in a register */
            scan_floats(call, &around, first, 1);
        else
            scan_floats(call, &around, first, width);
    }
}

static hr_status run(const hr_kernel_call *call) {
    hr_around around = around_of(call);
    return hr_cpu_for_each(call, around.outer * HR_CEIL_DIV(around.inner, TILE),
                           around.length * HR_MIN(around.inner, TILE), scan_tiles);
}

const hr_kernel hr_scan_kernels[] = {
    {&hr_op_recurrence, .run = run},
    {0},
};
