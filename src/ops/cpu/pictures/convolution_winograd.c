/* 3 x 3 convolutions at a stride of 1 by Winograd's method, which needs a quarter of the multiplications: 36
 * matrix products, one for each point, between transforms (routines/winograd.h). The input's gradient is a
 * convolution too, with the filters flipped. */
#include "ops/cpu/pictures/convolver.h"
#include "ops/cpu/vector.h"

enum { BLOCK_TILES = 24, GRADIENT_TILES = 64, GRADIENT_SIDE = 128, CHANNELS_AT_ONCE = 16 };

/* For so few tiles, making a constant filter's points again is faster than fetching four times the memory. */
enum { FEW_TILES = 48, KEPT_CHANNELS_AT_ONCE = 64 };

typedef struct {
    int64_t height, width;
    size_t channels;
} extent;

typedef struct {
    hr_convolver c;
    bool is_flipped;
    extent source, target; /* x and y, or for the input's gradient dy and dx */
    int64_t above, beside; /* the source's padding */
    size_t down, across, tiles;
    size_t block_tiles, depth; /* `depth` is the channels whose filters' points are at hand */
    size_t patch_row, patch_step, filter_step, product_step; /* the steps are between points */
    float *shared;
    hr_thread_floats patches, filters, products;
    hr_partial_sums sums;
    size_t channel_share, filter_share; /* of a piece of the weight's gradient */
} work;

static work measure(const hr_kernel_call *call) {
    work w = {.c = hr_convolver_of(call), .is_flipped = call->op == &hr_op_conv2d_input_grad_last};
    const hr_slide *y = &w.c.window.y, *x = &w.c.window.x;
    extent input = {y->input, x->input, w.c.channels}, output = {y->output, x->output, w.c.filters};
    w.source = w.is_flipped ? output : input;
    w.target = w.is_flipped ? input : output;
    w.above = w.is_flipped ? 2 - y->padding : y->padding;
    w.beside = w.is_flipped ? 2 - x->padding : x->padding;
    w.down = HR_CEIL_DIV(w.target.height, HR_TILE_SIDE);
    w.across = HR_CEIL_DIV(w.target.width, HR_TILE_SIDE);
    w.tiles = w.c.batch * w.down * w.across;
    return w;
}

static bool is_three_by_one(const hr_slide *slide) {
    return slide->size == 3 && slide->stride == 1 && slide->dilation == 1;
}

/* The transforms pay only with enough channels, and enough tiles that are not mostly padding. */
bool hr_winograd_pays(const hr_convolution *c, int64_t height, int64_t width) {
    if (c->groups > 1 || !is_three_by_one(&c->window.y) || !is_three_by_one(&c->window.x)) return false;
    int64_t tiles = HR_CEIL_DIV(height, HR_TILE_SIDE) * HR_CEIL_DIV(width, HR_TILE_SIDE);
    return c->channels >= 8 && c->filters >= 8 && c->batch * tiles >= 4 && height * width > 6 * tiles;
}

static bool pays(const hr_kernel_call *call) {
    work w = measure(call);
    hr_convolution shape =
        hr_convolution_of_last(call->op, call->params, &call->in[0]->shape, &call->in[1]->shape);
    return hr_winograd_pays(&shape, w.target.height, w.target.width);
}

/* With all of its channels. */
static hr_tile square_of(const work *w, size_t tile, bool is_patch) {
    const extent *e = is_patch ? &w->source : &w->target;
    int64_t side = is_patch ? HR_PATCH_SIDE : HR_TILE_SIDE, line = (int64_t)(tile / w->across);
    int64_t top = line % (int64_t)w->down * HR_TILE_SIDE - (is_patch ? w->above : 0);
    int64_t left = (int64_t)(tile % w->across) * HR_TILE_SIDE - (is_patch ? w->beside : 0);
    return (hr_tile){
        .corner = ((line / (int64_t)w->down * e->height + top) * e->width + left) * (int64_t)e->channels,
        .row_step = e->width * e->channels,
        .pixel_step = e->channels,
        .top = (int)HR_MAX(-top, 0),
        .bottom = (int)HR_MIN(e->height - top, side),
        .left = (int)HR_MAX(-left, 0),
        .right = (int)HR_MIN(e->width - left, side),
        .channels = e->channels,
    };
}

static size_t panels_of(const work *w) {
    return HR_CEIL_DIV(w->target.channels, w->c.panel);
}

/* Whichever of the two transformed factors is smaller is made once and shared. The other is made a piece at a
 * time, and used while it is in cache. */
static bool shares_filters(const work *w) {
    return w->tiles > (w->c.packs_once ? HR_MIN(w->target.channels, FEW_TILES) : w->target.channels);
}

static work lay_out_convolution(const hr_kernel_call *call) {
    work w = measure(call);
    w.block_tiles = shares_filters(&w) ? BLOCK_TILES : w.tiles;
    w.patch_row = hr_odd_lines(HR_ROUND_UP(w.source.channels, w.c.panel));
    w.patch_step = hr_odd_lines(w.block_tiles * w.patch_row);
    w.depth = w.source.channels;
    if (w.c.packs_once && !shares_filters(&w)) w.depth = HR_MIN(w.depth, KEPT_CHANNELS_AT_ONCE);
    w.filter_step = hr_odd_lines(w.depth * w.c.panel);
    w.product_step = hr_odd_lines(w.block_tiles * w.c.panel);
    if (shares_filters(&w)) {
        w.shared =
            w.c.packs_once ? *call->state : hr_take_floats(&w.c, panels_of(&w) * HR_POINTS * w.filter_step);
        w.patches = hr_take_thread_floats(&w.c, HR_POINTS * w.patch_step);
    } else {
        w.shared = hr_take_floats(&w.c, HR_POINTS * w.patch_step);
        w.filters = hr_take_thread_floats(&w.c, HR_POINTS * w.filter_step);
    }
    w.products = hr_take_thread_floats(&w.c, HR_POINTS * w.product_step);
    return w;
}

/* One panel of the target's channels, as [point][source channel][panel]. */
static void transform_filters(const work *w, size_t index, float *points) {
    const size_t panel = w->c.panel, filter_floats = 9 * w->c.channels;
    const size_t count = HR_MIN(panel, w->target.channels - index * panel);
    float room[CHANNELS_AT_ONCE * 9 * HR_WIDEST_PANEL];
    if (count < panel) memset(room, 0, sizeof room);
    for (size_t start = 0; start < w->source.channels; start += CHANNELS_AT_ONCE) {
        hr_panel_taps taps = {room, (ptrdiff_t)panel, 9 * panel,
                              HR_MIN(CHANNELS_AT_ONCE, w->source.channels - start)};
        if (w->is_flipped) {
            const float *from = w->c.second + start * filter_floats + index * panel * 9;
            for (size_t k = 0; k < taps.channels; k++)
                hr_transpose(room + k * 9 * panel, panel, from + k * filter_floats, 9, count, 9);
            taps.data += 8 * panel;
            taps.tap_step = -taps.tap_step;
        } else {
            const float *from = w->c.second + index * panel * filter_floats + start * 9;
            hr_transpose(room, panel, from, filter_floats, count, taps.channels * 9);
        }
        w->c.routines->taps_to_points(taps, points + start * panel, w->filter_step);
    }
}

/* To the block after `tiles`. */
static hr_lookahead look_ahead(const work *w, hr_piece tiles, const hr_tensor *target, size_t panels,
                               size_t rows) {
    size_t end = 2 * tiles.end - tiles.begin;
    return hr_lookahead_of(hr_stretch_of(w->c.call->in[0], tiles.end, end, w->tiles, HR_TILE_SIDE + 1),
                           hr_stretch_of(target, tiles.end, end, w->tiles, HR_TILE_SIDE),
                           HR_POINTS * panels * HR_CEIL_DIV(rows, HR_PRODUCT_ROWS));
}

/* As [point][tile][channel]. */
static void transform_patches(const work *w, hr_piece tiles, size_t first_channel, size_t channels,
                              float *points) {
    for (size_t tile = tiles.begin; tile < tiles.end; tile++, points += w->patch_row) {
        hr_tile patch = square_of(w, tile, true);
        patch.first_channel = first_channel;
        patch.channels = channels;
        w->c.routines->patch_to_points(w->c.first, &w->c.norm, &patch,
                                       (hr_points){points, w->patch_step, w->c.panel});
    }
}

/* With the points of the filters' channels from `first` on. */
static void multiply_points(const work *w, hr_piece tiles, const float *patches, const float *filters,
                            size_t first, hr_lookahead *ahead) {
    hr_panel_product product = {.a_row = w->patch_row,
                                .a_step = 1,
                                .out_row = w->c.panel,
                                .rows = tiles.end - tiles.begin,
                                .depth = HR_MIN(w->depth, w->source.channels - first),
                                .columns = w->c.panel,
                                .adds = first > 0,
                                .ahead = ahead};
    for (size_t p = 0; p < HR_POINTS; p++) {
        product.a = patches + p * w->patch_step + first;
        product.b = filters + p * w->filter_step;
        product.out = hr_floats_of(w->products, tiles) + p * w->product_step;
        w->c.routines->multiply(&product);
    }
}

static void write_tiles(const work *w, hr_piece tiles, size_t index) {
    const hr_convolver *c = &w->c;
    float *products = hr_floats_of(w->products, tiles);
    const hr_finish *finish = hr_finish_is_needed(&c->finish) ? &c->finish : NULL;
    for (size_t tile = tiles.begin; tile < tiles.end; tile++, products += c->panel) {
        hr_tile square = square_of(w, tile, false);
        square.first_channel = index * c->panel;
        square.channels = HR_MIN(c->panel, w->target.channels - square.first_channel);
        c->routines->points_to_tile((hr_points){products, w->product_step, 0}, finish, c->result, &square);
    }
}

static void share_filters(const void *context, hr_piece piece) {
    const work *w = context;
    transform_filters(w, piece.begin, w->shared + piece.begin * HR_POINTS * w->filter_step);
}

static void convolve_tiles(const void *context, hr_piece piece) {
    const work *w = context;
    float *patches = hr_floats_of(w->patches, piece);
    transform_patches(w, piece, 0, w->source.channels, patches);
    hr_lookahead ahead = look_ahead(w, piece, w->c.call->out[0], panels_of(w), piece.end - piece.begin);
    for (size_t index = 0; index < panels_of(w); index++) {
        multiply_points(w, piece, patches, w->shared + index * HR_POINTS * w->filter_step, 0, &ahead);
        write_tiles(w, piece, index);
    }
}

static void share_patches(const void *context, hr_piece piece) {
    const work *w = context;
    transform_patches(w, piece, 0, w->source.channels, w->shared + piece.begin * w->patch_row);
}

static hr_panel_taps kept_taps(const work *w, size_t index, size_t first_channel, size_t channels) {
    size_t step = 9 * w->c.panel;
    float *kept = *w->c.call->state;
    return (hr_panel_taps){kept + (index * w->c.channels + first_channel) * step, (ptrdiff_t)w->c.panel, step,
                           channels};
}

static void convolve_filters(const void *context, hr_piece piece) {
    const work *w = context;
    float *filters = hr_floats_of(w->filters, piece);
    hr_piece tiles = {0, w->tiles, piece.thread};
    for (size_t first = 0; first < w->source.channels; first += w->depth) {
        hr_lookahead ahead = {0};
        if (w->c.packs_once) {
            size_t count = HR_MIN(w->depth, w->source.channels - first);
            hr_panel_taps taps = kept_taps(w, piece.begin, first, count);
            const float *next = taps.data + count * taps.channel_step,
                        *end = kept_taps(w, panels_of(w), 0, 0).data;
            hr_stretch coming = {next, next + HR_MIN(w->depth * taps.channel_step, (size_t)(end - next))};
            ahead = hr_lookahead_of(coming, (hr_stretch){next, next},
                                    HR_POINTS * HR_CEIL_DIV(w->tiles, HR_PRODUCT_ROWS));
            w->c.routines->taps_to_points(taps, filters, w->filter_step);
        } else {
            transform_filters(w, piece.begin, filters);
        }
        multiply_points(w, tiles, w->shared, filters, first, w->c.packs_once ? &ahead : NULL);
    }
    write_tiles(w, tiles, piece.begin);
}

/* A constant weight is kept as its points, or else as panels of taps. */
static hr_status prepare_forward(const hr_kernel_call *call, size_t *scratch_size) {
    work w = lay_out_convolution(call);
    *scratch_size = w.c.scratch_size;
    if (!w.c.packs_once) return HR_OK;
    size_t depth = 9 * w.c.channels, panel = w.c.panel;
    size_t floats = shares_filters(&w) ? HR_POINTS * w.filter_step : depth * panel;
    HR_TRY(hr_keep_floats(call, panels_of(&w) * floats));
    for (size_t index = 0; index < panels_of(&w); index++) {
        float *kept = (float *)*call->state + index * floats;
        memset(kept, 0, floats * sizeof *kept);
        if (shares_filters(&w))
            transform_filters(&w, index, kept);
        else
            hr_transpose(kept, panel, w.c.second + index * panel * depth, depth,
                         HR_MIN(panel, w.c.filters - index * panel), depth);
    }
    return HR_OK;
}

static hr_status convolve(const hr_kernel_call *call) {
    work w = lay_out_convolution(call);
    if (shares_filters(&w)) {
        if (!w.c.packs_once) hr_convolver_for(&w.c, panels_of(&w), 1, share_filters);
        size_t threads = (size_t)hr_parallel_threads(hr_cpu_of(call)->pool);
        size_t share = hr_share_for_threads(w.tiles, w.block_tiles, threads);
        hr_convolver_for(&w.c, w.tiles, share, convolve_tiles);
    } else {
        hr_convolver_for(&w.c, w.tiles, 4, share_patches);
        hr_convolver_for(&w.c, panels_of(&w), 1, convolve_filters);
    }
    return HR_OK;
}

/* For the weight's gradient, `products` holds the points of dy as [point][panel][tile][filter in the panel],
 * and `filters` their sums with the patches as [point][panel][channel][filter in the panel]. */

static size_t pieces_a_part(const work *w) {
    return HR_CEIL_DIV(w->c.channels, w->channel_share) * HR_CEIL_DIV(w->c.filters, w->filter_share);
}

static work lay_out_weight_grad(const hr_kernel_call *call) {
    work w = measure(call);
    w.channel_share = hr_even_share(w.c.channels, GRADIENT_SIDE, w.c.panel);
    w.filter_share = hr_even_share(w.c.filters, GRADIENT_SIDE, w.c.panel);
    w.block_tiles = HR_MIN(w.tiles, GRADIENT_TILES);
    w.patch_row = hr_odd_lines(w.channel_share);
    w.patch_step = hr_odd_lines(w.block_tiles * w.patch_row);
    w.product_step = hr_odd_lines(w.block_tiles * w.filter_share);
    w.filter_step = hr_odd_lines(w.channel_share * w.filter_share);
    w.sums = hr_take_partial_sums(&w.c, pieces_a_part(&w), w.tiles / (4 * GRADIENT_TILES));
    w.patches = hr_take_thread_floats(&w.c, HR_POINTS * w.patch_step);
    w.products = hr_take_thread_floats(&w.c, HR_POINTS * w.product_step);
    w.filters = hr_take_thread_floats(&w.c, HR_POINTS * w.filter_step);
    return w;
}

typedef struct {
    size_t first_channel, channels, first_filter, filters;
} corner;

static void add_tiles(const work *w, corner part, hr_piece tiles, bool adds) {
    const hr_convolver *c = &w->c;
    float *patches = hr_floats_of(w->patches, tiles), *gradients = hr_floats_of(w->products, tiles);
    size_t count = tiles.end - tiles.begin;
    transform_patches(w, tiles, part.first_channel, part.channels, patches);
    for (size_t i = 0; i < count; i++) {
        hr_tile square = square_of(w, tiles.begin + i, false);
        square.first_channel = part.first_filter;
        square.channels = part.filters;
        hr_points points = {gradients + i * c->panel, w->product_step, count * c->panel};
        c->routines->tile_to_points(c->second, &square, points);
    }
    hr_lookahead ahead =
        look_ahead(w, tiles, c->call->in[1], HR_CEIL_DIV(part.filters, c->panel), part.channels);
    hr_panel_product product = {.a_row = 1,
                                .a_step = w->patch_row,
                                .out_row = c->panel,
                                .rows = part.channels,
                                .depth = count,
                                .columns = c->panel,
                                .adds = adds,
                                .ahead = pieces_a_part(w) == 1 ? &ahead : NULL};
    for (size_t p = 0; p < HR_POINTS; p++) {
        for (size_t f = 0; f < part.filters; f += c->panel) {
            product.a = patches + p * w->patch_step;
            product.b = gradients + p * w->product_step + f * count;
            product.out = hr_floats_of(w->filters, tiles) + p * w->filter_step + f * part.channels;
            c->routines->multiply(&product);
        }
    }
}

static void weight_grad_piece(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    size_t across = HR_CEIL_DIV(c->channels, w->channel_share), place = piece.begin % pieces_a_part(w);
    corner part = {.first_channel = place % across * w->channel_share,
                   .first_filter = place / across * w->filter_share};
    part.channels = HR_MIN(w->channel_share, c->channels - part.first_channel);
    part.filters = HR_MIN(w->filter_share, c->filters - part.first_filter);
    size_t index = piece.begin / pieces_a_part(w);
    size_t first = w->tiles * index / w->sums.parts, end = w->tiles * (index + 1) / w->sums.parts;
    size_t share = hr_even_share(end - first, w->block_tiles, 1);
    for (size_t tile = first; tile < end; tile += share)
        add_tiles(w, part, (hr_piece){tile, HR_MIN(tile + share, end), piece.thread}, tile > first);
    float *sums = w->sums.data + index * w->sums.part_floats + part.first_channel * c->panel;
    for (size_t f = 0; f < part.filters; f += c->panel) {
        hr_panel_taps taps = {sums + (part.first_filter + f) * 9 * c->channels,
                              (ptrdiff_t)(c->channels * c->panel), c->panel, part.channels};
        c->routines->points_to_taps(hr_floats_of(w->filters, piece) + f * part.channels, w->filter_step,
                                    taps);
    }
}

static hr_status weight_grad(const hr_kernel_call *call) {
    work w = lay_out_weight_grad(call);
    hr_convolver_for(&w.c, w.sums.parts * pieces_a_part(&w), 1, weight_grad_piece);
    hr_add_partial_sums(&w.c, &w.sums);
    return HR_OK;
}

HR_DEFINE_PREPARE(lay_out_convolution)
HR_DEFINE_PREPARE(lay_out_weight_grad)

const hr_kernel hr_winograd_kernels[] = {
    {&hr_op_conv2d_last, pays, prepare_forward, .run = convolve},
    {&hr_op_conv2d_input_grad_last, pays, lay_out_convolution_size, .run = convolve},
    {&hr_op_conv2d_weight_grad_last, pays, lay_out_weight_grad_size, .run = weight_grad},
    {0},
};
