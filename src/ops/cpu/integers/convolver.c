#include "ops/cpu/integers/convolver.h"

enum { WIDENED_AT_ONCE = 1 << 19 }; /* elements */

static size_t padded_length(const hr_slide *slide, int64_t tile_side) {
    int64_t reached = (HR_ROUND_UP(slide->output, tile_side) - 1) * slide->stride + hr_slide_reach(slide);
    return HR_MAX(reached, slide->padding + slide->input);
}

hr_integer_convolver hr_integer_convolver_of(const hr_kernel_call *call, int64_t tile_side) {
    hr_integer_convolver c = {
        call,
        hr_integer_routines_of(call),
        hr_convolution_of_last(&hr_op_conv2d_last, call->params, &call->in[0]->shape, &call->in[1]->shape),
        .threads = (size_t)hr_parallel_threads(hr_cpu_of(call)->pool),
    };
    c.panel = c.routines->panel;
    c.height = padded_length(&c.shape.window.y, tile_side);
    c.width = padded_length(&c.shape.window.x, tile_side);
    c.row_step = c.width * c.shape.channels;
    c.picture_step = c.height * c.row_step;
    c.most_pictures =
        hr_even_share(c.shape.batch, HR_CEIL_DIV(c.threads * WIDENED_AT_ONCE, c.picture_step), 1);
    hr_take_scratch(&c, (c.most_pictures * c.picture_step + c.panel) * sizeof(int16_t));
    return c;
}

size_t hr_take_scratch(hr_integer_convolver *c, size_t size) {
    size_t offset = c->scratch_size;
    c->scratch_size += HR_ROUND_UP(size, 64);
    return offset;
}

static void widen_rows(const void *context, hr_piece piece) {
    const hr_integer_convolver *c = context;
    const hr_slide *y = &c->shape.window.y, *x = &c->shape.window.x;
    const hr_integer_conv2d_params *params = c->call->params;
    size_t before = x->padding * c->shape.channels, length = x->input * c->shape.channels;
    for (size_t line = piece.begin; line < piece.end; line++) {
        int16_t *out = (int16_t *)c->call->scratch + line * c->row_step;
        int64_t row = (int64_t)(line % c->height) - y->padding;
        if (row < 0 || row >= y->input) {
            memset(out, 0, c->row_step * sizeof *out);
            continue;
        }
        hr_bytes in = hr_bytes_of(c->call->in[0], params->input_zero);
        in.data += ((c->first_picture + line / c->height) * y->input + row) * length;
        memset(out, 0, before * sizeof *out);
        c->routines->widen(in, out + before, length);
        memset(out + before + length, 0, (c->row_step - before - length) * sizeof *out);
    }
}

bool hr_widen_next_pictures(hr_integer_convolver *c) {
    c->first_picture += c->pictures;
    c->pictures = HR_MIN(c->most_pictures, c->shape.batch - c->first_picture);
    if (c->pictures == 0) return false;
    hr_parallel_for(hr_cpu_of(c->call)->pool, c->pictures * c->height,
                    HR_CEIL_DIV((size_t)4 * HR_ELEMENTS_A_PIECE, c->row_step), widen_rows, c);
    memset((int16_t *)c->call->scratch + c->pictures * c->picture_step, 0, c->panel * sizeof(int16_t));
    return true;
}

hr_integer_result hr_integer_result_of(const hr_integer_convolver *c, size_t pixel, size_t first_filter,
                                       size_t filters) {
    const hr_tensor *y = c->call->out[0];
    hr_rounding rounding = hr_rounding_of(&((const hr_integer_conv2d_params *)c->call->params)->result);
    pixel += c->first_picture * c->shape.window.y.output * c->shape.window.x.output;
    size_t offset = (pixel * c->shape.filters + first_filter) * (rounding.gives_floats ? sizeof(float) : 1);
    return (hr_integer_result){(const float *)c->call->in[2]->data + first_filter,
                               (const float *)c->call->in[3]->data + first_filter,
                               (uint8_t *)y->data + offset,
                               c->shape.filters,
                               HR_MIN(filters, c->panel),
                               rounding};
}
