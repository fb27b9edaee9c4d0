#include "ops/loss.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/wide/wide.h"

#include <math.h>

static size_t classes_of(const hr_kernel_call *call) {
    return call->in[0]->shape.dims[call->in[0]->shape.rank - 1];
}

static bool is_ignored(const hr_kernel_call *call, int64_t label) {
    const hr_int_list *ignored = &((const hr_cross_entropy_params *)call->params)->ignore_index;
    return ignored->count > 0 && label == ignored->values[0];
}

static hr_status for_each_row(const hr_kernel_call *call, hr_piece_fn run) {
    size_t rows = hr_shape_count(&call->in[1]->shape);
    int64_t classes = (int64_t)classes_of(call);
    for (size_t row = 0; row < rows; row++) {
        int64_t label = hr_tensor_integer(call->in[1], row);
        if ((label >= 0 && label < classes) || is_ignored(call, label)) continue;
        return hr_fail(call->err, HR_ERR_TYPE,
                       "sample %zu has the label %.0f, but the %" PRId64 " outputs stand for 0 to %" PRId64,
                       row, hr_tensor_number(call->in[1], row), classes, classes - 1);
    }
    return hr_cpu_for_each(call, rows, (size_t)classes, run);
}

static float row_loss(const hr_kernel_call *call, const float *logits, int64_t label) {
    double smoothing = ((const hr_cross_entropy_params *)call->params)->smoothing;
    size_t classes = classes_of(call);
    hr_softmax_terms terms = hr_wide_of(call)->softmax(NULL, logits, classes);
    double shortfall = terms.largest - logits[label], all_shortfalls = 0;
    for (size_t c = 0; smoothing > 0 && c < classes; c++) all_shortfalls += terms.largest - logits[c];
    return (float)(logf(terms.total) + (1 - smoothing) * shortfall +
                   smoothing * all_shortfalls / (double)classes);
}

static void find_losses(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const float *logits = call->in[0]->data;
    float *losses = call->out[0]->data, *counts = call->out[1]->data;
    for (size_t row = piece.begin; row < piece.end; row++) {
        int64_t label = hr_tensor_integer(call->in[1], row);
        counts[row] = is_ignored(call, label) ? 0 : 1;
        losses[row] = is_ignored(call, label) ? 0 : row_loss(call, logits + row * classes_of(call), label);
    }
}

static void find_gradients(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t classes = classes_of(call);
    float smoothing = (float)((const hr_cross_entropy_params *)call->params)->smoothing;
    for (size_t row = piece.begin; row < piece.end; row++) {
        int64_t label = hr_tensor_integer(call->in[1], row);
        float *gradient = (float *)call->out[0]->data + row * classes;
        if (is_ignored(call, label)) {
            memset(gradient, 0, classes * sizeof *gradient);
            continue;
        }
        float dloss = ((const float *)call->in[2]->data)[row], spread = smoothing / (float)classes;
        hr_wide_of(call)->softmax(gradient, (const float *)call->in[0]->data + row * classes, classes);
        gradient[label] -= 1 - smoothing;
        for (size_t c = 0; c < classes; c++) gradient[c] = (gradient[c] - spread) * dloss;
    }
}

static hr_status label_losses(const hr_kernel_call *call) {
    return for_each_row(call, find_losses);
}

static hr_status label_losses_grad(const hr_kernel_call *call) {
    return for_each_row(call, find_gradients);
}

const hr_kernel hr_loss_kernels[] = {
    {&hr_op_label_losses, .run = label_losses},
    {&hr_op_label_losses_grad, .run = label_losses_grad, .works_in_place = true},
    {0},
};
