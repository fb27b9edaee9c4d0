#include "ops/cpu/cpu.h"
#include "ops/cpu/integers/bytes.h"

/* Elements that share a scale. */
typedef struct {
    size_t first, end;
    float scale;
    int64_t zero;
} stretch;

static stretch stretch_at(const hr_kernel_call *call, size_t first, size_t end) {
    const hr_shape *x = &call->in[0]->shape;
    size_t scales = hr_shape_count(&call->in[1]->shape), index = 0;
    if (scales > 1) {
        int axis = (int)((const hr_axis_params *)call->params)->axis;
        size_t inner = hr_shape_span(x, (axis < 0 ? axis + x->rank : axis) + 1, x->rank);
        index = first / inner % scales;
        end = HR_MIN(end, (first / inner + 1) * inner);
    }
    return (stretch){first, end, ((const float *)call->in[1]->data)[index],
                     call->in[2] ? hr_tensor_integer(call->in[2], index) : 0};
}

static void quantize_stretch(const hr_tensor *x, const hr_tensor *y, stretch s) {
    const float *in = x->data;
    uint8_t *out = y->data;
    hr_rounding rounding = hr_rounding_to(y->dtype, (int)s.zero);
    for (size_t i = s.first; i < s.end; i++) out[i] = hr_rounded_byte(rounding, in[i] / s.scale);
}

static void dequantize_stretch(const hr_tensor *x, const hr_tensor *y, stretch s) {
    float *out = y->data;
    if (x->dtype == HR_I32) {
        const int32_t *in = x->data;
        for (size_t i = s.first; i < s.end; i++) out[i] = (float)(in[i] - s.zero) * s.scale;
        return;
    }
    hr_bytes in = hr_bytes_of(x, s.zero);
    for (size_t i = s.first; i < s.end; i++) out[i] = (float)hr_steps_at(in, i) * s.scale;
}

static void convert_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    for (size_t first = piece.begin; first < piece.end;) {
        stretch s = stretch_at(call, first, piece.end);
        (call->op == &hr_op_quantize_linear ? quantize_stretch : dequantize_stretch)(call->in[0],
                                                                                     call->out[0], s);
        first = s.end;
    }
}

static hr_status convert(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->in[0]->shape), 1, convert_piece);
}

const hr_kernel hr_quantization_kernels[] = {
    {&hr_op_quantize_linear, .run = convert},
    {&hr_op_dequantize_linear, .run = convert},
    {0},
};
