/* ONNX's operators that fold or search axes. */
#include "engine/graph/net/import/converter.h"

static hr_ref reduced(const hr_conversion *c, const char *op, hr_ref x) {
    hr_int_list axes = hr_ints_setting(c, "axes", 1);
    if (axes.count == 0 && hr_int_attribute(c, "noop_with_empty_axes", 0)) return x;
    hr_arg axis = hr_ints_arg(c, "axis", axes.count ? axes : (hr_int_list){0});
    return HR_BUILD(c, op, HR_ARGS(axis, hr_bool("keep_dims", hr_int_attribute(c, "keepdims", 1))), x);
}

static void reduce(const hr_conversion *c) {
    c->out[0] = reduced(c, c->converter->ours, c->in[0]);
}

static void sum_of(const hr_conversion *c) {
    c->out[0] = reduced(c, "reduce_sum", HR_BUILD(c, c->converter->ours, NULL, c->in[0]));
}

static void length(const hr_conversion *c) {
    sum_of(c);
    c->out[0] = HR_OP(c->builder, sqrt, c->out[0]);
}

static void global_pool(const hr_conversion *c) {
    static const int64_t planes[] = {2, 3, 4, 5, 6, 7};
    int rank = hr_shape_of(c, c->in[0]).rank;
    hr_axis_within(c, planes[0], rank);
    hr_arg axes = hr_ints_arg(c, "axis", (hr_int_list){planes, (size_t)HR_MAX(rank - 2, 0)});
    c->out[0] = HR_BUILD(c, c->converter->ours, HR_ARGS(axes, hr_bool("keep_dims", true)), c->in[0]);
}

static void search(const hr_conversion *c) {
    if (hr_int_attribute(c, "select_last_index", 0))
        hr_unsupported(c, "\"select_last_index\" is not supported");
    const hr_arg *args = HR_ARGS(hr_int("axis", hr_int_attribute(c, "axis", 0)),
                                 hr_bool("keep_dims", hr_int_attribute(c, "keepdims", 1)));
    c->out[0] = HR_BUILD(c, c->converter->ours, args, c->in[0]);
}

static int64_t one_integer(const hr_conversion *c, size_t input, int64_t fallback) {
    hr_int_list given = hr_ints_input(c, input);
    if (given.values && given.count != 1) hr_malformed(c, "input %zu must be one number", input);
    return given.values && given.count ? given.values[0] : fallback;
}

static void top_k(const hr_conversion *c) {
    const hr_arg *args = HR_ARGS(hr_int("k", one_integer(c, 1, hr_int_attribute(c, "k", -1))),
                                 hr_int("axis", hr_int_attribute(c, "axis", -1)),
                                 hr_bool("smallest", !hr_int_attribute(c, "largest", 1)));
    size_t count;
    const hr_ref *results = hr_graph_apply_all(c->graph, "top_k", c->in, 1, args, &count);
    for (size_t i = 0; i < count; i++) c->out[i] = results[i];
}

static void running_sum(const hr_conversion *c) {
    const hr_arg *args = HR_ARGS(hr_int("axis", one_integer(c, 1, 0)),
                                 hr_bool("exclusive", hr_int_attribute(c, "exclusive", 0)),
                                 hr_bool("reverse", hr_int_attribute(c, "reverse", 0)));
    c->out[0] = HR_BUILD(c, "cum_sum", args, c->in[0]);
}

#define REDUCTION(theirs, build, name) theirs, build, 1, 2, "axes keepdims noop_with_empty_axes", .ours = name

const hr_converter hr_reduction_converters[] = {
    {REDUCTION("ReduceSum", reduce, "reduce_sum")},
    {REDUCTION("ReduceMean", reduce, "reduce_mean")},
    {REDUCTION("ReduceProd", reduce, "reduce_prod")},
    {REDUCTION("ReduceMax", reduce, "reduce_max")},
    {REDUCTION("ReduceMin", reduce, "reduce_min")},
    {REDUCTION("ReduceL1", sum_of, "abs")},
    {REDUCTION("ReduceSumSquare", sum_of, "square")},
    {REDUCTION("ReduceL2", length, "square")},
    {"GlobalAveragePool", global_pool, 1, 1, .ours = "reduce_mean"},
    {"GlobalMaxPool", global_pool, 1, 1, .ours = "reduce_max"},
    {"ArgMax", search, 1, 1, "axis keepdims select_last_index", .ours = "argmax"},
    {"ArgMin", search, 1, 1, "axis keepdims select_last_index", .ours = "argmin"},
    {"TopK", top_k, 1, 2, .attributes = "axis k largest sorted"},
    {"CumSum", running_sum, 2, 2, .attributes = "exclusive reverse"},
    {0},
};
