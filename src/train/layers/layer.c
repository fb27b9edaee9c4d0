#include "train/layers/layer.h"

#include "ops/arrays/slice.h"
#include "ops/ranks/collectives.h"
#include "train/ranks/placement.h"

hr_ref hr_build_plain(const hr_layer_use *use) {
    return HR_APPLY(use->builder, use->layer->op, use->params, use->x);
}

bool hr_layer_takes(const hr_layer_use *use, int least, int most, const char *expected) {
    int rank = use->type.shape.rank;
    if (hr_dtype_is_real(use->type.dtype) && rank >= least && rank <= most) return true;
    hr_refuse(use->builder, "the input is %s, expected %s", hr_type_format(&use->type).text, expected);
    return false;
}

hr_ref hr_layer_weight(const hr_layer_use *use, const char *role, hr_shape shape, hr_fill fill) {
    return hr_cast_to(use->builder, hr_trace_weight(use->trace, role, shape, fill), use->type.dtype);
}

hr_ref hr_layer_bias(const hr_layer_use *use, const char *role, int64_t length) {
    return hr_layer_weight(use, role, (hr_shape){1, {length}}, (hr_fill){0});
}

hr_ref hr_layer_matrix(const hr_layer_use *use, hr_shape shape, hr_fill fill, hr_dtype dtype,
                       bool is_sharded) {
    hr_trace *trace = use->trace;
    hr_builder *b = use->builder;
    if (!is_sharded || trace->graph->slice.rows == 0)
        return hr_cast_to(b, hr_trace_weight(trace, "weight", shape, fill), dtype);
    if (!trace->placement) return hr_refuse(b, "only a recipe file can shard a layer");
    hr_placed_weight whole = {hr_trace_join(trace, "weight"), shape, HR_EVERY_RANK};
    if (!hr_placement_add(trace->placement, whole)) return hr_graph_fail_memory(trace->graph);
    hr_shape piece_shape = hr_piece_shape(&shape);
    hr_piece_span span = hr_piece_span_of(&shape, hr_group_rank());
    fill.skipped = span.first;
    fill.padding = hr_shape_count(&piece_shape) - span.count;
    hr_ref piece = hr_cast_to(b, hr_trace_weight(trace, "weight", piece_shape, fill), dtype);
    return hr_slice_axis(b, HR_OP(b, sharded, piece), 0, 0, shape.dims[0]);
}
