/* Any convolution with channels last, as matrix products. Windows are copied out a block at a time, so the
 * copy stays in cache; a 1 x 1 filter at a stride of 1 needs none. */
#include "ops/cpu/pictures/columns.h"

#include <string.h>

enum {
    BLOCK_FLOATS = 40 << 10, /* of the left factor: well inside a second-level cache */
    LEAST_ROWS = 48,
    MOST_ROWS = 192,
    MOST_DEPTH = 384, /* so that a panel stays in the first-level cache */
    GRADIENT_ROWS = 128,
    GRADIENT_SIDE = 256,
};

typedef struct {
    hr_convolver c;
    size_t depth;  /* the floats of a window */
    size_t rows;   /* of a block */
    size_t stride; /* between the rows of a block */
    size_t panels; /* of one group's packed weights */
    float *weights;
    hr_thread_floats block, packed_dy;
    hr_partial_sums sums;
    size_t column_share, filter_share; /* of a piece of the weight's gradient */
} work;

/* Whether the pictures are their own matrix of windows. */
static bool is_in_place(const hr_convolver *c) {
    const hr_slide *y = &c->window.y, *x = &c->window.x;
    return !c->has_norm && c->taps == 1 && y->stride == 1 && x->stride == 1 && y->padding == 0 &&
           x->padding == 0;
}

static work lay_out_product(const hr_kernel_call *call) {
    work w = {.c = hr_convolver_of(call)};
    bool is_forward = call->op == &hr_op_conv2d_last;
    w.depth = w.c.taps * w.c.channels;
    size_t inner = is_forward ? w.depth : w.c.filters, outer = is_forward ? w.c.filters : w.depth;
    size_t widest = HR_MAX(inner, is_in_place(&w.c) ? 0 : w.depth);
    assert(widest > 0);
    w.rows =
        hr_even_share(w.c.pixels, HR_CLAMP(BLOCK_FLOATS / widest, LEAST_ROWS, MOST_ROWS), HR_PRODUCT_ROWS);
    w.stride = hr_odd_lines(w.depth);
    w.panels = HR_CEIL_DIV(outer, w.c.panel);
    w.weights =
        w.c.packs_once ? *call->state : hr_take_floats(&w.c, w.c.groups * w.panels * inner * w.c.panel);
    w.block = hr_take_thread_floats(&w.c, is_in_place(&w.c) ? 0 : w.rows * w.stride);
    return w;
}

/* To the block after the one of `rows` at `pixel`. */
static hr_lookahead look_ahead(const hr_convolver *c, size_t pixel, size_t rows, size_t products,
                               size_t product_rows) {
    const hr_kernel_call *call = c->call;
    const hr_tensor *other = call->op == &hr_op_conv2d_weight_grad_last ? call->in[1] : call->out[0];
    bool is_reversed = call->op == &hr_op_conv2d_input_grad_last;
    size_t first = pixel + rows, end = first + rows;
    int64_t lead = hr_slide_position(&c->window.y, 0, c->window.y.size - 1);
    return hr_lookahead_of(hr_stretch_of(is_reversed ? other : call->in[0], first, end, c->pixels, lead),
                           hr_stretch_of(is_reversed ? call->in[0] : other, first, end, c->pixels, 0),
                           products * HR_CEIL_DIV(product_rows, HR_PRODUCT_ROWS));
}

/* Does `whole`, whose `b` and `columns` span all of a group's panels. */
static void multiply_panels(const work *w, hr_panel_product whole) {
    size_t panel = w->c.panel, share = hr_even_share(whole.depth, MOST_DEPTH, 1);
    for (size_t column = 0; column < whole.columns; column += panel) {
        for (size_t k = 0; k < whole.depth; k += share) {
            hr_panel_product part = whole;
            part.a += k * whole.a_step;
            part.b += column * whole.depth + k * panel;
            part.out += column;
            part.depth = HR_MIN(share, whole.depth - k);
            part.columns = HR_MIN(panel, whole.columns - column);
            part.adds = k > 0;
            w->c.routines->multiply(&part);
        }
    }
}

/* y[pixel][filter] = windows[pixel][tap, channel] weights[tap, channel][filter] */

static void pack_filters(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    for (size_t index = piece.begin; index < piece.end; index++) {
        size_t first = index % w->panels * c->panel, count = HR_MIN(c->panel, c->filters - first);
        const float *filters = c->second + (index / w->panels * c->filters + first) * w->depth;
        hr_filters_to_panel(c, filters, count, w->weights + index * w->depth * c->panel);
    }
}

static void forward_block(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    size_t rows = piece.end - piece.begin, filters = c->groups * c->filters;
    hr_lookahead ahead = look_ahead(c, piece.begin, rows, c->groups * w->panels, rows);
    for (size_t group = 0; group < c->groups; group++) {
        hr_panel_product product = {
            .b = w->weights + group * w->panels * w->depth * c->panel,
            .out = c->result + piece.begin * filters + group * c->filters,
            .a_step = 1,
            .out_row = filters,
            .rows = rows,
            .depth = w->depth,
            .columns = c->filters,
            .ahead = &ahead,
        };
        if (is_in_place(c)) {
            product.a_row = c->groups * c->channels;
            product.a = c->first + piece.begin * product.a_row + group * c->channels;
        } else {
            hr_columns block = {
                hr_floats_of(w->block, piece), w->stride, group, piece.begin, rows, 0, w->depth};
            hr_gather_columns(c, c->first, &block);
            product.a_row = block.stride;
            product.a = block.data;
        }
        multiply_panels(w, product);
    }
    if (hr_finish_is_needed(&c->finish))
        c->routines->finish(&c->finish, c->result, c->result, (hr_pixels){piece.begin, piece.end, filters});
}

static void pack_weights(const work *w, size_t inner, hr_piece_fn pack) {
    size_t grain = HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, inner * w->c.panel);
    hr_convolver_for(&w->c, w->c.groups * w->panels, grain, pack);
}

static hr_status prepare_forward(const hr_kernel_call *call, size_t *scratch_size) {
    work w = lay_out_product(call);
    *scratch_size = w.c.scratch_size;
    if (!w.c.packs_once) return HR_OK;
    HR_TRY(hr_keep_floats(call, w.c.groups * w.panels * w.depth * w.c.panel));
    w.weights = *call->state;
    pack_filters(&w, (hr_piece){.end = w.c.groups * w.panels});
    return HR_OK;
}

/* No cut of the pixels changes a bit, so a few blocks can be shared out evenly among the threads. */
static hr_status forward(const hr_kernel_call *call) {
    work w = lay_out_product(call);
    if (!w.c.packs_once) pack_weights(&w, w.depth, pack_filters);
    size_t share = hr_share_for_threads(w.c.pixels, w.rows, hr_parallel_threads(hr_cpu_of(call)->pool));
    hr_convolver_for(&w.c, w.c.pixels, HR_ROUND_UP(share, HR_PRODUCT_ROWS), forward_block);
    return HR_OK;
}

/* dwindows[pixel][tap, channel] = dy[pixel][filter] weights[filter][tap, channel], added back into dx */

static void pack_taps(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    for (size_t index = piece.begin; index < piece.end; index++) {
        size_t first = index % w->panels * c->panel, count = HR_MIN(c->panel, w->depth - first);
        size_t places[HR_WIDEST_PANEL];
        for (size_t i = 0; i < count; i++)
            places[i] = (first + i) % c->channels * c->taps + (first + i) / c->channels;
        const float *from = c->second + index / w->panels * c->filters * w->depth;
        float *to = w->weights + index * c->filters * c->panel;
        if (count < c->panel) memset(to, 0, c->filters * c->panel * sizeof *to);
        for (size_t f = 0; f < c->filters; f++, from += w->depth, to += c->panel)
            for (size_t i = 0; i < count; i++) to[i] = from[places[i]];
    }
}

static void multiply_gradient(const work *w, const hr_columns *block) {
    const hr_convolver *c = &w->c;
    size_t filters = c->groups * c->filters;
    hr_lookahead ahead = look_ahead(c, block->first_pixel, block->pixels, w->panels, block->pixels);
    hr_panel_product product = {
        .a = c->first + block->first_pixel * filters + block->group * c->filters,
        .b = w->weights + block->group * w->panels * c->filters * c->panel,
        .out = block->data,
        .a_row = filters,
        .a_step = 1,
        .out_row = block->stride,
        .rows = block->pixels,
        .depth = c->filters,
        .columns = w->depth,
        .ahead = block->group == 0 ? &ahead : NULL,
    };
    multiply_panels(w, product);
}

static void input_grad_block(const void *context, hr_piece piece) {
    const work *w = context;
    size_t channels = w->c.groups * w->c.channels;
    for (size_t group = 0; group < w->c.groups; group++) {
        float *dx = w->c.result + piece.begin * channels + group * w->c.channels;
        multiply_gradient(
            w, &(hr_columns){dx, channels, group, piece.begin, piece.end - piece.begin, 0, w->depth});
    }
}

/* Windows overlap, so a thread takes whole pictures. It clears their rows just before it first adds to them.
 */
static void input_grad_pictures(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    const hr_slide *y = &c->window.y, *x = &c->window.x;
    size_t area = y->output * x->output, end = piece.end * area,
           row_floats = x->input * c->groups * c->channels;
    size_t rows = hr_even_share(end - piece.begin * area, w->rows, HR_PRODUCT_ROWS),
           cleared = piece.begin * y->input;
    for (size_t pixel = piece.begin * area; pixel < end; pixel += rows) {
        size_t count = HR_MIN(rows, end - pixel), last = pixel + count - 1;
        int64_t reached = hr_slide_position(y, (int64_t)(last % area) / x->output, y->size - 1) + 1;
        size_t needed =
            last / area * y->input + (last + 1 == end ? y->input : HR_CLAMP(reached, 0, y->input));
        memset(c->result + cleared * row_floats, 0, (needed - cleared) * row_floats * sizeof(float));
        cleared = needed;
        for (size_t group = 0; group < c->groups; group++) {
            hr_columns block = {hr_floats_of(w->block, piece), w->stride, group, pixel, count, 0, w->depth};
            multiply_gradient(w, &block);
            hr_scatter_columns(c, c->result, &block);
        }
    }
}

static hr_status input_grad(const hr_kernel_call *call) {
    work w = lay_out_product(call);
    pack_weights(&w, w.c.filters, pack_taps);
    if (is_in_place(&w.c))
        hr_convolver_for(&w.c, w.c.pixels, w.rows, input_grad_block);
    else
        hr_convolver_for(&w.c, w.c.batch, HR_CEIL_DIV(w.rows, w.c.pixels / w.c.batch), input_grad_pictures);
    return HR_OK;
}

/* dweights[tap, channel][filter] = windows[pixel][tap, channel]' dy[pixel][filter] */

static size_t pieces_a_part(const work *w) {
    return w->c.groups * HR_CEIL_DIV(w->depth, w->column_share) * HR_CEIL_DIV(w->c.filters, w->filter_share);
}

static work lay_out_weight_grad(const hr_kernel_call *call) {
    work w = {.c = hr_convolver_of(call)};
    w.depth = w.c.taps * w.c.channels;
    w.column_share = hr_even_share(w.depth, GRADIENT_SIDE, 16);
    w.filter_share = hr_even_share(w.c.filters, GRADIENT_SIDE, HR_WIDEST_PANEL);
    w.stride = hr_odd_lines(w.column_share);
    w.sums = hr_take_partial_sums(&w.c, pieces_a_part(&w), w.c.pixels / (8 * GRADIENT_ROWS));
    w.block = hr_take_thread_floats(&w.c, GRADIENT_ROWS * w.stride);
    w.packed_dy = hr_take_thread_floats(&w.c, GRADIENT_ROWS * w.filter_share);
    return w;
}

static void weight_grad_piece(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    size_t across = HR_CEIL_DIV(w->depth, w->column_share), down = HR_CEIL_DIV(c->filters, w->filter_share);
    size_t column = piece.begin % across * w->column_share,
           filter = piece.begin / across % down * w->filter_share;
    size_t group = piece.begin / across / down % c->groups, part = piece.begin / pieces_a_part(w);
    size_t first = c->pixels * part / w->sums.parts, end = c->pixels * (part + 1) / w->sums.parts;
    size_t filters = HR_MIN(w->filter_share, c->filters - filter), dy_stride = c->groups * c->filters;
    size_t rows = hr_even_share(end - first, GRADIENT_ROWS, 1);
    float *packed = hr_floats_of(w->packed_dy, piece);
    float *sums = w->sums.data + part * w->sums.part_floats + column * c->panel +
                  (group * w->sums.panels + filter / c->panel) * w->sums.panel_floats;
    for (size_t pixel = first; pixel < end; pixel += rows) {
        hr_columns block = {hr_floats_of(w->block, piece),
                            w->stride,
                            group,
                            pixel,
                            HR_MIN(rows, end - pixel),
                            column,
                            HR_MIN(w->column_share, w->depth - column)};
        hr_gather_columns(c, c->first, &block);
        const float *dy = c->second + pixel * dy_stride + group * c->filters + filter;
        hr_pack_panels(packed, c->panel, dy, dy_stride, block.pixels, filters);
        hr_lookahead ahead = look_ahead(c, pixel, rows, HR_CEIL_DIV(filters, c->panel), block.columns);
        for (size_t f = 0; f < filters; f += c->panel) {
            hr_panel_product product = {
                .a = block.data,
                .b = packed + f * block.pixels,
                .out = sums + f * w->depth,
                .a_row = 1,
                .a_step = block.stride,
                .out_row = c->panel,
                .rows = block.columns,
                .depth = block.pixels,
                .columns = c->panel,
                .adds = pixel > first,
                .ahead = pieces_a_part(w) <= 2 ? &ahead : NULL,
            };
            c->routines->multiply(&product);
        }
    }
}

static hr_status weight_grad(const hr_kernel_call *call) {
    work w = lay_out_weight_grad(call);
    hr_convolver_for(&w.c, w.sums.parts * pieces_a_part(&w), 1, weight_grad_piece);
    hr_add_partial_sums(&w.c, &w.sums);
    return HR_OK;
}

HR_DEFINE_PREPARE(lay_out_product)
HR_DEFINE_PREPARE(lay_out_weight_grad)

const hr_kernel hr_product_convolution_kernels[] = {
    {&hr_op_conv2d_last, .prepare = prepare_forward, .run = forward},
    {&hr_op_conv2d_input_grad_last, .prepare = lay_out_product_size, .run = input_grad},
    {&hr_op_conv2d_weight_grad_last, .prepare = lay_out_weight_grad_size, .run = weight_grad},
    {0},
};
