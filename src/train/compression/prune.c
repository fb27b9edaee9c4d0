/* Magnitude pruning: the smallest weights of each layer become zero. */
#include "core/float_bits.h"
#include "headrace/compression.h"
#include "train/compression/editing.h"

#include <math.h>

/* The bits of a magnitude are in the order of its size, with NaN last. */
static uint32_t magnitude_of(float value) {
    return hr_bits_of_float(value) & INT32_MAX;
}

static size_t count_below(const float *values, size_t count, uint32_t bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) below += magnitude_of(values[i]) < bound;
    return below;
}

/* Of equal ones, the first go. Doing it again changes nothing, so layers may share a weight. */
static void clear_smallest(float *values, size_t count, size_t wanted) {
    uint32_t bound = 0; /* the largest with at most `wanted` below it */
    for (uint32_t bit = 1u << 30; bit; bit /= 2)
        if (count_below(values, count, bound | bit) <= wanted) bound |= bit;
    size_t ties = wanted - count_below(values, count, bound);
    for (size_t i = 0; i < count; i++) {
        bool takes_tie = magnitude_of(values[i]) == bound && ties > 0;
        if (magnitude_of(values[i]) < bound || takes_tie) values[i] = 0;
        ties -= takes_tie;
    }
}

hr_status hr_net_prune(hr_net *net, double sparsity, hr_error *err) {
    if (!(sparsity >= 0 && sparsity < 1))
        return hr_fail(err, HR_ERR_INVALID, "the sparsity is %g, expected at least 0 and less than 1",
                       sparsity);
    size_t layers = 0;
    for (size_t n = 0; n < net->node_count; n++) {
        hr_net_layer layer;
        if (!hr_net_layer_of(net, &net->nodes[n], &layer)) continue;
        size_t count = hr_shape_count(&layer.weight.shape);
        clear_smallest(layer.weight.data, count, (size_t)round(sparsity * (double)count));
        layers++;
    }
    return layers ? HR_OK : hr_net_fail_without_layers(net, err);
}
