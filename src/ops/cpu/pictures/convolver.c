#include "ops/cpu/pictures/convolver.h"

#include "ops/cpu/vector.h"

enum { PIECES_WANTED = 32 };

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
        .norm = hr_finish_of_input_norm(call, params->input_norm),
        .has_norm = params->input_norm.is_on,
        .packs_once = params->has_constant_weight,
    };
    c.panel = c.routines->panel;
    const float **extras[] = {&c.finish.shift, &c.finish.scale, &c.finish.addend};
    for (size_t i = 0; i < HR_COUNTOF(extras) && call->in[2 + i] && call->in[2 + i + c.has_norm]; i++)
        *extras[i] = call->in[2 + i]->data;
    return c;
}

float *hr_take_floats(hr_convolver *c, size_t count) {
    size_t offset = c->scratch_size;
    c->scratch_size += HR_ROUND_UP(count * sizeof(float), 64);
    return c->call->scratch ? (float *)((uint8_t *)c->call->scratch + offset) : NULL;
}

hr_status hr_keep_floats(const hr_kernel_call *call, size_t count) {
    *call->state = hr_arena_alloc(call->arena, count * sizeof(float));
    return *call->state ? HR_OK : hr_fail_memory(call->err);
}

hr_thread_floats hr_take_thread_floats(hr_convolver *c, size_t count) {
    size_t step = HR_ROUND_UP(count, 16), threads = hr_parallel_threads(hr_cpu_of(c->call)->pool);
    return (hr_thread_floats){hr_take_floats(c, threads * step), step};
}

hr_stretch hr_stretch_of(const hr_tensor *pictures, size_t first, size_t end, size_t count, int64_t lead) {
    size_t size = hr_shape_count(&pictures->shape),
           extra = HR_MAX(lead, 0) * hr_shape_span(&pictures->shape, 2, 4);
    double share = (double)size / (double)count;
    const float *data = pictures->data;
    return (hr_stretch){data + HR_MIN((size_t)(share * (double)first) + extra, size),
                        data + HR_MIN((size_t)(share * (double)end) + extra, size)};
}

hr_lookahead hr_lookahead_of(hr_stretch one, hr_stretch other, size_t steps) {
    enum { LINE = 16, MOST_LINES = 16 }; /* more at once would stall the product */
    size_t floats = HR_MAX(one.end - one.next, other.end - other.next);
    return (hr_lookahead){{one, other}, LINE * HR_MIN(HR_CEIL_DIV(floats, steps * LINE), MOST_LINES)};
}

void hr_filters_to_panel(const hr_convolver *c, const float *filters, size_t count, float *panel) {
    size_t depth = c->channels * c->taps;
    if (count < c->panel) memset(panel, 0, depth * c->panel * sizeof *panel);
    if (c->taps == 1) hr_transpose(panel, c->panel, filters, depth, count, depth);
    for (size_t k = 0; c->taps > 1 && k < c->channels; k++)
        hr_transpose(panel + k * c->panel, c->channels * c->panel, filters + k * c->taps, depth, count,
                     c->taps);
}

static void panel_to_filters(const hr_convolver *c, const float *panel, size_t count, float *filters) {
    size_t depth = c->channels * c->taps;
    if (c->taps == 1) hr_transpose(filters, depth, panel, c->panel, depth, count);
    for (size_t k = 0; c->taps > 1 && k < c->channels; k++)
        hr_transpose(filters + k * c->taps, depth, panel + k * c->panel, c->channels * c->panel, c->taps,
                     count);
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
        panel_to_filters(c, total, count, out);
    }
}

void hr_add_partial_sums(const hr_convolver *c, const hr_partial_sums *sums) {
    size_t grain = HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, sums->panel_floats * sums->parts);
    hr_parallel_for(hr_cpu_of(c->call)->pool, c->groups * sums->panels, grain, add_panels,
                    &(summation){c, sums});
}
