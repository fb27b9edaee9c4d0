#include "ops/matrix.h"

#include "ops/build.h"

static hr_status infer_matmul(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_matmul_params *p = params;
    HR_TRY(hr_expect_float("the left factor", in[0], 2, err));
    HR_TRY(hr_expect_float("the right factor", in[1], 2, err));
    const hr_shape *a = &in[0]->shape, *b = &in[1]->shape;
    if (a->dims[p->transpose_a ? 0 : 1] != b->dims[p->transpose_b ? 1 : 0])
        return hr_fail(err, HR_ERR_TYPE, "cannot multiply %s%s by %s%s", hr_shape_format(a).text,
                       p->transpose_a ? " transposed" : "", hr_shape_format(b).text,
                       p->transpose_b ? " transposed" : "");
    *out = (hr_type){in[0]->dtype, {2, {a->dims[p->transpose_a ? 1 : 0], b->dims[p->transpose_b ? 0 : 1]}}};
    return HR_OK;
}

static hr_ref product(hr_builder *builder, hr_ref a, bool transpose_a, hr_ref b, bool transpose_b) {
    hr_matmul_params params = {transpose_a, transpose_b};
    return HR_APPLY(builder, &hr_op_matmul, &params, a, b);
}

/* For Y = AB: dA = dY B' and dB = A' dY. A factor that is stored transposed gets the transpose of that. */
static hr_ref matmul_gradient(const hr_backward *use, size_t input) {
    const hr_matmul_params *p = use->params;
    hr_ref a = use->in[0], b = use->in[1], dy = use->out_gradient[0];
    if (input == 0)
        return p->transpose_a ? product(use->builder, b, p->transpose_b, dy, true)
                              : product(use->builder, dy, false, b, !p->transpose_b);
    return p->transpose_b ? product(use->builder, dy, true, a, p->transpose_a)
                          : product(use->builder, a, !p->transpose_a, dy, false);
}

static const hr_param params[] = {
    {HR_PARAM(hr_matmul_params, transpose_a, BOOL), .fallback = "false",
     .doc = "Transposes the left factor."},
    {HR_PARAM(hr_matmul_params, transpose_b, BOOL), .fallback = "false",
     .doc = "Transposes the right factor."},
};

const hr_op hr_op_matmul = {
    {"matmul", "The product of two matrices.", HR_PARAMS(hr_matmul_params, params)},
    .inputs = "a b",
    .infer = infer_matmul,
    .gradient = matmul_gradient,
};

hr_op_family hr_matrix_ops = {&hr_op_matmul, NULL};
