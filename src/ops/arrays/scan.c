#include "ops/arrays/scan.h"

#include "ops/arrays/slice.h"

/* Each element moves one place on, or back, and `first` fills the gap. */
static hr_ref delay(hr_builder *b, hr_ref x, int64_t axis, bool reverse, int64_t first) {
    hr_shape shape = hr_type_of(b, x).shape;
    if (x == HR_NO_REF || shape.dims[axis] == 0) return x;
    hr_grid grid = hr_whole_grid(&shape);
    grid.small.dims[axis]--;
    grid.begin[axis] = !reverse;
    return hr_embed(b, hr_slice_axis(b, x, axis, reverse, grid.small.dims[axis]), &grid, (double)first);
}

static hr_status infer_recurrence(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    return hr_expect_number("the input", in[0], err);
}

static hr_ref recurrence_gradient(const hr_backward *use, size_t input) {
    const hr_recurrence_params *p = use->params;
    hr_builder *b = use->builder;
    if (!*use->shared) {
        hr_recurrence_params back = {p->axis, 0, !p->reverse};
        const hr_ref in[] = {use->out_gradient[0], delay(b, use->in[1], p->axis, back.reverse, 0)};
        *use->shared = b->apply(b, &hr_op_recurrence, &back, in, use->input_count);
    }
    hr_ref total = hr_result(*use->shared, 0);
    return input == 0 ? total : HR_OP(b, mul, total, delay(b, use->out[0], p->axis, p->reverse, p->start));
}

const hr_op hr_op_recurrence = {
    {.name = "recurrence",
     .doc = "A linear recurrence along an axis.",
     .params_size = sizeof(hr_recurrence_params)},
    .inputs = "terms factors?",
    .is_internal = true,
    .infer = infer_recurrence,
    .gradient = recurrence_gradient,
};

static void expand_cumulative(const hr_use *use, hr_ref *out) {
    const hr_cumulative_params *p = use->params;
    hr_builder *b = use->builder;
    int axis;
    if (!hr_find_axis(b, p->axis, use->in_type[0].shape.rank, &axis)) return;
    bool is_product = use->op == &hr_op_cum_prod;
    hr_recurrence_params params = {axis, is_product, p->reverse};
    hr_ref x = p->exclusive ? delay(b, use->in[0], axis, p->reverse, params.start) : use->in[0];
    *out = is_product ? HR_APPLY(b, &hr_op_recurrence, &params, hr_full(b, use->in_type, 0), x)
                      : HR_APPLY(b, &hr_op_recurrence, &params, x);
}

static const hr_param params[] = {
    {HR_AXIS_PARAM(hr_cumulative_params, axis), .doc = "The axis to run along."},
    {HR_PARAM(hr_cumulative_params, exclusive, BOOL), .fallback = "false",
     .doc = "Leaves each element itself out."},
    {HR_PARAM(hr_cumulative_params, reverse, BOOL), .fallback = "false", .doc = "Runs from the end."},
};

const hr_op hr_op_cum_sum = {
    {"cum_sum", "The running sum.", HR_PARAMS(hr_cumulative_params, params)},
    .inputs = "x",
    .expand = expand_cumulative,
};

const hr_op hr_op_cum_prod = {
    {"cum_prod", "The running product.", HR_PARAMS(hr_cumulative_params, params)},
    .inputs = "x",
    .expand = expand_cumulative,
};

hr_op_family hr_scan_ops = {&hr_op_cum_sum, &hr_op_cum_prod, &hr_op_recurrence, NULL};
