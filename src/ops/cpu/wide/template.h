/* Defines the loops for vectors of LANES floats, and HR_WIDE_KERNELS. */
#include "ops/cpu/wide/vector.h"
#include "ops/cpu/wide/wide.h"
#include "ops/elementwise.h"

/* These use the above. */
#include "ops/cpu/wide/cell_template.h"
#include "ops/cpu/wide/gelu_template.h"
#include "ops/cpu/wide/product_template.h"
#include "ops/cpu/wide/rows_template.h"

#define HR_WIDE_KERNELS                                                                                      \
    {                                                                                                        \
        PANEL, pack, multiply, gelu, softmax, softmax_strip, softmax_strip_backward, normalize,              \
            normalize_backward, drop, lstm_cell, lstm_cell_backward                                          \
    }
