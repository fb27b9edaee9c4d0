/* 3 x 3 convolutions of 8-bit numbers at a stride of 1 by Winograd's method, exactly (routines/winograd.h).
 * A filter's points take eight times the room of its taps. So they are kept only where many tiles use them,
 * and otherwise made a few at a time, which is faster than fetching them. */
#include "ops/cpu/integers/convolver.h"

enum { BLOCK_TILES = 24, MOST_TILES = 48, PAIRS_AT_ONCE = 32 };

typedef struct {
    hr_integer_convolver c;
    size_t down, across; /* the tiles of a picture */
    size_t pairs, panels, pairs_at_once;
    bool keeps_points;
    int8_t *taps;    /* [panel][pair][tap][filter][2] */
    int16_t *points; /* [panel][point][pair][filter][2] */
    size_t row_starts[MOST_TILES];
    size_t patch_step, filter_step, product_step; /* between points */
    size_t patches, filters, products;            /* offsets in the scratch */
    size_t tiles;                                 /* of the pictures at hand */
} work;

/* As hr_odd_lines(). */
static size_t spread_shorts(size_t count) {
    return 2 * hr_odd_lines(HR_CEIL_DIV(count, 2));
}

static bool pays(const hr_kernel_call *call) {
    hr_convolution c = hr_integer_convolver_of(call, HR_TILE_SIDE).shape;
    return hr_winograd_pays(&c, c.window.y.output, c.window.x.output) &&
           hr_reach_of_filters(call->in[1]) <= HR_MOST_WINOGRAD_REACH;
}

static void pack_taps(const work *w, int8_t *taps) {
    const int8_t *weight = w->c.call->in[1]->data;
    const size_t panel = w->c.panel;
    for (size_t filter = 0; filter < w->c.shape.filters; filter++) {
        for (size_t channel = 0; channel < w->c.shape.channels; channel++) {
            size_t pair = filter / panel * w->pairs + channel / 2;
            int8_t *to = taps + pair * 18 * panel + filter % panel * 2 + channel % 2;
            for (size_t tap = 0; tap < 9; tap++) to[tap * 2 * panel] = *weight++;
        }
    }
}

static const int8_t *taps_at(const work *w, size_t index, size_t pair) {
    return w->taps + (index * w->pairs + pair) * 18 * w->c.panel;
}

static hr_status pack_filters(work *w, hr_arena *arena, hr_error *err) {
    w->taps = hr_arena_array(arena, w->panels * w->pairs, 18 * w->c.panel);
    if (w->keeps_points)
        w->points = hr_arena_array(arena, w->panels * HR_POINTS * w->filter_step, sizeof *w->points);
    if (!w->taps || (w->keeps_points && !w->points)) return hr_fail_memory(err);
    pack_taps(w, w->taps);
    for (size_t index = 0; w->keeps_points && index < w->panels; index++)
        w->c.routines->taps_to_points(taps_at(w, index, 0), w->pairs,
                                      w->points + index * HR_POINTS * w->filter_step, w->filter_step);
    return HR_OK;
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    work *w = *call->state = hr_arena_alloc(call->arena, sizeof *w);
    if (!w) return hr_fail_memory(call->err);
    *w = (work){.c = hr_integer_convolver_of(call, HR_TILE_SIDE)};
    hr_integer_convolver *c = &w->c;
    w->down = HR_CEIL_DIV(c->shape.window.y.output, HR_TILE_SIDE);
    w->across = HR_CEIL_DIV(c->shape.window.x.output, HR_TILE_SIDE);
    w->pairs = HR_CEIL_DIV(c->shape.channels, 2);
    w->panels = HR_CEIL_DIV(c->shape.filters, c->panel);
    size_t tiles = c->most_pictures * w->down * w->across;
    w->keeps_points = tiles > MOST_TILES;
    w->pairs_at_once = w->keeps_points ? w->pairs : HR_MIN(w->pairs, PAIRS_AT_ONCE);
    size_t block = w->keeps_points ? BLOCK_TILES : tiles;
    size_t patch_row = spread_shorts(HR_ROUND_UP(c->shape.channels, c->panel));
    for (size_t i = 0; i < block; i++) w->row_starts[i] = i * patch_row;
    w->patch_step = spread_shorts(block * patch_row);
    w->filter_step = spread_shorts(2 * w->pairs_at_once * c->panel);
    w->product_step = hr_odd_lines(block * c->panel);
    size_t of_threads = c->threads * HR_POINTS;
    w->patches =
        hr_take_scratch(c, (w->keeps_points ? of_threads : HR_POINTS) * w->patch_step * sizeof(int16_t));
    w->filters = hr_take_scratch(c, w->keeps_points ? 0 : of_threads * w->filter_step * sizeof(int16_t));
    w->products = hr_take_scratch(c, of_threads * w->product_step * sizeof(uint32_t));
    *scratch_size = c->scratch_size;
    return pack_filters(w, call->arena, call->err);
}

/* As [point][tile][channel]. */
static void transform_patches(const work *w, hr_piece tiles, int16_t *points) {
    const hr_integer_convolver *c = &w->c;
    size_t channels = c->shape.channels;
    for (size_t tile = tiles.begin; tile < tiles.end; tile++) {
        size_t line = tile / w->across;
        size_t corner = line / w->down * c->picture_step +
                        (line % w->down * c->row_step + tile % w->across * channels) * HR_TILE_SIDE;
        c->routines->patch_to_points((const int16_t *)c->call->scratch + corner, c->row_step, channels,
                                     HR_CEIL_DIV(channels, c->panel),
                                     points + w->row_starts[tile - tiles.begin], w->patch_step);
    }
}

static void write_tiles(const work *w, hr_piece tiles, const uint32_t *products, size_t filter) {
    const hr_integer_convolver *c = &w->c;
    size_t height = c->shape.window.y.output, width = c->shape.window.x.output, filters = c->shape.filters;
    hr_integer_result result = hr_integer_result_of(c, 0, filter, filters - filter);
    for (size_t tile = tiles.begin; tile < tiles.end; tile++, products += c->panel) {
        size_t line = tile / w->across, top = line % w->down * HR_TILE_SIDE,
               left = tile % w->across * HR_TILE_SIDE;
        hr_tile square = {(ptrdiff_t)(((line / w->down * height + top) * width + left) * filters),
                          width * filters, filters, .bottom = (int)HR_MIN(height - top, HR_TILE_SIDE),
                          .right = (int)HR_MIN(width - left, HR_TILE_SIDE)};
        c->routines->points_to_tile(products, w->product_step, &square, &result);
    }
}

static void convolve_panel(const work *w, hr_piece tiles, const int16_t *patches, size_t index) {
    const hr_integer_convolver *c = &w->c;
    size_t own = (size_t)tiles.thread * HR_POINTS;
    int16_t *filters = w->keeps_points ? w->points + index * HR_POINTS * w->filter_step
                                       : (int16_t *)hr_scratch_at(c, w->filters) + own * w->filter_step;
    hr_integer_product product = {.b = filters,
                                  .out = (uint32_t *)hr_scratch_at(c, w->products) + own * w->product_step,
                                  .row_starts = w->row_starts,
                                  .run_starts = (const size_t[]){0},
                                  .rows = tiles.end - tiles.begin,
                                  .runs = 1,
                                  .count = HR_POINTS,
                                  .a_step = w->patch_step,
                                  .b_step = w->filter_step,
                                  .out_step = w->product_step};
    for (size_t pair = 0; pair < w->pairs; pair += w->pairs_at_once) {
        product.a = patches + 2 * pair;
        product.pairs = HR_MIN(w->pairs_at_once, w->pairs - pair);
        product.adds = pair > 0;
        if (!w->keeps_points)
            c->routines->taps_to_points(taps_at(w, index, pair), product.pairs, filters, w->filter_step);
        c->routines->multiply(&product);
    }
    write_tiles(w, tiles, product.out, index * c->panel);
}

static void convolve_tiles(const void *context, hr_piece piece) {
    const work *w = context;
    int16_t *patches =
        (int16_t *)hr_scratch_at(&w->c, w->patches) + (size_t)piece.thread * HR_POINTS * w->patch_step;
    transform_patches(w, piece, patches);
    for (size_t index = 0; index < w->panels; index++) convolve_panel(w, piece, patches, index);
}

static void share_patches(const void *context, hr_piece piece) {
    const work *w = context;
    transform_patches(w, piece, (int16_t *)hr_scratch_at(&w->c, w->patches) + w->row_starts[piece.begin]);
}

static void convolve_filters(const void *context, hr_piece piece) {
    const work *w = context;
    for (size_t index = piece.begin; index < piece.end; index++)
        convolve_panel(w, (hr_piece){0, w->tiles, piece.thread}, hr_scratch_at(&w->c, w->patches), index);
}

static hr_status convolve(const hr_kernel_call *call) {
    hr_parallel *pool = hr_cpu_of(call)->pool;
    work w = *(const work *)*call->state;
    w.c.call = call;
    while (hr_widen_next_pictures(&w.c)) {
        w.tiles = w.c.pictures * w.down * w.across;
        if (w.keeps_points) {
            hr_parallel_for(pool, w.tiles, hr_share_for_threads(w.tiles, BLOCK_TILES, w.c.threads),
                            convolve_tiles, &w);
        } else {
            hr_parallel_for(pool, w.tiles, 2, share_patches, &w);
            hr_parallel_for(pool, w.panels, 1, convolve_filters, &w);
        }
    }
    return HR_OK;
}

const hr_kernel hr_integer_winograd_kernels[] = {
    {&hr_op_integer_conv2d, pays, prepare, .run = convolve},
    {0},
};
