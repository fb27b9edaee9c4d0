#include "ops/ranks/collectives.h"

#include "ops/arrays/slice.h"
#include "ops/build.h"
#include "ops/reduction.h"

static hr_status infer_same(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    return hr_group_join(NULL, NULL, err);
}

static hr_status infer_numbers(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    if (!hr_dtype_is_integer(in[0]->dtype)) HR_TRY(hr_expect_float("the input", in[0], HR_ANY_RANK, err));
    return infer_same(params, in, out, err);
}

static hr_status infer_broadcast(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(infer_same(params, in, out, err));
    int64_t root = ((const hr_collective_params *)params)->root;
    if (root < hr_group_size()) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the root is %" PRId64 ", but the last rank is %d", root,
                   hr_group_size() - 1);
}

static hr_status infer_gathered(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    if (in[0]->shape.rank == 0) return hr_fail(err, HR_ERR_TYPE, "the input has no axis to join along");
    HR_TRY(infer_same(params, in, out, err));
    out->shape.dims[0] *= hr_group_size();
    return HR_OK;
}

static hr_status infer_scattered(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(infer_numbers(params, in, out, err));
    if (out->shape.rank == 0 || out->shape.dims[0] % hr_group_size() != 0)
        return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected a first axis that is a multiple of %d",
                       hr_type_format(out).text, hr_group_size());
    out->shape.dims[0] /= hr_group_size();
    return HR_OK;
}

hr_ref hr_sum_over_ranks(hr_builder *builder, hr_ref x) {
    return HR_APPLY(builder, &hr_op_all_reduce, &(hr_collective_params){.reduction = HR_GROUP_SUM}, x);
}

/* Not the product divided by x, which may be zero. */
static hr_ref product_of_others(hr_builder *b, hr_ref x, const hr_type *type) {
    int64_t count = (int64_t)hr_shape_count(&type->shape), rank = hr_group_rank();
    hr_ref all = HR_OP(b, all_gather, hr_reshape(b, x, &(hr_shape){2, {1, count}}));
    hr_ref before = hr_slice_axis(b, all, 0, 0, rank);
    hr_ref after = hr_slice_axis(b, all, 0, rank + 1, hr_group_size() - rank - 1);
    before = hr_reduce_axis(b, &hr_op_reduce_prod, before, 0);
    after = hr_reduce_axis(b, &hr_op_reduce_prod, after, 0);
    return hr_reshape(b, HR_OP(b, mul, before, after), &type->shape);
}

static hr_ref all_reduce_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    int reduction = ((const hr_collective_params *)use->params)->reduction;
    hr_ref x = use->in[input], dy = hr_sum_over_ranks(b, use->out_gradient[0]);
    if (reduction == HR_GROUP_SUM) return dy;
    if (reduction == HR_GROUP_PRODUCT)
        return HR_OP(b, mul, dy, product_of_others(b, x, &use->in_type[input]));
    hr_ref is_extreme = hr_cast_to(b, HR_OP(b, equal, x, use->out[0]), use->in_type[input].dtype);
    hr_ref ties = hr_sum_over_ranks(b, is_extreme);
    return HR_OP(b, mul, dy, HR_OP(b, div, is_extreme, ties));
}

static hr_ref broadcast_gradient(const hr_backward *use, size_t input) {
    (void)input;
    hr_builder *b = use->builder;
    bool is_root = ((const hr_collective_params *)use->params)->root == hr_group_rank();
    /* Zeros and not HR_NO_REF, so that every rank goes on to the collectives that lie before this one. */
    return hr_keep_where(b, hr_scalar(b, HR_BOOL, is_root), hr_sum_over_ranks(b, use->out_gradient[0]));
}

static hr_ref adjoint_gradient(const hr_backward *use, size_t input) {
    (void)input;
    const hr_op *adjoint = use->op == &hr_op_reduce_scatter ? &hr_op_all_gather : &hr_op_reduce_scatter;
    return HR_APPLY(use->builder, use->op == &hr_op_all_to_all ? use->op : adjoint, NULL,
                    use->out_gradient[0]);
}

static const char *const reductions[] = {"sum", "max", "min", "prod", NULL};

static const hr_param reducing[] = {
    {HR_PARAM(hr_collective_params, reduction, CHOICE), .choices = reductions, .fallback = "\"sum\"",
     .doc = "How the ranks' elements are combined."},
};

static const hr_param rooted[] = {
    {HR_PARAM(hr_collective_params, root, INT), .fallback = "0", .max = 1 << 24,
     .doc = "The rank whose tensor is taken."},
};

const hr_op hr_op_all_reduce = {
    {"all_reduce", "Combines the tensors of all ranks, element by element, and gives each rank the result.",
     HR_PARAMS(hr_collective_params, reducing)},
    .inputs = "x",
    .has_effect = true,
    .infer = infer_numbers,
    .gradient = all_reduce_gradient,
};

const hr_op hr_op_all_gather = {
    {.name = "all_gather",
     .doc = "Joins the tensors of all ranks along the first axis, in the ranks' order."},
    .inputs = "x",
    .has_effect = true,
    .infer = infer_gathered,
    .gradient = adjoint_gradient,
};

const hr_op hr_op_reduce_scatter = {
    {.name = "reduce_scatter",
     .doc = "Sums the tensors of all ranks, and gives each rank its equal part of the first axis."},
    .inputs = "x",
    .has_effect = true,
    .infer = infer_scattered,
    .gradient = adjoint_gradient,
};

const hr_op hr_op_broadcast = {
    {"broadcast", "Gives every rank the tensor of one.", HR_PARAMS(hr_collective_params, rooted)},
    .inputs = "x",
    .has_effect = true,
    .infer = infer_broadcast,
    .gradient = broadcast_gradient,
};

const hr_op hr_op_all_to_all = {
    {.name = "all_to_all", .doc = "Gives each rank its part of the first axis of every rank's tensor."},
    .inputs = "x",
    .is_internal = true,
    .has_effect = true,
    .infer = infer_same,
    .gradient = adjoint_gradient,
};

/* Without an effect, so that it goes once the sharding pass has given its readers the piece. */
const hr_op hr_op_sharded = {
    {.name = "sharded", .doc = "The whole of a weight of which each rank holds a piece."},
    .inputs = "piece",
    .is_internal = true,
    .infer = infer_gathered,
    .gradient = adjoint_gradient,
};

static hr_status infer_begin_sum(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = in[1] ? (hr_type){HR_F32, {1, {0}}} : *in[0];
    for (size_t i = 0; in[i]; i++) {
        HR_TRY(hr_expect_type("a term", in[i], &(hr_type){HR_F32, in[i]->shape}, err));
        if (in[1]) out->shape.dims[0] += (int64_t)hr_shape_count(&in[i]->shape);
    }
    return HR_OK;
}

static hr_status infer_moments(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    out[0] = out[1] = out[2] = *in[0];
    HR_TRY(hr_expect_float("the mean", in[0], 1, err));
    return hr_expect_type("the variance", in[1], in[0], err);
}

const hr_op hr_op_begin_sum = {
    {"begin_sum", "Begins to sum a bucket over the ranks.", HR_PARAMS(hr_collective_params, rooted)},
    .inputs = "values...",
    .is_internal = true,
    .has_effect = true,
    .infer = infer_begin_sum,
};

const hr_op hr_op_end_sum = {
    {.name = "end_sum", .doc = "Waits for the sum of a bucket."},
    .inputs = "bucket",
    .is_internal = true,
    .has_effect = true,
    .infer = infer_same,
};

const hr_op hr_op_fetch_variable = {
    {"fetch_variable", "Overwrites a variable with that of one rank.",
     HR_PARAMS(hr_collective_params, rooted)},
    .inputs = "variable proceed",
    .storage = HR_STORAGE_UPDATE,
    .is_internal = true,
    .infer = infer_broadcast,
};

const hr_op hr_op_pool_moments = {
    {"pool_moments", "The mean and the variance over all ranks.",
     .params_size = sizeof(hr_pool_moments_params)},
    .inputs = "mean variance",
    .outputs = 3,
    .is_internal = true,
    .has_effect = true,
    .infer = infer_moments,
};

hr_op_family hr_collective_ops = {&hr_op_all_reduce,
                                  &hr_op_all_gather,
                                  &hr_op_reduce_scatter,
                                  &hr_op_broadcast,
                                  &hr_op_all_to_all,
                                  &hr_op_sharded,
                                  &hr_op_begin_sum,
                                  &hr_op_end_sum,
                                  &hr_op_fetch_variable,
                                  &hr_op_pool_moments,
                                  NULL};

bool hr_op_is_collective(const hr_op *op) {
    for (size_t i = 0; hr_collective_ops[i]; i++)
        if (op == hr_collective_ops[i]) return true;
    return false;
}
