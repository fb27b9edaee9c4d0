#include "ops/loss.h"
#include "ops/cpu/cpu.h"

#include <math.h>

static hr_status read_label(const hr_kernel_call *call, size_t sample, size_t *out) {
    int64_t classes = call->in[0]->shape.dims[1], label = hr_tensor_integer(call->in[1], sample);
    *out = (size_t)label;
    if (label >= 0 && label < classes) return HR_OK;
    return hr_fail(call->err, HR_ERR_TYPE,
                   "sample %zu has the label %.0f, but the %" PRId64 " outputs stand for 0 to %" PRId64,
                   sample, hr_tensor_number(call->in[1], sample), classes, classes - 1);
}

/* Subtracting the largest logit keeps exp() from overflowing, and leaves the softmax as it is. */
static float largest_of(const float *logits, size_t classes) {
    float largest = logits[0];
    for (size_t c = 1; c < classes; c++) largest = HR_MAX(largest, logits[c]);
    return largest;
}

static hr_status softmax_cross_entropy(const hr_kernel_call *call) {
    size_t batch = call->in[0]->shape.dims[0], classes = call->in[0]->shape.dims[1], label;
    const float *logits = call->in[0]->data;
    double total = 0;
    for (size_t n = 0; n < batch; n++, logits += classes) {
        HR_TRY(read_label(call, n, &label));
        float largest = largest_of(logits, classes), sum = 0;
        for (size_t c = 0; c < classes; c++) sum += expf(logits[c] - largest);
        total += logf(sum) - (logits[label] - largest);
    }
    *(float *)call->out[0]->data = (float)(total / (double)batch);
    return HR_OK;
}

static hr_status softmax_cross_entropy_grad(const hr_kernel_call *call) {
    size_t batch = call->in[0]->shape.dims[0], classes = call->in[0]->shape.dims[1], label;
    const float *logits = call->in[0]->data;
    float *gradient = call->out[0]->data, share = *(const float *)call->in[2]->data / (float)batch;
    for (size_t n = 0; n < batch; n++, logits += classes, gradient += classes) {
        HR_TRY(read_label(call, n, &label));
        float largest = largest_of(logits, classes), sum = 0;
        for (size_t c = 0; c < classes; c++) {
            gradient[c] = expf(logits[c] - largest);
            sum += gradient[c];
        }
        for (size_t c = 0; c < classes; c++) gradient[c] *= share / sum;
        gradient[label] -= share;
    }
    return HR_OK;
}

const hr_kernel hr_loss_kernels[] = {
    {&hr_op_softmax_cross_entropy, .run = softmax_cross_entropy},
    {&hr_op_softmax_cross_entropy_grad, .run = softmax_cross_entropy_grad},
    {0},
};
