/* Our operators that move or fold elements, as ONNX's. */
#include "engine/graph/net/export/exporter.h"
#include "ops/arrays/axes.h"
#include "ops/arrays/concat.h"
#include "ops/arrays/gather.h"
#include "ops/arrays/ranking.h"
#include "ops/arrays/scatter.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
#include "ops/reduction.h"
#include "ops/shape.h"

static const char *emit_shape(const hr_writing *w, const hr_shape *shape) {
    return hr_emit_ints(w->to, shape->dims, (size_t)shape->rank);
}

static void reshape(const hr_writing *w) {
    const char *shape = emit_shape(w, &w->result->shape);
    bool is_empty = hr_shape_count(&w->result->shape) == 0;
    w->out[0] = HR_EMIT(w->to, "Reshape",
                        is_empty ? HR_ATTRIBUTES(HR_INT_ATTRIBUTE("allowzero", 1)) : HR_NO_ATTRIBUTES,
                        w->in[0], shape);
}

static void broadcast(const hr_writing *w) {
    w->out[0] = HR_EMIT(w->to, "Expand", HR_NO_ATTRIBUTES, w->in[0], emit_shape(w, &w->result->shape));
}

static void permute(const hr_writing *w) {
    hr_int_list perm = ((const hr_transpose_params *)w->use->params)->perm;
    w->out[0] = HR_EMIT(w->to, "Transpose", HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("perm", perm.values, perm.count)),
                        w->in[0]);
}

static void extract(const hr_writing *w) {
    const hr_grid_params *grid = w->use->params;
    int64_t lists[4][HR_MAX_RANK], *starts = lists[0], *ends = lists[1], *axes = lists[2], *steps = lists[3];
    size_t count = 0;
    for (int axis = 0; axis < w->result->shape.rank; axis++) {
        int64_t length = w->result->shape.dims[axis], step = grid->step.values[axis];
        if (step == 1 && length == w->use->in_type[0].shape.dims[axis]) continue;
        starts[count] = grid->begin.values[axis];
        int64_t end = starts[count] + length * step;
        ends[count] = end < 0 ? INT64_MIN : end;
        axes[count] = axis;
        steps[count++] = step;
    }
    const char *inputs[5] = {w->in[0]};
    for (size_t i = 0; i < HR_COUNTOF(lists); i++) inputs[1 + i] = hr_emit_ints(w->to, lists[i], count);
    w->out[0] = hr_emit(w->to, "Slice", HR_NO_ATTRIBUTES, (hr_text_list){inputs, HR_COUNTOF(inputs)});
}

/* Only without gaps. */
static void embed(const hr_writing *w) {
    const hr_grid_params *grid = w->use->params;
    size_t rank = (size_t)w->result->shape.rank;
    int64_t pads[2 * HR_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        if (grid->step.values[axis] != 1) return;
        pads[axis] = grid->begin.values[axis];
        pads[rank + axis] = w->result->shape.dims[axis] - w->use->in_type[0].shape.dims[axis] - pads[axis];
    }
    const char *value = hr_name_of(w->to, hr_scalar(w->use->builder, w->result->dtype, grid->value));
    w->out[0] = HR_EMIT(w->to, "Pad", HR_NO_ATTRIBUTES, w->in[0], hr_emit_ints(w->to, pads, 2 * rank), value);
}

static int64_t axis_of(const hr_writing *w) {
    return ((const hr_axis_params *)w->use->params)->axis;
}

static void concat(const hr_writing *w) {
    w->out[0] = hr_emit(w->to, "Concat", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", axis_of(w))),
                        (hr_text_list){w->in, w->use->input_count});
}

static void split(const hr_writing *w) {
    const hr_parts_params *params = w->use->params;
    const char *sizes =
        params->sizes.values ? hr_emit_ints(w->to, params->sizes.values, params->sizes.count) : "";
    hr_emit_all(w->to, "Split", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", params->axis)),
                (hr_text_list)HR_NAMES(w->in[0], sizes), w->out, w->use->output_count);
}

static const char *indices_of(const hr_writing *w) {
    return hr_name_of(w->to, hr_cast_to(w->use->builder, w->use->in[1], HR_I64));
}

static void gather(const hr_writing *w) {
    w->out[0] = HR_EMIT(w->to, "Gather", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", axis_of(w))), w->in[0],
                        indices_of(w));
}

/* An id outside the depth gives zeros, where ours is an error. */
static void one_hot(const hr_use *use, hr_ref *out) {
    const hr_one_hot_params *params = use->params;
    hr_builder *b = use->builder;
    hr_shape column = use->in_type[0].shape;
    column.dims[column.rank++] = 1;
    hr_ref ids = hr_reshape(b, hr_cast_to(b, use->in[0], HR_I64), &column);
    *out = hr_cast_to(b, HR_OP(b, equal, ids, hr_multiples(b, params->depth, 1)), (hr_dtype)params->dtype);
}

static void segment_sum(const hr_writing *w) {
    const char *zeros = hr_name_of(w->to, hr_full(w->use->builder, w->result, 0)), *ids = indices_of(w);
    const char *positions =
        HR_EMIT(w->to, "Unsqueeze", HR_NO_ATTRIBUTES, ids, hr_emit_ints(w->to, &(int64_t){-1}, 1));
    w->out[0] = HR_EMIT(w->to, "ScatterND", HR_ATTRIBUTES(HR_TEXT_ATTRIBUTE("reduction", "add")), zeros,
                        positions, w->in[0]);
}

static void reduce(const hr_writing *w) {
    const hr_reduce_params *params = w->use->params;
    hr_int_list axes = params->axis;
    hr_attribute attributes[] = {HR_INT_ATTRIBUTE("keepdims", params->keep_dims),
                                 HR_INTS_ATTRIBUTE("axes", axes.values, axes.count)};
    bool takes_axes_as_input = w->use->op == &hr_op_reduce_sum;
    const char *listed =
        axes.count && takes_axes_as_input ? hr_emit_ints(w->to, axes.values, axes.count) : "";
    hr_attributes given = {attributes, axes.count && !takes_axes_as_input ? 2 : 1};
    w->out[0] = axes.values && !axes.count ? w->in[0] : HR_EMIT(w->to, w->theirs, given, w->in[0], listed);
}

static void search(const hr_writing *w) {
    const hr_argmax_params *params = w->use->params;
    hr_attributes attributes = HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", params->axis),
                                             HR_INT_ATTRIBUTE("keepdims", params->keep_dims));
    w->out[0] = HR_EMIT(w->to, w->theirs, attributes, w->in[0]);
}

const hr_writer hr_array_writers[] = {
    {&hr_op_flatten, .theirs = "Flatten"},
    {&hr_op_reshape, .write = reshape},
    {&hr_op_broadcast_to, .write = broadcast},
    {&hr_op_permute, .write = permute},
    {&hr_op_extract, .write = extract},
    {&hr_op_embed, .write = embed},
    {&hr_op_concat, .write = concat},
    {&hr_op_split, .write = split},
    {&hr_op_gather, .write = gather},
    {&hr_op_one_hot, .lower = one_hot},
    {&hr_op_unsorted_segment_sum, .write = segment_sum},
    {&hr_op_reduce_sum, "ReduceSum", .write = reduce},
    {&hr_op_reduce_mean, "ReduceMean", .write = reduce},
    {&hr_op_reduce_prod, "ReduceProd", .write = reduce},
    {&hr_op_reduce_max, "ReduceMax", .write = reduce},
    {&hr_op_reduce_min, "ReduceMin", .write = reduce},
    {&hr_op_argmax, "ArgMax", .write = search},
    {&hr_op_argmin, "ArgMin", .write = search},
    {0},
};
