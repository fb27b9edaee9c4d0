/* Any convolution of 8-bit numbers, as products of the windows, where they lie, with packed filters. A window
 * is a few runs: rows of taps where those are consecutive, and otherwise single taps. */
#include "ops/cpu/integers/convolver.h"

enum { BLOCK_PIXELS = 16 * HR_PRODUCT_ROWS, LINE_BYTES = 64, PIECES_A_THREAD = 8 };

typedef struct {
    hr_integer_convolver c;
    bool is_depthwise;
    size_t groups, filters, panels; /* the last two of one group; a depthwise convolution counts as one */
    size_t runs, run_taps, pairs;
    size_t panel_step;
    size_t *run_starts;
    int16_t *weights;
    size_t pixels, block_pixels, panel_share; /* of the pictures at hand; the last two of a piece */
} work;

static void pack_filter(const work *w, const int8_t *filter, size_t channels, int16_t *column) {
    size_t taps = w->runs * w->run_taps;
    for (size_t tap = 0; tap < taps; tap++) {
        size_t k = tap / w->run_taps * 2 * w->pairs + tap % w->run_taps * channels;
        for (size_t channel = 0; channel < channels; channel++, k++) {
            size_t place = w->is_depthwise ? tap * w->c.panel : k / 2 * 2 * w->c.panel + k % 2;
            column[place] = (int16_t)filter[channel * taps + tap];
        }
    }
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    work *w = *call->state = hr_arena_alloc(call->arena, sizeof *w);
    if (!w) return hr_fail_memory(call->err);
    *w = (work){.c = hr_integer_convolver_of(call, 1)};
    const hr_convolution *shape = &w->c.shape;
    const hr_slide *y = &shape->window.y, *x = &shape->window.x;
    size_t channels = shape->channels / shape->groups, taps = y->size * x->size, panel = w->c.panel;
    w->is_depthwise = shape->groups > 1 && channels == 1 && shape->filters == shape->groups;
    w->groups = w->is_depthwise ? 1 : shape->groups;
    w->filters = shape->filters / w->groups;
    w->panels = HR_CEIL_DIV(w->filters, panel);
    w->run_taps = shape->groups == 1 && x->dilation == 1 ? x->size : 1;
    w->runs = taps / w->run_taps;
    w->pairs = HR_CEIL_DIV(w->run_taps * channels, 2);
    w->panel_step = w->runs * (w->is_depthwise ? 1 : 2 * w->pairs) * panel;
    w->run_starts = hr_arena_array(call->arena, w->runs, sizeof *w->run_starts);
    w->weights = hr_arena_array(call->arena, w->groups * w->panels * w->panel_step, sizeof *w->weights);
    if (!w->run_starts || !w->weights) return hr_fail_memory(call->err);
    for (size_t run = 0, tap = 0; run < w->runs; run++, tap += w->run_taps)
        w->run_starts[run] =
            tap / x->size * y->dilation * w->c.row_step + tap % x->size * x->dilation * shape->channels;
    for (size_t filter = 0; filter < shape->filters; filter++) {
        size_t place = filter % w->filters, index = filter / w->filters * w->panels + place / panel;
        pack_filter(w, (const int8_t *)call->in[1]->data + filter * channels * taps, channels,
                    w->weights + index * w->panel_step + place % panel * (w->is_depthwise ? 1 : 2));
    }
    *scratch_size = w->c.scratch_size;
    return HR_OK;
}

static void find_windows(const hr_integer_convolver *c, size_t pixel, size_t count, size_t *starts) {
    const hr_slide *y = &c->shape.window.y, *x = &c->shape.window.x;
    size_t line = pixel / x->output, column = pixel % x->output;
    for (size_t i = 0; i < count; line++, column = 0) {
        size_t row = line / y->output * c->picture_step + line % y->output * y->stride * c->row_step;
        for (; column < (size_t)x->output && i < count; column++)
            starts[i++] = row + column * x->stride * c->shape.channels;
    }
}

static void convolve_piece(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_integer_convolver *c = &w->c;
    size_t blocks = HR_CEIL_DIV(w->pixels, w->block_pixels), pixel = piece.begin % blocks * w->block_pixels;
    size_t first = piece.begin / blocks * w->panel_share;
    size_t starts[BLOCK_PIXELS];
    _Alignas(LINE_BYTES) uint32_t sums[BLOCK_PIXELS * HR_WIDEST_PANEL];
    hr_integer_product product = {.out = sums,
                                  .row_starts = starts,
                                  .run_starts = w->run_starts,
                                  .rows = HR_MIN(w->block_pixels, w->pixels - pixel),
                                  .runs = w->runs,
                                  .pairs = w->pairs,
                                  .count = 1};
    find_windows(c, pixel, product.rows, starts);
    for (size_t index = first; index < HR_MIN(first + w->panel_share, w->groups * w->panels); index++) {
        size_t group = index / w->panels, filter = index % w->panels * c->panel;
        product.a = (const int16_t *)c->call->scratch +
                    (w->is_depthwise ? filter : group * c->shape.channels / w->groups);
        product.b = w->weights + index * w->panel_step;
        (w->is_depthwise ? c->routines->depthwise : c->routines->multiply)(&product);
        hr_integer_result result =
            hr_integer_result_of(c, pixel, group * w->filters + filter, w->filters - filter);
        c->routines->requantize(sums, product.rows, &result);
    }
}

/* A piece is a block of pixels and a share of the filters: all of them if there are blocks enough, and
 * otherwise what fills whole cache lines of the result. */
static hr_status convolve(const hr_kernel_call *call) {
    work w = *(const work *)*call->state;
    w.c.call = call;
    while (hr_widen_next_pictures(&w.c)) {
        w.pixels = w.c.pictures * w.c.shape.window.y.output * w.c.shape.window.x.output;
        w.block_pixels = hr_even_share(w.pixels, BLOCK_PIXELS, HR_PRODUCT_ROWS);
        size_t blocks = HR_CEIL_DIV(w.pixels, w.block_pixels), panels = w.groups * w.panels;
        size_t shares = HR_CEIL_DIV(PIECES_A_THREAD * w.c.threads, blocks);
        w.panel_share = HR_ROUND_UP(HR_CEIL_DIV(panels, shares), LINE_BYTES / w.c.panel);
        hr_parallel_for(hr_cpu_of(call)->pool, blocks * HR_CEIL_DIV(panels, w.panel_share), 1, convolve_piece,
                        &w);
    }
    return HR_OK;
}

const hr_kernel hr_integer_product_kernels[] = {
    {&hr_op_integer_conv2d, .prepare = prepare, .run = convolve},
    {0},
};
