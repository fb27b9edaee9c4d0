/* Convolution and its gradients as gather products, one image at a time so that the work stays in cache.
 * A tap is one (channel, row, column) of a filter, and a pixel is one position of the output. */
#include "ops/convolution.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/vector.h"

/* The weight gradient keeps a sum for each piece of the batch, which bounds how many there may be. */
enum { MOST_PIECES = 16, MOST_PARTIAL_FLOATS = 1 << 22 };

typedef struct {
    const hr_kernel_call *call;
    hr_window window;
    size_t batch, channels, filters, taps, pixels;
    size_t height, width, padded_height, padded_width;
    size_t lanes; /* `filters`, rounded up to whole vectors */
    size_t images_a_piece;

    /* The rest lies in the call's scratch. */
    size_t scratch_size;
    hr_gather_product product; /* what is the same for every image */
    size_t *a_rows, *a_steps, *out_rows;
    float *shared;
    float *per_thread;
    size_t thread_floats;
} convolution;

static hr_convolution shape_of(const hr_kernel_call *call) {
    return hr_convolution_of(call->op, call->params, &call->in[0]->shape, &call->in[1]->shape);
}

static convolution measure(const hr_kernel_call *call) {
    hr_convolution shape = shape_of(call);
    hr_window window = shape.window;
    return (convolution){
        .call = call,
        .window = window,
        .batch = shape.batch,
        .channels = shape.channels,
        .filters = shape.filters,
        .taps = shape.channels * window.y.size * window.x.size,
        .pixels = window.y.output * window.x.output,
        .height = window.y.input,
        .width = window.x.input,
        .padded_height = window.y.input + 2 * window.y.padding,
        .padded_width = window.x.input + 2 * window.x.padding,
        .lanes = HR_ROUND_UP(shape.filters, HR_GATHER_LANES),
        .images_a_piece = HR_CEIL_DIV(shape.batch, MOST_PIECES),
    };
}

/* Only counts while the call is being prepared, and has no scratch yet. */
static void *take_scratch(convolution *c, size_t size) {
    size_t offset = c->scratch_size;
    c->scratch_size += HR_ROUND_UP(size, 64);
    return c->call->scratch ? (uint8_t *)c->call->scratch + offset : NULL;
}

/* Expects the product's three lengths to be set. */
static void lay_out(convolution *c, size_t shared_floats, size_t thread_floats) {
    size_t threads = hr_parallel_threads(hr_cpu_of(c->call)->pool);
    c->product.a_rows = c->a_rows = take_scratch(c, c->product.rows * sizeof(size_t));
    c->product.a_steps = c->a_steps = take_scratch(c, c->product.steps * sizeof(size_t));
    c->product.out_rows = c->out_rows = take_scratch(c, c->product.rows * sizeof(size_t));
    c->shared = take_scratch(c, shared_floats * sizeof(float));
    c->thread_floats = HR_ROUND_UP(thread_floats, 16);
    c->per_thread = take_scratch(c, threads * c->thread_floats * sizeof(float));
}

static size_t padded_floats(const convolution *c) {
    return c->channels * c->padded_height * c->padded_width;
}

static void list_multiples(size_t *offsets, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++) offsets[i] = i * stride;
}

/* In a padded image, a tap of the window at a pixel lies at the sum of their two offsets. */
static void list_offsets(const convolution *c, size_t *of_pixels, size_t *of_taps) {
    const hr_slide *y = &c->window.y, *x = &c->window.x;
    for (int64_t row = 0; row < y->output; row++)
        for (int64_t column = 0; column < x->output; column++)
            *of_pixels++ = row * y->stride * c->padded_width + column * x->stride;
    for (size_t channel = 0; channel < c->channels; channel++)
        for (int64_t i = 0; i < y->size; i++)
            for (int64_t j = 0; j < x->size; j++)
                *of_taps++ = (channel * c->padded_height + i) * c->padded_width + j;
}

static void clear(float *values, size_t count) {
    memset(values, 0, count * sizeof *values);
}

/* Input image `n` with its padding: itself if there is none, or else a copy in `room`. */
static const float *padded_image(const convolution *c, size_t n, float *room) {
    const float *image = (const float *)c->call->in[0]->data + n * c->channels * c->height * c->width;
    if (c->window.y.padding == 0 && c->window.x.padding == 0) return image;
    clear(room, padded_floats(c));
    for (size_t channel = 0; channel < c->channels; channel++) {
        float *to = room + (channel * c->padded_height + c->window.y.padding) * c->padded_width;
        for (size_t row = 0; row < c->height; row++, to += c->padded_width, image += c->width)
            memcpy(to + c->window.x.padding, image, c->width * sizeof *image);
    }
    return room;
}

static void for_each_piece(const convolution *c, hr_piece_fn run) {
    hr_parallel_for(hr_cpu_of(c->call)->pool, c->batch, c->images_a_piece, run, c);
}

/* y[pixel][filter] = bias[filter] + the sum over taps of x[pixel + tap] * weight[tap][filter] */

static convolution plan_forward(const hr_kernel_call *call) {
    convolution c = measure(call);
    c.product = (hr_gather_product){.rows = c.pixels, .steps = c.taps, .width = c.lanes};
    lay_out(&c, (c.taps + 1) * c.lanes, c.pixels * c.lanes + padded_floats(&c));
    return c;
}

static void forward_images(const void *context, hr_piece piece) {
    const convolution *c = context;
    hr_gather_product product = c->product;
    product.out = c->per_thread + piece.thread * c->thread_floats;
    for (size_t n = piece.begin; n < piece.end; n++) {
        product.a = padded_image(c, n, product.out + c->pixels * c->lanes);
        hr_cpu_of(c->call)->gather_product(&product);
        float *y = (float *)c->call->out[0]->data + n * c->filters * c->pixels;
        hr_transpose(y, c->pixels, product.out, c->lanes, c->pixels, c->filters);
    }
}

static hr_status forward(const hr_kernel_call *call) {
    assert(call->scratch);
    convolution c = plan_forward(call);
    list_offsets(&c, c.a_rows, c.a_steps);
    list_multiples(c.out_rows, c.pixels, c.lanes);
    float *weight = c.shared, *bias = c.shared + c.taps * c.lanes;
    clear(c.shared, (c.taps + 1) * c.lanes);
    hr_transpose(weight, c.lanes, call->in[1]->data, c.taps, c.filters, c.taps);
    if (call->in[2]) memcpy(bias, call->in[2]->data, c.filters * sizeof *bias);
    c.product.b = weight;
    c.product.start = bias;
    for_each_piece(&c, forward_images);
    return HR_OK;
}

/* dweight[tap][filter] = the sum over images and pixels of x[tap + pixel] * dy[pixel][filter] */

static convolution plan_weight_grad(const hr_kernel_call *call) {
    convolution c = measure(call);
    size_t sum_floats = c.taps * c.lanes, pieces = HR_CLAMP(MOST_PARTIAL_FLOATS / sum_floats, 2, MOST_PIECES);
    c.images_a_piece = HR_CEIL_DIV(c.batch, pieces);
    c.product = (hr_gather_product){.rows = c.taps, .steps = c.pixels, .width = c.lanes};
    lay_out(&c, pieces * sum_floats, c.pixels * c.lanes + padded_floats(&c));
    return c;
}

static void weight_grad_images(const void *context, hr_piece piece) {
    const convolution *c = context;
    float *dy_by_pixel = c->per_thread + piece.thread * c->thread_floats;
    hr_gather_product product = c->product;
    product.b = dy_by_pixel;
    product.out = c->shared + piece.begin / c->images_a_piece * c->taps * c->lanes;
    clear(product.out, c->taps * c->lanes);
    if (c->lanes > c->filters) clear(dy_by_pixel, c->pixels * c->lanes);
    for (size_t n = piece.begin; n < piece.end; n++) {
        const float *dy = (const float *)c->call->in[1]->data + n * c->filters * c->pixels;
        hr_transpose(dy_by_pixel, c->lanes, dy, c->pixels, c->filters, c->pixels);
        product.a = padded_image(c, n, dy_by_pixel + c->pixels * c->lanes);
        hr_cpu_of(c->call)->gather_product(&product);
    }
}

static hr_status weight_grad(const hr_kernel_call *call) {
    assert(call->scratch);
    convolution c = plan_weight_grad(call);
    list_offsets(&c, c.a_steps, c.a_rows);
    list_multiples(c.out_rows, c.taps, c.lanes);
    for_each_piece(&c, weight_grad_images);
    size_t sum_floats = c.taps * c.lanes;
    for (size_t piece = 1; piece < HR_CEIL_DIV(c.batch, c.images_a_piece); piece++)
        for (size_t i = 0; i < sum_floats; i++) c.shared[i] += c.shared[piece * sum_floats + i];
    hr_transpose(call->out[0]->data, c.taps, c.shared, c.lanes, c.taps, c.filters);
    return HR_OK;
}

/* dx[pixel + tap] += the sum over filters of dy[pixel][filter] * weight[filter][tap]
 * The sums gather on a padded canvas with the channels last, where the taps of a window's row are adjacent.
 */

static convolution plan_input_grad(const hr_kernel_call *call) {
    convolution c = measure(call);
    size_t row_lanes = HR_ROUND_UP(c.window.x.size * c.channels, HR_GATHER_LANES);
    c.product = (hr_gather_product){.rows = c.pixels, .steps = c.filters, .width = row_lanes};
    lay_out(&c, c.window.y.size * c.filters * row_lanes, padded_floats(&c) + HR_GATHER_LANES);
    return c;
}

/* From [filter][channel][row][column] to [row][filter][column][channel]. */
static void pack_weight_rows(const convolution *c) {
    const float *weight = c->call->in[1]->data;
    size_t rows = c->window.y.size, columns = c->window.x.size;
    clear(c->shared, rows * c->filters * c->product.width);
    for (size_t row = 0; row < rows; row++)
        for (size_t filter = 0; filter < c->filters; filter++)
            hr_transpose(c->shared + (row * c->filters + filter) * c->product.width, c->channels,
                         weight + filter * c->taps + row * columns, rows * columns, c->channels, columns);
}

static void crop_canvas(const convolution *c, const float *canvas, float *dx) {
    for (size_t row = 0; row < c->height; row++) {
        size_t first = (row + c->window.y.padding) * c->padded_width + c->window.x.padding;
        hr_transpose(dx + row * c->width, c->height * c->width, canvas + first * c->channels, c->channels,
                     c->width, c->channels);
    }
}

static void input_grad_images(const void *context, hr_piece piece) {
    const convolution *c = context;
    float *canvas = c->per_thread + piece.thread * c->thread_floats;
    hr_gather_product product = c->product;
    for (size_t n = piece.begin; n < piece.end; n++) {
        clear(canvas, c->thread_floats);
        product.a = (const float *)c->call->in[0]->data + n * c->filters * c->pixels;
        for (int64_t row = 0; row < c->window.y.size; row++) {
            product.b = c->shared + row * c->filters * product.width;
            product.out = canvas + row * c->padded_width * c->channels;
            hr_cpu_of(c->call)->gather_product(&product);
        }
        crop_canvas(c, canvas, (float *)c->call->out[0]->data + n * c->channels * c->height * c->width);
    }
}

static hr_status input_grad(const hr_kernel_call *call) {
    assert(call->scratch);
    convolution c = plan_input_grad(call);
    const hr_slide *y = &c.window.y, *x = &c.window.x;
    /* Down the columns: neighbours in a row overlap on the canvas, and each would wait for the last's store.
     */
    size_t i = 0;
    for (int64_t column = 0; column < x->output; column++)
        for (int64_t row = 0; row < y->output; row++, i++) {
            c.a_rows[i] = row * x->output + column;
            c.out_rows[i] = (row * y->stride * c.padded_width + column * x->stride) * c.channels;
        }
    list_multiples(c.a_steps, c.filters, c.pixels);
    pack_weight_rows(&c);
    for_each_piece(&c, input_grad_images);
    return HR_OK;
}

static bool is_plain(const hr_kernel_call *call) {
    hr_convolution c = shape_of(call);
    if (c.groups > 1 || c.window.y.dilation > 1 || c.window.x.dilation > 1) return false;
    return hr_shape_count(&call->in[0]->shape) > 0 && hr_shape_count(&call->in[1]->shape) > 0;
}

static hr_status prepare_forward(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = plan_forward(call).scratch_size;
    return HR_OK;
}

static hr_status prepare_weight_grad(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = plan_weight_grad(call).scratch_size;
    return HR_OK;
}

static hr_status prepare_input_grad(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = plan_input_grad(call).scratch_size;
    return HR_OK;
}

const hr_kernel hr_direct_convolution_kernels[] = {
    {&hr_op_conv2d, .accepts = is_plain, .prepare = prepare_forward, .run = forward},
    {&hr_op_conv2d_weight_grad, .accepts = is_plain, .prepare = prepare_weight_grad, .run = weight_grad},
    {&hr_op_conv2d_input_grad, .accepts = is_plain, .prepare = prepare_input_grad, .run = input_grad},
    {0},
};
