/* A heap whose root is the worst of its candidates, for the CPU and the GPU. */
#ifndef HR_OPS_CPU_ARRAYS_HEAP_H
#define HR_OPS_CPU_ARRAYS_HEAP_H

#include "core/float_bits.h"

#include <math.h>

typedef struct {
    int64_t score, index;
} candidate;

HR_PORTABLE bool is_worse(candidate a, candidate b) {
    return a.score < b.score || (a.score == b.score && a.index > b.index);
}

HR_PORTABLE void sink(candidate *heap, size_t count, size_t at, candidate sinking) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], sinking)) break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

HR_PORTABLE int64_t score_of_float(float value, bool prefers_small) {
    if (isnan(value)) return INT64_MAX;
    int32_t bits = (int32_t)hr_bits_of_float(value);
    int64_t score = bits < 0 ? -(bits & INT32_MAX) : bits;
    return prefers_small ? ~score : score;
}

#endif
