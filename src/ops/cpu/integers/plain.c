/* The plain loops that define the operators on 8-bit numbers. Pooling has no others. */
#include "ops/cpu/cpu.h"
#include "ops/cpu/integers/bytes.h"

static int32_t window_sum(const hr_kernel_call *call, const hr_convolution *c, size_t pixel, size_t filter) {
    const hr_slide *y = &c->window.y, *x = &c->window.x;
    hr_bytes in = hr_bytes_of(call->in[0], ((const hr_integer_conv2d_params *)call->params)->input_zero);
    size_t channels = c->channels / c->groups, first_channel = filter / (c->filters / c->groups) * channels;
    const int8_t *weight = (const int8_t *)call->in[1]->data + filter * channels * y->size * x->size;
    int64_t line = (int64_t)pixel / x->output, sum = 0;
    for (size_t channel = first_channel; channel < first_channel + channels; channel++) {
        for (int64_t tap = 0; tap < y->size * x->size; tap++, weight++) {
            int64_t row = hr_slide_position(y, line % y->output, tap / x->size);
            int64_t column = hr_slide_position(x, (int64_t)pixel % x->output, tap % x->size);
            if (!hr_window_is_inside(&c->window, row, column)) continue;
            size_t source = (line / y->output * y->input + row) * x->input + column;
            sum += (int64_t)*weight * hr_steps_at(in, source * c->channels + channel);
        }
    }
    return (int32_t)sum;
}

static hr_status convolve(const hr_kernel_call *call) {
    const hr_integer_conv2d_params *params = call->params;
    hr_convolution c =
        hr_convolution_of_last(&hr_op_conv2d_last, &params->base, &call->in[0]->shape, &call->in[1]->shape);
    const float *scale = call->in[2]->data, *shift = call->in[3]->data;
    hr_rounding rounding = hr_rounding_of(&params->result);
    for (size_t i = 0; i < hr_shape_count(&call->out[0]->shape); i++) {
        size_t filter = i % c.filters;
        float value = (float)window_sum(call, &c, i / c.filters, filter) * scale[filter] + shift[filter];
        if (rounding.gives_floats)
            ((float *)call->out[0]->data)[i] = hr_limited(rounding, value);
        else
            ((uint8_t *)call->out[0]->data)[i] = hr_rounded_byte(rounding, value);
    }
    return HR_OK;
}

static hr_status add(const hr_kernel_call *call) {
    hr_addition sum = hr_addition_of(call->params, call->in);
    uint8_t *out = call->out[0]->data;
    for (size_t i = 0; i < hr_shape_count(&call->out[0]->shape); i++) out[i] = hr_added_byte(&sum, i);
    return HR_OK;
}

/* Some channels of one window. */
enum { CHANNELS_AT_ONCE = 64 };

typedef struct {
    hr_bytes x; /* at its first channel, in the picture's first pixel */
    hr_patch patch;
    size_t row_step, pixel_step;
} pool_window;

HR_ALWAYS_INLINE void take_largest(const pool_window *w, uint8_t *out, size_t count) {
    uint8_t best[CHANNELS_AT_ONCE] = {0};
    const uint8_t flip = w->x.flip;
    for (int64_t row = w->patch.top; row < w->patch.bottom; row++) {
        for (int64_t column = w->patch.left; column < w->patch.right; column++) {
            const uint8_t *in = w->x.data + row * w->row_step + column * w->pixel_step;
#pragma GCC unroll 4 /* unrolled further, it is no longer vectorised */
            for (size_t c = 0; c < count; c++) best[c] = HR_MAX(best[c], (uint8_t)(in[c] ^ flip));
        }
    }
    for (size_t c = 0; c < count; c++) out[c] = best[c] ^ flip;
}

static void take_average(const hr_integer_pool2d_params *params, const pool_window *w, uint8_t *out,
                         size_t count) {
    int32_t sums[CHANNELS_AT_ONCE] = {0};
    for (int64_t row = w->patch.top; row < w->patch.bottom; row++)
        for (int64_t column = w->patch.left; column < w->patch.right; column++)
            for (size_t c = 0; c < count; c++)
                sums[c] += hr_steps_at(w->x, row * w->row_step + column * w->pixel_step + c);
    hr_rounding rounding = hr_rounding_of(&params->result);
    float scale = (float)params->scale / w->patch.divisor;
    for (size_t c = 0; c < count; c++) out[c] = hr_rounded_byte(rounding, (float)sums[c] * scale);
}

static void pool_lines(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const int64_t *dims = call->in[0]->shape.dims;
    const hr_integer_pool2d_params *average = call->op == &hr_op_integer_avg_pool2d ? call->params : NULL;
    hr_window window = hr_pool2d_window(call->params, (hr_int_list){dims + 1, 2});
    hr_bytes x = hr_bytes_of(call->in[0], average ? average->input_zero : 0);
    size_t channels = dims[3];
    uint8_t *out = (uint8_t *)call->out[0]->data + piece.begin * window.x.output * channels;
    for (size_t line = piece.begin; line < piece.end; line++) {
        pool_window w = {x, .row_step = dims[2] * channels, .pixel_step = channels};
        const uint8_t *picture = x.data + line / window.y.output * dims[1] * w.row_step;
        int64_t row = (int64_t)line % window.y.output;
        for (int64_t column = 0; column < window.x.output; column++, out += channels) {
            w.patch = hr_pool2d_patch(call->params, &window, row, column);
            for (size_t c = 0; c < channels; c += CHANNELS_AT_ONCE) {
                size_t count = HR_MIN(CHANNELS_AT_ONCE, channels - c);
                w.x.data = picture + c;
                if (average)
                    take_average(average, &w, out + c, count);
                else if (count == CHANNELS_AT_ONCE) /* with a constant count, the largest stay in registers */
                    take_largest(&w, out + c, CHANNELS_AT_ONCE);
                else
                    take_largest(&w, out + c, count);
            }
        }
    }
}

static hr_status pool(const hr_kernel_call *call) {
    const hr_shape *y = &call->out[0]->shape;
    return hr_cpu_for_each(call, hr_shape_span(y, 0, 2), hr_shape_span(y, 2, 4), pool_lines);
}

const hr_kernel hr_integer_kernels[] = {
    {&hr_op_integer_conv2d, .run = convolve},
    {&hr_op_integer_add, .run = add},
    {&hr_op_integer_max_pool2d, .run = pool},
    {&hr_op_integer_avg_pool2d, .run = pool},
    {0},
};
