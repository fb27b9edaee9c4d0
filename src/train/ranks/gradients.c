#include "train/ranks/gradients.h"

#include "ops/arrays/concat.h"
#include "ops/arrays/slice.h"
#include "ops/ranks/collectives.h"

/* A gradient this large is summed where it lies. Smaller ones are copied together until they are. */
enum { BUCKET_BYTES = 1 << 20 };

hr_batch_loss hr_loss_over_ranks(hr_graph *graph, hr_ref own_loss, hr_ref own_terms) {
    hr_builder *b = &graph->builder;
    if (graph->slice.rows == 0) return (hr_batch_loss){own_loss, own_terms, hr_scalar(b, HR_F32, 1)};
    if (graph->slice.is_stand_in) own_terms = hr_scalar(b, HR_F32, 0);
    hr_ref own =
        HR_APPLY(b, &hr_op_pack, &(hr_axis_params){0}, HR_OP(b, mul, own_loss, own_terms), own_terms);
    const hr_ref *totals = hr_split(b, hr_sum_over_ranks(b, own), 0, 2);
    hr_ref sum = hr_reshape(b, hr_result(totals, 0), &(hr_shape){0});
    hr_ref terms = hr_reshape(b, hr_result(totals, 1), &(hr_shape){0});
    hr_ref divisor = HR_OP(b, maximum, terms, hr_scalar(b, HR_F32, 1));
    hr_ref loss = HR_OP(b, div, sum, divisor);
    return (hr_batch_loss){loss, terms, HR_OP(b, div, own_terms, divisor)};
}

typedef struct {
    size_t bucket; /* its number, from 1 */
    int root;
    size_t bytes; /* in the bucket, up to and with this one */
} bucketed;

enum { NO_BUCKET = 0 };

/* False for a sharded weight, whose gradient is of the whole batch already. */
static bool find_root(hr_graph *graph, hr_weight_placement *placement, const hr_weight *weight, int *root) {
    if (placement->shards_optimizer) {
        hr_placed_weight owned = {weight->name, graph->refs[weight->value].type.shape,
                                  hr_placement_idlest_rank(placement)};
        if (!hr_placement_add(placement, owned)) hr_graph_fail_memory(graph);
    }
    const hr_placed_weight *placed = hr_placement_find(placement, weight->name);
    *root = placed ? placed->owner : HR_EVERY_RANK;
    return !placed || placed->owner != HR_EVERY_RANK;
}

/* From the last weight, as the backward pass meets them. The buckets follow from the weights alone, so the
 * ranks agree on them whatever their rows. Returns their number. */
static size_t fill_buckets(hr_graph *graph, hr_weight_placement *placement, const hr_weight *weights,
                           size_t count, bucketed *places) {
    size_t buckets = 0;
    for (size_t i = count; i-- > 0;) {
        bucketed *place = &places[i];
        if (weights[i].gradient == HR_NO_REF || !find_root(graph, placement, &weights[i], &place->root))
            continue;
        place->bytes = hr_graph_bytes(graph, weights[i].value);
        size_t former = place->bytes < BUCKET_BYTES ? i + 1 : count;
        while (former < count && (places[former].bucket == NO_BUCKET || places[former].root != place->root ||
                                  hr_graph_bytes(graph, weights[former].value) >= BUCKET_BYTES))
            former++;
        bool has_room = former < count && places[former].bytes < BUCKET_BYTES;
        place->bucket = has_room ? places[former].bucket : ++buckets;
        place->bytes += has_room ? places[former].bytes : 0;
    }
    return buckets;
}

static hr_ref take_out(hr_builder *b, hr_ref bucket, size_t end_byte, const hr_shape *shape) {
    hr_shape whole = hr_type_of(b, bucket).shape;
    int64_t count = (int64_t)hr_shape_count(shape), end = (int64_t)(end_byte / sizeof(float));
    if (hr_shape_equal(&whole, shape)) return bucket;
    return hr_reshape(b, hr_slice_axis(b, bucket, 0, end - count, count), shape);
}

/* A bucket is whole once the backward pass has reached its first weight. They begin in that order. */
static void begin_sums(hr_builder *b, const hr_weight *weights, const bucketed *places, size_t count,
                       hr_ref *values, hr_ref *sums) {
    for (size_t i = count; i-- > 0;) {
        bool is_whole = places[i].bucket != NO_BUCKET;
        for (size_t k = 0; k < i; k++) is_whole &= places[k].bucket != places[i].bucket;
        if (!is_whole) continue;
        size_t members = 0;
        for (size_t k = count; k-- > i;)
            if (places[k].bucket == places[i].bucket) values[members++] = weights[k].gradient;
        hr_collective_params params = {.root = places[i].root};
        sums[places[i].bucket] = hr_result(b->apply(b, &hr_op_begin_sum, &params, values, members), 0);
    }
}

void hr_sum_gradients(hr_graph *graph, hr_weight_placement *placement, hr_weight *weights, size_t count) {
    if (graph->slice.rows == 0) return;
    hr_builder *b = &graph->builder;
    bucketed *places = hr_graph_array(graph, count, sizeof *places);
    hr_ref *values = hr_graph_array(graph, count, sizeof *values);
    hr_ref *sums = hr_graph_array(graph, count + 1, sizeof *sums);
    if (!sums) return;
    graph->scope = "ranks";
    size_t buckets = fill_buckets(graph, placement, weights, count, places);
    begin_sums(b, weights, places, count, values, sums);
    for (size_t bucket = 1; bucket <= buckets; bucket++) sums[bucket] = HR_OP(b, end_sum, sums[bucket]);
    for (size_t i = 0; i < count; i++) {
        if (places[i].bucket == NO_BUCKET) continue;
        hr_shape shape = hr_type_of(b, weights[i].value).shape;
        bool is_ours = places[i].root == HR_EVERY_RANK || places[i].root == hr_group_rank();
        weights[i].gradient =
            is_ours ? take_out(b, sums[places[i].bucket], places[i].bytes, &shape) : HR_NO_REF;
    }
    graph->scope = NULL;
}
