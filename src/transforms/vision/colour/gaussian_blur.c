/* Rows are blurred along their length into a ring, which holds as many as one row of the result needs. */
#include "transforms/tensor/border.h"
#include "transforms/vision/colour/layout.h"
#include "transforms/vision/colour/range.h"
#include "transforms/vision/place.h"

#include <math.h>
#include <string.h>

enum { LONGEST_KERNEL = 1023, LARGEST_RADIUS = LONGEST_KERNEL / 2 };

typedef struct {
    hr_int_list kernel_size;
    hr_number_list sigma;
} blur_params;

typedef struct {
    int radius;
    float weights[LARGEST_RADIUS + 1]; /* from the middle outwards */
} bell;

typedef struct {
    const hr_colour_kernels *kernels;
    hr_size size;
    size_t channels, length; /* the latter of a row, in elements */
    bell across, down;
    float *line; /* a row, with room for `across.radius` pixels on each side */
    float *ring;
    int ring_rows;
} blurring;

static hr_status check(const void *bound, hr_error *err) {
    hr_int_list sizes = ((const blur_params *)bound)->kernel_size;
    for (size_t i = 0; i < sizes.count; i++)
        if (sizes.values[i] % 2 == 0)
            return hr_fail(err, HR_ERR_INVALID, "\"kernel_size\" must be odd, not %" PRId64, sizes.values[i]);
    return HR_OK;
}

static hr_status check_random(const void *params, hr_error *err) {
    HR_TRY(check(params, err));
    return hr_check_ascending("sigma", ((const blur_params *)params)->sigma, err);
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    HR_TRY(hr_require_picture(column, err));
    if (column->dtype != HR_U8 && column->dtype != HR_F32)
        return hr_refuse_input(column, "uint8 or float32", err);
    return hr_check_layout(&column->shape, true, err);
}

static double height_at(int distance, double sigma) {
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

/* Leaves out the ends that float32 could not tell from zero beside the middle. */
static void shape_bell(bell *out, int64_t kernel_size, double sigma) {
    double total = 1;
    out->radius = 0;
    while (out->radius < kernel_size / 2 && height_at(out->radius + 1, sigma) > 0x1p-24)
        total += 2 * height_at(++out->radius, sigma);
    for (int i = 0; i <= out->radius; i++) out->weights[i] = (float)(height_at(i, sigma) / total);
}

static int reflect(int position, int length) {
    return (int)hr_position_within(position, length, HR_PAD_REFLECT);
}

static float *ring_row(const blurring *blur, int y) {
    return blur->ring + (size_t)(y % blur->ring_rows) * blur->length;
}

static void blur_across(const blurring *blur, const hr_tensor *in, int y) {
    ptrdiff_t channels = (ptrdiff_t)blur->channels;
    float *line = blur->line;
    if (in->dtype == HR_U8)
        blur->kernels->to_floats(line, (const uint8_t *)in->data + y * blur->length, blur->length);
    else
        memcpy(line, (const float *)in->data + y * blur->length, blur->length * sizeof *line);
    const float *lines[LONGEST_KERNEL], **middle = lines + LARGEST_RADIUS;
    for (int distance = -blur->across.radius; distance <= blur->across.radius; distance++) {
        middle[distance] = line + distance * channels;
        int x = distance > 0 ? blur->size.width - 1 + distance : distance;
        const float *mirrored = line + reflect(x, blur->size.width) * channels;
        for (ptrdiff_t channel = 0; channel < channels; channel++)
            line[x * channels + channel] = mirrored[channel];
    }
    hr_symmetric_filter filter = {middle, blur->across.weights, blur->across.radius};
    blur->kernels->convolve(ring_row(blur, y), &filter, 0, blur->length);
}

static void blur_down(const blurring *blur, hr_tensor *out, int y) {
    const float *lines[LONGEST_KERNEL], **middle = lines + LARGEST_RADIUS;
    for (int distance = -blur->down.radius; distance <= blur->down.radius; distance++)
        middle[distance] = ring_row(blur, reflect(y + distance, blur->size.height));
    hr_symmetric_filter filter = {middle, blur->down.weights, blur->down.radius};
    float *row = out->dtype == HR_F32 ? (float *)out->data + y * blur->length : blur->line;
    blur->kernels->convolve(row, &filter, 0, blur->length);
    if (out->dtype == HR_U8)
        blur->kernels->to_bytes((uint8_t *)out->data + y * blur->length, row, blur->length);
}

static hr_status blur_picture(const hr_call *call, const double sigma[2], const hr_tensor *in, hr_tensor *out,
                              hr_error *err) {
    hr_int_list kernel_size = ((const blur_params *)call->params)->kernel_size;
    blurring blur = {.kernels = &call->work->dsp.colour,
                     .channels = in->shape.rank == 3 ? (size_t)in->shape.dims[2] : 1};
    HR_TRY(hr_check_layout(&in->shape, true, err));
    HR_TRY(hr_tensor_picture_size(in, &blur.size, err));
    shape_bell(&blur.across, kernel_size.values[0], sigma[0]);
    shape_bell(&blur.down, kernel_size.values[kernel_size.count - 1], sigma[1]);
    blur.length = blur.channels * blur.size.width;
    blur.ring_rows = HR_MIN(2 * blur.down.radius + 1, blur.size.height);
    size_t margin = HR_ROUND_UP(blur.channels * blur.across.radius, 16);
    blur.line = hr_arena_alloc(&call->work->scratch, (blur.length + 2 * margin) * sizeof(float));
    blur.ring = hr_arena_alloc(&call->work->scratch, blur.length * blur.ring_rows * sizeof(float));
    if (!blur.line || !blur.ring) return hr_fail_memory(err);
    blur.line += margin;
    HR_TRY(hr_call_output(call, in->dtype, &in->shape, out, err));
    for (int y = 0, ready = 0; y < blur.size.height; y++) {
        while (ready < blur.size.height && ready <= y + blur.down.radius) blur_across(&blur, in, ready++);
        blur_down(&blur, out, y);
    }
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const blur_params *params = call->params;
    double sigma[2];
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t kernel_size = params->kernel_size.values[HR_MIN(axis, params->kernel_size.count - 1)];
        sigma[axis] = params->sigma.count ? params->sigma.values[HR_MIN(axis, params->sigma.count - 1)]
                                          : 0.15 * (double)kernel_size + 0.35;
    }
    return blur_picture(call, sigma, in, out, err);
}

static hr_status apply_random(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const double *range = ((const blur_params *)call->params)->sigma.values;
    double sigma = hr_rng_uniform(&call->rng, range[0], range[1]);
    HR_TELL_DRAWS(call, hr_number("sigma", sigma));
    return blur_picture(call, (double[]){sigma, sigma}, in, out, err);
}

#define KERNEL_SIZE_PARAM                                                                                    \
    HR_PARAM(blur_params, kernel_size, INTS), .min = 1, .max = LONGEST_KERNEL, .min_count = 1,               \
                                              .max_count = 2, .doc = "Odd; one for both axes, or x and y."

#define SIGMA_PARAM HR_PARAM(blur_params, sigma, NUMBERS), .min = 1e-6, .max = 1e6, .max_count = 2

static const hr_param fixed_list[] = {
    {KERNEL_SIZE_PARAM},
    {SIGMA_PARAM, .fallback = "null", .min_count = 1,
     .doc = "One for both axes, or x and y; by default 0.15 * kernel_size + 0.35. For a range, see "
            "random_gaussian_blur."},
};

const hr_transform hr_transform_gaussian_blur = {
    .descriptor = {"gaussian_blur",
                   "Blurs a uint8 or float32 picture, mirrored at its edges. Within 1 level of torchvision.",
                   HR_PARAMS(blur_params, fixed_list), check},
    .infer = infer,
    .apply = apply,
};

static const hr_param random_list[] = {
    {KERNEL_SIZE_PARAM},
    {SIGMA_PARAM, .fallback = "[0.1, 2]", .min_count = 2, .doc = "The range of a uniform draw."},
};

const hr_transform hr_transform_random_gaussian_blur = {
    .descriptor = {"random_gaussian_blur", "Blurs with a random sigma, as torchvision's GaussianBlur does.",
                   HR_PARAMS(blur_params, random_list), check_random},
    .random = true,
    .infer = infer,
    .apply = apply_random,
};
