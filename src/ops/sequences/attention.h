/* Scaled dot-product attention with several heads, on [batch, time, features]. */
#ifndef HR_OPS_SEQUENCES_ATTENTION_H
#define HR_OPS_SEQUENCES_ATTENTION_H

#include "ops/op.h"

typedef struct {
    int64_t heads;
    bool causal;
    double rate; /* these two are dropout's */
    int64_t stream;
} hr_attention_params;

/* A mask broadcasts to [batch, heads, queries, keys]. It is true where a query may look, or is added to the
 * scores. */
extern const hr_op hr_op_attention;              /* (q, k, v, mask?) */
extern const hr_op hr_op_attention_with_dropout; /* (q, k, v, key, mask?) */

/* What both are made of. The mask holds floats, and has 4 axes. */
extern const hr_op hr_op_attend;      /* (q, k, v, key, mask?) */
extern const hr_op hr_op_attend_grad; /* (dy, q, k, v, key, mask?) to the gradients of q, k and v */

/* What the scores are multiplied by. */
double hr_attention_scale(const hr_attention_params *params, const hr_shape *q);

#endif
