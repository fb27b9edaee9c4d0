#include "ops/cpu/pictures/convolver.h"

enum { PIECES_WANTED = 32 };

static const float *optional(const hr_kernel_call *call, size_t input) {
    for (size_t i = 0; i <= input; i++)
        if (!call->in[i]) return NULL;
    return call->in[input]->data;
}

hr_convolver hr_convolver_of(const hr_kernel_call *call) {
    const hr_conv2d_last_params *params = call->params;
    hr_convolution shape =
        hr_convolution_of_last(call->op, &params->base, &call->in[0]->shape, &call->in[1]->shape);
    hr_convolver c = {
        .call = call,
        .routines = hr_picture_routines_of(call),
        .window = shape.window,
        .batch = shape.batch,
        .groups = shape.groups,
        .channels = shape.channels / shape.groups,
        .filters = shape.filters / shape.groups,
        .taps = shape.window.y.size * shape.window.x.size,
        .pixels = shape.batch * shape.window.y.output * shape.window.x.output,
        .first = call->in[0]->data,
        .second = call->in[1]->data,
        .result = call->out[0]->data,
        .finish = hr_finish_of_activation(params->activation),
    };
    c.panel = c.routines->panel;
    c.finish.shift = optional(call, 2);
    c.finish.scale = optional(call, 3);
    c.finish.addend = optional(call, 4);
    return c;
}

float *hr_take_floats(hr_convolver *c, size_t count) {
    size_t offset = c->scratch_size;
    c->scratch_size += HR_ROUND_UP(count * sizeof(float), 64);
    return c->call->scratch ? (float *)((uint8_t *)c->call->scratch + offset) : NULL;
}

hr_thread_floats hr_take_thread_floats(hr_convolver *c, size_t count) {
    size_t step = HR_ROUND_UP(count, 16), threads = hr_parallel_threads(hr_cpu_of(c->call)->pool);
    return (hr_thread_floats){hr_take_floats(c, threads * step), step};
}

hr_partial_sums hr_take_partial_sums(hr_convolver *c, size_t pieces_a_part, size_t most) {
    hr_partial_sums sums = {
        .parts = HR_MIN(HR_CEIL_DIV(PIECES_WANTED, pieces_a_part), HR_MAX(most, 1)),
        .panel_floats = c->taps * c->channels * c->panel,
        .panels = HR_CEIL_DIV(c->filters, c->panel),
    };
    sums.part_floats = c->groups * sums.panels * sums.panel_floats;
    sums.data = hr_take_floats(c, sums.parts * sums.part_floats);
    return sums;
}

typedef struct {
    const hr_convolver *c;
    const hr_partial_sums *sums;
} summation;

static void add_panels(const void *context, hr_piece piece) {
    const hr_convolver *c = ((const summation *)context)->c;
    const hr_partial_sums *sums = ((const summation *)context)->sums;
    const size_t taps = c->taps, channels = c->channels, panel = c->panel;
    for (size_t index = piece.begin; index < piece.end; index++) {
        float *total = sums->data + index * sums->panel_floats;
        for (size_t part = 1; part < sums->parts; part++)
            for (size_t i = 0; i < sums->panel_floats; i++) total[i] += total[part * sums->part_floats + i];
        size_t first = index % sums->panels * panel, count = HR_MIN(panel, c->filters - first);
        float *out = c->result + (index / sums->panels * c->filters + first) * channels * taps;
        for (size_t start = 0; start < channels; start += 16) { /* which stay in cache for every filter */
            size_t end = HR_MIN(start + 16, channels);
            for (size_t f = 0; f < count; f++)
                for (size_t tap = 0; tap < taps; tap++)
                    for (size_t k = start; k < end; k++)
                        out[(f * channels + k) * taps + tap] = total[(tap * channels + k) * panel + f];
        }
    }
}

void hr_add_partial_sums(const hr_convolver *c, const hr_partial_sums *sums) {
    size_t grain = HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, sums->panel_floats * sums->parts);
    hr_parallel_for(hr_cpu_of(c->call)->pool, c->groups * sums->panels, grain, add_panels,
                    &(summation){c, sums});
}
