#include "ops/cpu/sequences/dropout.h"

#include "core/random.h"
#include "ops/cpu/cpu.h"

#include <math.h>

hr_dropout_draws hr_dropout_draws_for(hr_dropout_params params, const hr_tensor *key) {
    uint64_t bits = hr_rng_derive((uint64_t)hr_tensor_integer(key, 0), 0, (uint64_t)params.stream, 0).state;
    return (hr_dropout_draws){{(uint32_t)bits, (uint32_t)(bits >> 32)},
                              (uint32_t)fmin(params.rate * 0x1p32, UINT32_MAX),
                              (float)hr_dropout_scale(params.rate)};
}

size_t hr_dropout_origin(const hr_tensor *key, size_t count) {
    int64_t rows = key->shape.rank ? hr_tensor_integer(key, HR_KEY_ROWS) : 0;
    return rows > 0 ? (size_t)hr_tensor_integer(key, HR_KEY_FIRST_ROW) * count / (size_t)rows : 0;
}

/* The hash takes 32 bits of the position. The others move its second key. */
void hr_drop(const hr_wide_kernels *wide, hr_dropout_draws draws, float *out, const float *x, size_t first,
             size_t count) {
    draws.keys[1] += (uint32_t)(first >> 32);
    for (size_t done = 0, length; done < count; done += length, draws.keys[1]++) {
        uint32_t low = (uint32_t)(first + done);
        length = HR_MIN(count - done, ((size_t)1 << 32) - low);
        wide->drop(out + done, x + done, length, &draws, low);
    }
}

static void drop_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t origin = hr_dropout_origin(call->in[1], hr_shape_count(&call->in[0]->shape));
    hr_drop(hr_wide_of(call), hr_dropout_draws_for(*(const hr_dropout_params *)call->params, call->in[1]),
            (float *)call->out[0]->data + piece.begin, (const float *)call->in[0]->data + piece.begin,
            origin + piece.begin, piece.end - piece.begin);
}

static hr_status dropout(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->in[0]->shape), 1, drop_piece);
}

const hr_kernel hr_dropout_kernels[] = {
    {&hr_op_dropout, .run = dropout, .works_in_place = true},
    {0},
};
