/* Dropout. Which elements go depends on the key, the stream and their positions alone. */
#ifndef HR_OPS_SEQUENCES_DROPOUT_H
#define HR_OPS_SEQUENCES_DROPOUT_H

#include "ops/op.h"

typedef struct {
    double rate;
    int64_t stream;
} hr_dropout_params;

/* Whole hr_params, for fields named `rate` and `stream`. */
#define HR_DROPOUT_RATE_PARAM(owner)                                                                         \
    {                                                                                                        \
        HR_PARAM(owner, rate, NUMBER), .fallback = "0.5", .max = 1,                                          \
                                       .doc = "The chance that an element is dropped."                       \
    }
#define HR_DROPOUT_STREAM_PARAM(owner)                                                                       \
    {                                                                                                        \
        HR_PARAM(owner, stream, INT), .fallback = "0",                                                       \
                                      .doc = "Uses of one key draw alike unless this differs."               \
    }

extern const hr_op hr_op_dropout;          /* (x, key) */
extern const hr_op hr_op_dropout_gen_mask; /* (x, key) */
extern const hr_op hr_op_dropout_do_mask;  /* (x, mask) */

/* A key may also be these three int64. The tensor is then so many rows of a larger batch, and draws as they
 * would there. */
enum { HR_KEY_ITSELF, HR_KEY_FIRST_ROW, HR_KEY_ROWS, HR_PLACED_KEY_LENGTH };

HR_MUST_USE hr_status hr_expect_dropout_key(const hr_type *key, hr_error *err);

/* What the kept elements are multiplied by. */
static inline double hr_dropout_scale(double rate) {
    return rate < 1 ? 1 / (1 - rate) : 0;
}

#endif
