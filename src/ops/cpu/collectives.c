#include "ops/ranks/collectives.h"
#include "core/digest.h"
#include "ops/backend.h"

#include <math.h>
#include <string.h>

static const hr_collective_params *params_of(const hr_kernel_call *call) {
    return call->params;
}

/* MPI would mix up the bytes of calls that differ, or wait for ever. */
static hr_status check_same_call(const hr_kernel_call *call) {
    const hr_tensor *x = call->in[0];
    const char *name = call->op->descriptor.name;
    hr_digest digest = {0};
    hr_digest_add(&digest, name, strlen(name));
    hr_digest_add_number(&digest, x->dtype);
    for (int axis = 0; axis < x->shape.rank; axis++) hr_digest_add_number(&digest, x->shape.dims[axis]);
    if (call->op == &hr_op_all_reduce) hr_digest_add_number(&digest, params_of(call)->reduction);
    if (call->op == &hr_op_broadcast) hr_digest_add_number(&digest, params_of(call)->root);
    bool is_same;
    HR_TRY(hr_group_compare(digest.low, &is_same, call->err));
    if (is_same) return HR_OK;
    return hr_fail(call->err, HR_ERR_TYPE, "rank %d gives %s, but another differs in that or in the operator",
                   hr_group_rank(), hr_type_format(&(hr_type){x->dtype, x->shape}).text);
}

static void copy_to(void *place, const hr_tensor *tensor) {
    if (place != tensor->data && hr_tensor_bytes(tensor) > 0)
        memcpy(place, tensor->data, hr_tensor_bytes(tensor));
}

static hr_status all_reduce(const hr_kernel_call *call) {
    const hr_tensor *y = call->out[0];
    HR_TRY(check_same_call(call));
    copy_to(y->data, call->in[0]);
    return hr_group_reduce(y->data, hr_shape_count(&y->shape), y->dtype,
                           (hr_group_reduction)params_of(call)->reduction, call->err);
}

static hr_status all_gather(const hr_kernel_call *call) {
    HR_TRY(check_same_call(call));
    return hr_group_gather(call->in[0]->data, call->out[0]->data, hr_tensor_bytes(call->in[0]), call->err);
}

static hr_status reduce_scatter(const hr_kernel_call *call) {
    const hr_tensor *y = call->out[0];
    HR_TRY(check_same_call(call));
    return hr_group_scatter_sum(call->in[0]->data, y->data, hr_shape_count(&y->shape), y->dtype, call->err);
}

static hr_status broadcast(const hr_kernel_call *call) {
    const hr_tensor *y = call->out[0];
    HR_TRY(check_same_call(call));
    copy_to(y->data, call->in[0]);
    return hr_group_broadcast(y->data, hr_tensor_bytes(y), (int)params_of(call)->root, call->err);
}

static hr_status all_to_all(const hr_kernel_call *call) {
    HR_TRY(check_same_call(call));
    size_t part = hr_tensor_bytes(call->in[0]) / (size_t)hr_group_size();
    return hr_group_exchange(call->in[0]->data, call->out[0]->data, part, call->err);
}

static hr_status begin_sum(const hr_kernel_call *call) {
    const hr_tensor *bucket = call->out[0];
    uint8_t *place = bucket->data;
    for (const hr_tensor *const *in = call->in; *in; place += hr_tensor_bytes(*in++)) copy_to(place, *in);
    return hr_group_begin_sum(bucket->data, hr_shape_count(&bucket->shape), (int)params_of(call)->root,
                              call->err);
}

static hr_status end_sum(const hr_kernel_call *call) {
    HR_TRY(hr_group_end_sums(call->err));
    copy_to(call->out[0]->data, call->in[0]);
    return HR_OK;
}

static hr_status fetch_variable(const hr_kernel_call *call) {
    const hr_tensor *variable = call->out[0];
    if (!hr_tensor_integer(call->in[1], 0)) return HR_OK;
    return hr_group_broadcast(variable->data, hr_tensor_bytes(variable), (int)params_of(call)->root,
                              call->err);
}

static hr_status prepare_moments(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = (2 * hr_shape_count(&call->in[0]->shape) + 1) * sizeof(double);
    return HR_OK;
}

/* In float64, so that squares of float32 means lose nothing that the variance needs. */
static hr_status pool_moments(const hr_kernel_call *call) {
    size_t channels = hr_shape_count(&call->in[0]->shape);
    const float *means = call->in[0]->data, *variances = call->in[1]->data;
    double *sums = call->scratch, *squares = sums + channels, *count = squares + channels;
    *count = (double)((const hr_pool_moments_params *)call->params)->count;
    for (size_t c = 0; c < channels; c++) {
        sums[c] = *count * means[c];
        squares[c] = *count * variances[c] + sums[c] * means[c];
    }
    HR_TRY(hr_group_reduce(sums, 2 * channels + 1, HR_F64, HR_GROUP_SUM, call->err));
    if (*count < 2)
        return hr_fail(call->err, HR_ERR_TYPE,
                       "training needs several values a channel, but the ranks have one");
    for (size_t c = 0; c < channels; c++) {
        double mean = sums[c] / *count, variance = squares[c] / *count - mean * mean;
        if (variance < 0) variance = 0;
        ((float *)call->out[0]->data)[c] = (float)mean;
        ((float *)call->out[1]->data)[c] = (float)variance;
        ((float *)call->out[2]->data)[c] = (float)(variance * *count / (*count - 1));
    }
    return HR_OK;
}

const hr_kernel hr_collective_kernels[] = {
    {&hr_op_all_reduce, .run = all_reduce, .works_in_place = true},
    {&hr_op_all_gather, .run = all_gather, .takes_halves = true},
    {&hr_op_sharded, .run = all_gather, .takes_halves = true},
    {&hr_op_reduce_scatter, .run = reduce_scatter},
    {&hr_op_broadcast, .run = broadcast, .takes_halves = true, .works_in_place = true},
    {&hr_op_all_to_all, .run = all_to_all, .takes_halves = true},
    {&hr_op_begin_sum, .run = begin_sum, .works_in_place = true},
    {&hr_op_end_sum, .run = end_sum, .works_in_place = true},
    {&hr_op_fetch_variable, .run = fetch_variable},
    {&hr_op_pool_moments, .prepare = prepare_moments, .run = pool_moments},
    {0},
};
