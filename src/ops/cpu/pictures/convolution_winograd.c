/* 3 x 3 convolutions at a stride of 1 by Winograd's method, which needs a quarter of the multiplications: 36
 * matrix products, one for each point, between transforms (routines/winograd.h). The input's gradient is a
 * convolution too, with the filters flipped. */
#include "ops/cpu/pictures/convolver.h"
#include "ops/cpu/vector.h"

enum { BLOCK_TILES = 24, GRADIENT_TILES = 64, GRADIENT_SIDE = 128, CHANNELS_AT_ONCE = 16 };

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
    size_t block_tiles;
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
static bool pays(const hr_kernel_call *call) {
    work w = measure(call);
    if (w.c.groups > 1 || !is_three_by_one(&w.c.window.y) || !is_three_by_one(&w.c.window.x)) return false;
    size_t area = w.target.height * w.target.width;
    return w.c.channels >= 8 && w.c.filters >= 8 && w.tiles >= 4 && area > 6 * w.down * w.across;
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
    return w->tiles > w->target.channels;
}

static work lay_out_convolution(const hr_kernel_call *call) {
    work w = measure(call);
    w.block_tiles = shares_filters(&w) ? BLOCK_TILES : w.tiles;
    w.patch_row = hr_odd_lines(HR_ROUND_UP(w.source.channels, w.c.panel));
    w.patch_step = hr_odd_lines(w.block_tiles * w.patch_row);
    w.filter_step = hr_odd_lines(w.source.channels * w.c.panel);
    w.product_step = hr_odd_lines(w.block_tiles * w.c.panel);
    if (shares_filters(&w)) {
        w.shared = hr_take_floats(&w.c, panels_of(&w) * HR_POINTS * w.filter_step);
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

static void convolve_panel(const work *w, hr_piece tiles, const float *patches, size_t index,
                           const float *filters, hr_lookahead *ahead) {
    const hr_convolver *c = &w->c;
    float *products = hr_floats_of(w->products, tiles);
    hr_panel_product product = {.a_row = w->patch_row,
                                .a_step = 1,
                                .out_row = c->panel,
                                .rows = tiles.end - tiles.begin,
                                .depth = w->source.channels,
                                .columns = c->panel,
                                .ahead = ahead};
    for (size_t p = 0; p < HR_POINTS; p++) {
        product.a = patches + p * w->patch_step;
        product.b = filters + p * w->filter_step;
        product.out = products + p * w->product_step;
        c->routines->multiply(&product);
    }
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
    for (size_t index = 0; index < panels_of(w); index++)
        convolve_panel(w, piece, patches, index, w->shared + index * HR_POINTS * w->filter_step, &ahead);
}

static void share_patches(const void *context, hr_piece piece) {
    const work *w = context;
    transform_patches(w, piece, 0, w->source.channels, w->shared + piece.begin * w->patch_row);
}

static void convolve_filters(const void *context, hr_piece piece) {
    const work *w = context;
    float *filters = hr_floats_of(w->filters, piece);
    transform_filters(w, piece.begin, filters);
    convolve_panel(w, (hr_piece){0, w->tiles, piece.thread}, w->shared, piece.begin, filters, NULL);
}

static hr_status convolve(const hr_kernel_call *call) {
    work w = lay_out_convolution(call);
    if (shares_filters(&w)) {
        hr_convolver_for(&w.c, panels_of(&w), 1, share_filters);
        hr_convolver_for(&w.c, w.tiles, w.block_tiles, convolve_tiles);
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
    {&hr_op_conv2d_last, pays, lay_out_convolution_size, .run = convolve},
    {&hr_op_conv2d_input_grad_last, pays, lay_out_convolution_size, .run = convolve},
    {&hr_op_conv2d_weight_grad_last, pays, lay_out_weight_grad_size, .run = weight_grad},
    {0},
};
