/* The compiler's own operators on int8 and uint8, for [batch, height, width, channels]. Sums are exact, and
 * every kernel gives the same bits. None has a gradient, and a backend need not have them. */
#ifndef HR_OPS_INTEGERS_INTEGERS_H
#define HR_OPS_INTEGERS_INTEGERS_H

#include "ops/channels_last.h"
#include "ops/integers/quantization.h"

/* A float32 value is limited to [low, high]. Unless the result is float32 too, it is then rounded, a half to
 * the even number, and `zero` is added. The bounds must keep that within the type. */
typedef struct {
    int dtype; /* an hr_dtype */
    int64_t zero;
    double low, high;
} hr_requantization;

typedef struct {
    hr_conv2d_params base;
    int64_t input_zero;
    hr_requantization result;
} hr_integer_conv2d_params;

/* (x, int8 weight, scale, shift): convolution(x - input_zero) * scale + shift. The last two are finite, with
 * one for each filter. The weight is a constant, which a kernel may read as it prepares, and its reach is at
 * most INT32_MAX. */
extern const hr_op hr_op_integer_conv2d;

typedef struct {
    int64_t a_zero, b_zero;
    double a_scale, b_scale;
    hr_requantization result; /* not float32 */
} hr_integer_add_params;

/* (a, b), of one shape of any rank: (a - a_zero) * a_scale + (b - b_zero) * b_scale */
extern const hr_op hr_op_integer_add;

typedef struct {
    hr_pool2d_params base;
    int64_t input_zero;
    double scale;
    hr_requantization result; /* not float32 */
} hr_integer_pool2d_params;

enum { HR_MOST_AVERAGED_BYTES = INT32_MAX / UINT8_MAX };

extern const hr_op hr_op_integer_max_pool2d; /* (x), with an hr_pool2d_params */
extern const hr_op hr_op_integer_avg_pool2d; /* (x): sum(x - input_zero) * (scale / divisor) */

/* No sum of a filter's products, with any bytes less any zero point, is larger in magnitude. */
int64_t hr_reach_of_filters(const hr_tensor *weight);

#endif
