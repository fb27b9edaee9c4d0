/* Copying between two strided views of the same lengths. */
#ifndef HR_OPS_CPU_ARRAYS_STRIDED_H
#define HR_OPS_CPU_ARRAYS_STRIDED_H

#include "core/parallel.h"
#include "core/tensor.h"

typedef struct {
    size_t length;
    ptrdiff_t to, from; /* the strides, in elements; `from` may be 0 */
} hr_strided_axis;

typedef struct {
    void *to;
    const void *from;
    size_t element_size; /* 1, 2, 4 or 8 */
    int rank;
    hr_strided_axis axes[HR_MAX_RANK];
} hr_strided_copy;

void hr_strided_copy_run(hr_parallel *pool, const hr_strided_copy *copy);

/* Calls `function`, which should be inlined, with a constant `size` after its other arguments. */
#define HR_WITH_ELEMENT_SIZE(size, function, ...)                                                            \
    ((size) == 4   ? function(__VA_ARGS__, 4)                                                                \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                                \
     : (size) == 8 ? function(__VA_ARGS__, 8)                                                                \
                   : function(__VA_ARGS__, 1))

#endif
