/* Convolutions that no pass has converted, such as eager ones, move the channels last in their scratch. */
#include "ops/channels_last.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/vector.h"

enum { PIXELS_AT_ONCE = 64 };

typedef struct {
    const float *from;
    float *to;
    size_t channels, area;
    bool to_last;
} move;

static void move_blocks(const void *context, hr_piece piece) {
    const move *m = context;
    size_t blocks = HR_CEIL_DIV(m->area, PIXELS_AT_ONCE);
    for (size_t index = piece.begin; index < piece.end; index++) {
        size_t pixel = index % blocks * PIXELS_AT_ONCE, count = HR_MIN(PIXELS_AT_ONCE, m->area - pixel);
        size_t picture = index / blocks * m->area * m->channels;
        size_t first = picture + pixel, last = picture + pixel * m->channels;
        if (m->to_last)
            hr_transpose(m->to + last, m->channels, m->from + first, m->area, m->channels, count);
        else
            hr_transpose(m->to + first, m->area, m->from + last, m->channels, count, m->channels);
    }
}

static void move_channels(const hr_kernel_call *call, const hr_tensor *from, const hr_tensor *to,
                          bool to_last) {
    const hr_shape *last = to_last ? &to->shape : &from->shape;
    move m = {from->data, to->data, last->dims[3], hr_shape_span(last, 1, 3), to_last};
    size_t grain = HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, HR_MIN(m.area, PIXELS_AT_ONCE) * m.channels);
    hr_parallel_for(hr_cpu_of(call)->pool, last->dims[0] * HR_CEIL_DIV(m.area, PIXELS_AT_ONCE), grain,
                    move_blocks, &m);
}

/* Of a convolution's first two inputs and its result, two are pictures. */
typedef struct {
    hr_kernel_call call;
    const hr_kernel *kernel;
    void *state;
    hr_conv2d_last_params params;
    hr_tensor copies[2];
    size_t sizes[2];
    const hr_tensor *in[7], *out[2];
} detour;

static bool prefers_last(const hr_kernel_call *call) {
    hr_convolution c = hr_convolution_of(call->op, call->params, &call->in[0]->shape, &call->in[1]->shape);
    return hr_convolution_prefers_last(&c);
}

static hr_status prepare_detour(const hr_kernel_call *call, size_t *scratch_size) {
    detour *d = *call->state = hr_arena_alloc(call->arena, sizeof *d);
    if (!d) return hr_fail_memory(call->err);
    bool gives_weight = call->op == &hr_op_conv2d_weight_grad;
    *d = (detour){.call = *call,
                  .params.base = *(const hr_conv2d_params *)call->params,
                  .in = {&d->copies[0], gives_weight ? &d->copies[1] : call->in[1], call->in[2]},
                  .out = {gives_weight ? call->out[0] : &d->copies[1]}};
    const hr_tensor *pictures[] = {call->in[0], gives_weight ? call->in[1] : call->out[0]};
    for (size_t i = 0; i < 2; i++) {
        d->copies[i] = (hr_tensor){HR_F32, hr_shape_channels_last(&pictures[i]->shape), NULL};
        d->sizes[i] = HR_ROUND_UP(hr_tensor_bytes(&d->copies[i]), 64);
    }
    d->call.op = hr_convolution_op_last(call->op);
    d->call.params = &d->params;
    d->call.in = d->in;
    d->call.out = d->out;
    d->call.state = &d->state;
    HR_TRY(hr_kernel_select(&d->call, &d->kernel, scratch_size));
    *scratch_size += d->sizes[0] + d->sizes[1];
    return HR_OK;
}

static hr_status run_detour(const hr_kernel_call *call) {
    detour *d = *call->state;
    bool gives_weight = call->op == &hr_op_conv2d_weight_grad;
    d->copies[0].data = call->scratch;
    d->copies[1].data = (uint8_t *)call->scratch + d->sizes[0];
    d->call.scratch = (uint8_t *)call->scratch + d->sizes[0] + d->sizes[1];
    d->call.err = call->err;
    move_channels(call, call->in[0], &d->copies[0], true);
    if (gives_weight) move_channels(call, call->in[1], &d->copies[1], true);
    HR_TRY(d->kernel->run(&d->call));
    if (!gives_weight) move_channels(call, &d->copies[1], call->out[0], false);
    return HR_OK;
}

const hr_kernel hr_convolution_detour_kernels[] = {
    {&hr_op_conv2d, prefers_last, prepare_detour, .run = run_detour},
    {&hr_op_conv2d_input_grad, prefers_last, prepare_detour, .run = run_detour},
    {&hr_op_conv2d_weight_grad, prefers_last, prepare_detour, .run = run_detour},
    {0},
};
