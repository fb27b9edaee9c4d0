#include "ops/matrix.h"

#include "ops/build.h"

static hr_status expect_matrices(const char *role, const hr_type *type, hr_error *err) {
    return hr_expect_float(role, type, type->shape.rank < 2 ? 2 : HR_ANY_RANK, err);
}

static hr_status infer_matmul(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_matmul_params *p = params;
    HR_TRY(expect_matrices("the left factor", in[0], err));
    HR_TRY(expect_matrices("the right factor", in[1], err));
    hr_shape a_batch = in[0]->shape, b_batch = in[1]->shape;
    a_batch.rank -= 2;
    b_batch.rank -= 2;
    const int64_t *a = a_batch.dims + a_batch.rank, *b = b_batch.dims + b_batch.rank;
    if (a[!p->transpose_a] != b[p->transpose_b] ||
        hr_broadcast_shapes(&a_batch, &b_batch, &out->shape, NULL) != HR_OK)
        return hr_fail(err, HR_ERR_TYPE, "cannot multiply %s%s by %s%s", hr_shape_format(&in[0]->shape).text,
                       p->transpose_a ? " transposed" : "", hr_shape_format(&in[1]->shape).text,
                       p->transpose_b ? " transposed" : "");
    out->dtype = in[0]->dtype;
    out->shape.dims[out->shape.rank++] = a[p->transpose_a];
    out->shape.dims[out->shape.rank++] = b[!p->transpose_b];
    return hr_expect_type("the right factor", in[1], &(hr_type){out->dtype, in[1]->shape}, err);
}

hr_ref hr_matmul(hr_builder *builder, hr_ref a, bool transpose_a, hr_ref b, bool transpose_b) {
    hr_matmul_params params = {transpose_a, transpose_b};
    return HR_APPLY(builder, &hr_op_matmul, &params, a, b);
}

hr_ref hr_as_rows(hr_builder *builder, hr_ref x) {
    hr_shape shape = hr_type_of(builder, x).shape;
    int last = HR_MAX(shape.rank - 1, 0);
    size_t rows = hr_shape_span(&shape, 0, last), columns = hr_shape_span(&shape, last, shape.rank);
    return hr_reshape(builder, x, &(hr_shape){2, {(int64_t)rows, (int64_t)columns}});
}

/* For Y = AB: dA = dY B' and dB = A' dY. A factor that is stored transposed gets the transpose of that. */
static hr_ref matmul_gradient(const hr_backward *use, size_t input) {
    const hr_matmul_params *p = use->params;
    hr_builder *builder = use->builder;
    hr_ref a = use->in[0], b = use->in[1], dy = use->out_gradient[0], gradient;
    if (input == 0) {
        gradient = p->transpose_a ? hr_matmul(builder, b, p->transpose_b, dy, true)
                                  : hr_matmul(builder, dy, false, b, !p->transpose_b);
        return hr_sum_to(builder, gradient, &use->in_type[0].shape);
    }
    if (use->in_type[1].shape.rank == 2 && !p->transpose_a) { /* then the product also sums over the batch */
        a = hr_as_rows(builder, a);
        dy = hr_as_rows(builder, dy);
    }
    gradient = p->transpose_b ? hr_matmul(builder, dy, true, a, p->transpose_a)
                              : hr_matmul(builder, a, !p->transpose_a, dy, false);
    return hr_sum_to(builder, gradient, &use->in_type[1].shape);
}

static hr_status check_dense(const hr_use *use, hr_error *err) {
    const hr_type *x = &use->in_type[0], *weight = &use->in_type[1];
    HR_TRY(hr_expect_float("the input", x, HR_ANY_RANK, err));
    HR_TRY(hr_expect_float("the weight", weight, 2, err));
    if (x->shape.rank == 0 || x->shape.dims[x->shape.rank - 1] != weight->shape.dims[1])
        return hr_fail(err, HR_ERR_TYPE, "the input %s and the weight %s differ in their last axis",
                       hr_shape_format(&x->shape).text, hr_shape_format(&weight->shape).text);
    if (use->in[2] == HR_NO_REF) return HR_OK;
    return hr_expect_type("the bias", &use->in_type[2], &(hr_type){x->dtype, {1, {weight->shape.dims[0]}}},
                          err);
}

static void expand_dense(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_error cause;
    if (!hr_require(b, check_dense(use, &cause), &cause)) return;
    hr_shape shape = use->in_type[0].shape;
    shape.dims[shape.rank - 1] = use->in_type[1].shape.dims[0];
    hr_ref y =
        hr_matmul(b, shape.rank == 1 ? hr_as_rows(b, use->in[0]) : use->in[0], false, use->in[1], true);
    *out = hr_reshape(b, use->in[2] == HR_NO_REF ? y : HR_OP(b, add, y, use->in[2]), &shape);
}

static const hr_param params[] = {
    {HR_PARAM(hr_matmul_params, transpose_a, BOOL), .fallback = "false",
     .doc = "Transposes the left factor."},
    {HR_PARAM(hr_matmul_params, transpose_b, BOOL), .fallback = "false",
     .doc = "Transposes the right factor."},
};

const hr_op hr_op_matmul = {
    {"matmul", "The product of the matrices in the last two axes. The axes before them broadcast.",
     HR_PARAMS(hr_matmul_params, params)},
    .inputs = "a b",
    .infer = infer_matmul,
    .gradient = matmul_gradient,
};

const hr_op hr_op_dense = {
    {.name = "dense",
     .doc = "x times the transposed weight [outputs, inputs], plus the bias, on the last axis."},
    .inputs = "x weight bias?",
    .expand = expand_dense,
};

hr_op_family hr_matrix_ops = {&hr_op_matmul, &hr_op_dense, &hr_op_fused_matmul, NULL};
