/* The collective operators on GPUs. */
#include "core/digest.h"
#include "ops/cuda/nccl/transfers.h"
#include "ops/ranks/collectives.h"

static const hr_collective_params *params_of(const hr_kernel_call *call) {
    return call->params;
}

static hr_status carry_out(const hr_kernel_call *call, hr_transfer transfer) {
    const hr_tensor *x = call->in[0];
    hr_digest type = {.low = x->dtype};
    hr_digest_add(&type, x->shape.dims, (size_t)x->shape.rank * sizeof *x->shape.dims);
    transfer.from = x->data;
    transfer.to = call->out[0]->data;
    HR_TRY(hr_transfer_begin(call, &transfer, type.low));
    return hr_transfers_join(call);
}

static hr_transfer of_bytes(hr_transfer_kind kind, size_t size, int64_t root) {
    return (hr_transfer){kind, .count = size, .dtype = HR_U8, .root = (int)root};
}

static hr_transfer of_numbers(hr_transfer_kind kind, const hr_tensor *result, int reduction) {
    return (hr_transfer){kind, .count = hr_shape_count(&result->shape), .dtype = result->dtype,
                         .reduction = (hr_group_reduction)reduction, .root = HR_EVERY_RANK};
}

static hr_status all_reduce(const hr_kernel_call *call) {
    return carry_out(call, of_numbers(HR_TRANSFER_REDUCE, call->out[0], params_of(call)->reduction));
}

static hr_status reduce_scatter(const hr_kernel_call *call) {
    return carry_out(call, of_numbers(HR_TRANSFER_SCATTER_SUM, call->out[0], HR_GROUP_SUM));
}

static hr_status all_gather(const hr_kernel_call *call) {
    return carry_out(call, of_bytes(HR_TRANSFER_GATHER, hr_tensor_bytes(call->in[0]), 0));
}

static hr_status broadcast(const hr_kernel_call *call) {
    return carry_out(call,
                     of_bytes(HR_TRANSFER_BROADCAST, hr_tensor_bytes(call->in[0]), params_of(call)->root));
}

static hr_status all_to_all(const hr_kernel_call *call) {
    return carry_out(
        call, of_bytes(HR_TRANSFER_EXCHANGE, hr_tensor_bytes(call->in[0]) / (size_t)hr_group_size(), 0));
}

static hr_status copy_to(const hr_kernel_call *call, void *place, const hr_tensor *tensor) {
    if (place == tensor->data) return HR_OK;
    return hr_backend_copy(call->backend, place, tensor->data, hr_tensor_bytes(tensor), call->err);
}

static hr_status begin_sum(const hr_kernel_call *call) {
    const hr_tensor *bucket = call->out[0];
    uint8_t *place = bucket->data;
    for (const hr_tensor *const *in = call->in; *in; place += hr_tensor_bytes(*in++))
        HR_TRY(copy_to(call, place, *in));
    hr_transfer sum = of_numbers(HR_TRANSFER_REDUCE, bucket, HR_GROUP_SUM);
    sum.from = sum.to = bucket->data;
    sum.root = (int)params_of(call)->root;
    return hr_transfer_begin(call, &sum, 0);
}

static hr_status end_sum(const hr_kernel_call *call) {
    HR_TRY(hr_transfers_join(call));
    return copy_to(call, call->out[0]->data, call->in[0]);
}

hr_status hr_nccl_sum(const hr_kernel_call *call, double *values, size_t count) {
    hr_transfer sum = {HR_TRANSFER_REDUCE, values, values, count, HR_F64, HR_GROUP_SUM, HR_EVERY_RANK};
    HR_TRY(hr_transfer_begin(call, &sum, 0));
    return hr_transfers_join(call);
}

/* fetch_variable does not wait to learn whether to proceed: if not, the root's variable is what all have. */
const hr_kernel hr_nccl_kernels[] = {
    {&hr_op_all_reduce, .run = all_reduce, .works_in_place = true},
    {&hr_op_all_gather, .run = all_gather, .takes_halves = true},
    {&hr_op_sharded, .run = all_gather, .takes_halves = true},
    {&hr_op_reduce_scatter, .run = reduce_scatter},
    {&hr_op_broadcast, .run = broadcast, .takes_halves = true, .works_in_place = true},
    {&hr_op_all_to_all, .run = all_to_all, .takes_halves = true},
    {&hr_op_begin_sum, .run = begin_sum, .works_in_place = true},
    {&hr_op_end_sum, .run = end_sum, .works_in_place = true},
    {&hr_op_fetch_variable, .run = broadcast},
    {0},
};
