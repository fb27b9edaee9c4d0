#include "ops/channel.h"
#include "ops/cpu/pictures/planes.h"
#include "ops/cpu/vector.h"

static hr_status bias_add(const hr_kernel_call *call) {
    hr_planes e = hr_planes_of(call);
    const float *x = call->in[0]->data, *bias = call->in[1]->data;
    float *y = call->out[0]->data;
    for (size_t n = 0; n < e.batch; n++)
        for (size_t c = 0; c < e.channels; c++)
            for (size_t i = 0; i < e.length; i++) *y++ = *x++ + bias[c];
    return HR_OK;
}

static hr_status channel_sum(const hr_kernel_call *call) {
    hr_planes e = hr_planes_of(call);
    const float *x = call->in[0]->data;
    float *sums = call->out[0]->data;
    memset(sums, 0, e.channels * sizeof *sums);
    for (size_t n = 0; n < e.batch; n++)
        for (size_t c = 0; c < e.channels; c++)
            for (size_t i = 0; i < e.length; i++) sums[c] += *x++;
    return HR_OK;
}

const hr_kernel hr_channel_kernels[] = {
    {&hr_op_bias_add, .run = bias_add},
    {&hr_op_channel_sum, .run = channel_sum},
    {0},
};

/* In a matrix the channels are adjacent, and the compiler vectorises a loop over them. */

static bool is_matrix(const hr_kernel_call *call) {
    return hr_planes_of(call).length == 1;
}

static void add_to_rows(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t channels = hr_planes_of(call).channels;
    const float *x = call->in[0]->data, *bias = call->in[1]->data;
    float *y = call->out[0]->data;
    for (size_t n = piece.begin; n < piece.end; n++)
        for (size_t c = 0; c < channels; c++) y[n * channels + c] = x[n * channels + c] + bias[c];
}

static hr_status bias_add_matrix(const hr_kernel_call *call) {
    hr_planes e = hr_planes_of(call);
    return hr_cpu_for_each(call, e.batch, e.channels, add_to_rows);
}

static void sum_rows(float *sums, const float *rows, size_t count, size_t channels) {
    memset(sums, 0, channels * sizeof *sums);
    for (size_t n = 0; n < count; n++)
        for (size_t c = 0; c < channels; c++) sums[c] += rows[n * channels + c];
}

static hr_status channel_sum_matrix(const hr_kernel_call *call) {
    hr_planes e = hr_planes_of(call);
    sum_rows(call->out[0]->data, call->in[0]->data, e.batch, e.channels);
    return HR_OK;
}

/* Otherwise each plane is summed alone, by the thread that is likely to have written it. */

static void sum_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t length = hr_planes_of(call).length;
    float *plane_sums = call->scratch;
    for (size_t plane = piece.begin; plane < piece.end; plane++) {
        const float *x = (const float *)call->in[0]->data + plane * length;
        hr_f32x4 lanes = {0};
        size_t i = 0;
        for (; i + 16 <= length; i += 16)
            lanes += (hr_load4(x + i) + hr_load4(x + i + 4)) + (hr_load4(x + i + 8) + hr_load4(x + i + 12));
        float sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
        for (; i < length; i++) sum += x[i];
        plane_sums[plane] = sum;
    }
}

static hr_status prepare_plane_sums(const hr_kernel_call *call, size_t *scratch_size) {
    hr_planes e = hr_planes_of(call);
    *scratch_size = e.batch * e.channels * sizeof(float);
    return HR_OK;
}

static hr_status channel_sum_planes(const hr_kernel_call *call) {
    hr_planes e = hr_planes_of(call);
    HR_TRY(hr_cpu_for_each(call, e.batch * e.channels, e.length, sum_planes));
    sum_rows(call->out[0]->data, call->scratch, e.batch, e.channels);
    return HR_OK;
}

const hr_kernel hr_vector_channel_kernels[] = {
    {&hr_op_bias_add, is_matrix, .run = bias_add_matrix},
    {&hr_op_channel_sum, is_matrix, .run = channel_sum_matrix},
    {&hr_op_channel_sum, .prepare = prepare_plane_sums, .run = channel_sum_planes},
    {0},
};
