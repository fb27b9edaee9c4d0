/* Batch normalisation, one channel at a time. */
#include "ops/batch_norm.h"
#include "ops/cpu/pictures/norm_sums.h"
#include "ops/cpu/pictures/planes.h"

#include <math.h>

static float value_of(const hr_tensor *values, size_t channel) {
    return ((const float *)values->data)[channel];
}

static void set_value(const hr_tensor *values, size_t channel, double value) {
    ((float *)values->data)[channel] = (float)value;
}

static float inverse_deviation(const hr_kernel_call *call, float variance) {
    return (float)(1 / sqrt(variance + ((const hr_batch_norm_params *)call->params)->epsilon));
}

static float *plane_of(const hr_tensor *tensor, hr_planes planes, size_t n, size_t channel) {
    return (float *)tensor->data + (n * planes.channels + channel) * planes.length;
}

/* Over one channel: the sum of (first - centre), and that of (first - centre) * (x - x_centre). */
typedef struct {
    double plain, products;
} sums;

static sums sum_channel(const hr_kernel_call *call, size_t channel, const hr_tensor *first, double centre,
                        double x_centre) {
    hr_planes planes = hr_planes_of(call);
    sums total = {0};
    for (size_t n = 0; n < planes.batch; n++) {
        const float *values = plane_of(first, planes, n, channel),
                    *x = plane_of(call->in[0], planes, n, channel);
        for (size_t i = 0; i < planes.length; i++) {
            total.plain += values[i] - centre;
            total.products += (values[i] - centre) * (x[i] - x_centre);
        }
    }
    return total;
}

static void normalise(const hr_kernel_call *call, size_t channel, float mean, float variance) {
    hr_planes planes = hr_planes_of(call);
    float scale = value_of(call->in[1], channel) * inverse_deviation(call, variance);
    float bias = value_of(call->in[2], channel);
    for (size_t n = 0; n < planes.batch; n++) {
        const float *x = plane_of(call->in[0], planes, n, channel);
        float *y = plane_of(call->out[0], planes, n, channel);
        for (size_t i = 0; i < planes.length; i++) y[i] = (x[i] - mean) * scale + bias;
    }
}

static void train_channels(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_planes planes = hr_planes_of(call);
    double count = (double)(planes.batch * planes.length);
    for (size_t channel = piece.begin; channel < piece.end; channel++) {
        /* Sums about one of the values lose nothing to a large mean. */
        double centre = count > 0 ? *plane_of(call->in[0], planes, 0, channel) : 0;
        sums total = sum_channel(call, channel, call->in[0], centre, centre);
        double offset = total.plain / count, variance = total.products / count - offset * offset;
        set_value(call->out[1], channel, centre + offset);
        set_value(call->out[2], channel, variance < 0 ? 0 : variance);
        normalise(call, channel, value_of(call->out[1], channel), value_of(call->out[2], channel));
    }
}

static void infer_channels(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    for (size_t channel = piece.begin; channel < piece.end; channel++)
        normalise(call, channel, value_of(call->in[3], channel), value_of(call->in[4], channel));
}

static hr_status prepare_grad(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = hr_planes_of(call).channels * sizeof(sums) + sizeof(double);
    return HR_OK;
}

static void sum_gradients(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_planes planes = hr_planes_of(call);
    for (size_t channel = piece.begin; channel < piece.end; channel++) {
        float inverse = inverse_deviation(call, value_of(call->in[4], channel));
        sums total = sum_channel(call, channel, call->in[1], 0, value_of(call->in[3], channel));
        set_value(call->out[1], channel, planes.batch * planes.length > 0 ? total.products * inverse : 0);
        set_value(call->out[2], channel, total.plain);
        ((sums *)call->scratch)[channel] = (sums){total.plain, total.products * inverse * inverse};
    }
}

static void differentiate_channels(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_planes planes = hr_planes_of(call);
    for (size_t channel = piece.begin; channel < piece.end; channel++) {
        float mean = value_of(call->in[3], channel);
        float scale =
            value_of(call->in[2], channel) * inverse_deviation(call, value_of(call->in[4], channel));
        sums means = ((const sums *)call->scratch)[channel];
        float mean_dy = (float)means.plain, slope = (float)means.products;
        for (size_t n = 0; n < planes.batch; n++) {
            const float *x = plane_of(call->in[0], planes, n, channel);
            const float *dy = plane_of(call->in[1], planes, n, channel);
            float *dx = plane_of(call->out[0], planes, n, channel);
            for (size_t i = 0; i < planes.length; i++)
                dx[i] = (dy[i] - mean_dy - (x[i] - mean) * slope) * scale;
        }
    }
}

static hr_status for_each_channel(const hr_kernel_call *call, hr_piece_fn run) {
    hr_planes planes = hr_planes_of(call);
    return hr_cpu_for_each(call, planes.channels, planes.batch * planes.length, run);
}

static hr_status batch_norm(const hr_kernel_call *call) {
    return for_each_channel(call, train_channels);
}

static hr_status batch_norm_inference(const hr_kernel_call *call) {
    return for_each_channel(call, infer_channels);
}

static hr_status batch_norm_grad(const hr_kernel_call *call) {
    hr_planes planes = hr_planes_of(call);
    HR_TRY(for_each_channel(call, sum_gradients));
    HR_TRY(hr_norm_sums_to_means(call->params, call->scratch, planes.channels, planes.batch * planes.length,
                                 call->err));
    return for_each_channel(call, differentiate_channels);
}

const hr_kernel hr_batch_norm_kernels[] = {
    {&hr_op_batch_norm, .run = batch_norm},
    {&hr_op_batch_norm_inference, .run = batch_norm_inference},
    {&hr_op_global_batch_norm, .run = batch_norm_inference},
    {&hr_op_batch_norm_grad, .prepare = prepare_grad, .run = batch_norm_grad},
    {0},
};
