/* The forward-backward algorithm, on logarithms. The states are the target's labels, with a blank before,
 * between and after them. */
#include "ops/sequences/ctc.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/sequences/alignments.h"

#include <math.h>

/* The doubles that hold a thread's labels, `endings` and `paths`. */
static size_t room_for_each(const hr_kernel_call *call) {
    return (size_t)(call->in[0]->shape.dims[1] + 3) * (size_t)(2 * call->in[1]->shape.dims[1] + 1);
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = room_for_each(call) * sizeof(double) * (size_t)hr_parallel_threads(hr_cpu_of(call)->pool);
    return HR_OK;
}

static void align(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const hr_tensor *const *in = call->in;
    size_t n = piece.begin, size = hr_shape_span(&in[0]->shape, 1, 3);
    double *room = (double *)call->scratch + (size_t)piece.thread * room_for_each(call);
    int64_t *labels = (int64_t *)room, longest = in[1]->shape.dims[1];
    for (int64_t i = 0; i < longest; i++) labels[i] = hr_tensor_integer(in[1], n * longest + i);
    sequence s = {labels,
                  (const float *)in[0]->data + n * size,
                  (size_t)((const hr_ctc_params *)call->params)->blank,
                  .time = (size_t)hr_tensor_integer(in[2], n),
                  .states = 2 * (size_t)hr_tensor_integer(in[3], n) + 1,
                  .classes = in[0]->shape.dims[2]};
    double *endings = room + longest, *paths = endings + s.states;
    float *slopes = (float *)call->out[1]->data + n * size;
    memset(slopes, 0, size * sizeof *slopes);
    double total = go_forward(&s, paths);
    if (total != -INFINITY) go_backward(&s, paths, total, endings, slopes);
    bool is_forgiven = total == -INFINITY && ((const hr_ctc_params *)call->params)->zero_infinity;
    ((float *)call->out[0]->data)[n] = is_forgiven ? 0 : (float)-total;
}

static hr_status check_length(const hr_kernel_call *call, size_t n, size_t input, const char *role) {
    int64_t length = hr_tensor_integer(call->in[2 + input], n), most = call->in[input]->shape.dims[1];
    if (length >= 0 && length <= most) return HR_OK;
    return hr_fail(call->err, HR_ERR_TYPE, "sequence %zu has the %s length %.0f, expected 0 to %" PRId64, n,
                   role, hr_tensor_number(call->in[2 + input], n), most);
}

static hr_status check_sequence(const hr_kernel_call *call, size_t n) {
    HR_TRY(check_length(call, n, 0, "input"));
    HR_TRY(check_length(call, n, 1, "target"));
    int64_t classes = call->in[0]->shape.dims[2], blank = ((const hr_ctc_params *)call->params)->blank;
    size_t first = n * call->in[1]->shape.dims[1], end = first + (size_t)hr_tensor_integer(call->in[3], n);
    for (size_t i = first; i < end; i++) {
        int64_t label = hr_tensor_integer(call->in[1], i);
        if (label >= 0 && label < classes && label != blank) continue;
        return hr_fail(call->err, HR_ERR_TYPE,
                       "sequence %zu has the label %.0f, expected 0 to %" PRId64
                       " without the blank %" PRId64,
                       n, hr_tensor_number(call->in[1], i), classes - 1, blank);
    }
    return HR_OK;
}

static hr_status ctc_alignments(const hr_kernel_call *call) {
    size_t batch = call->in[0]->shape.dims[0];
    for (size_t n = 0; n < batch; n++) HR_TRY(check_sequence(call, n));
    hr_parallel_for(hr_cpu_of(call)->pool, batch, 1, align, call);
    return HR_OK;
}

const hr_kernel hr_ctc_kernels[] = {
    {&hr_op_ctc_alignments, .prepare = prepare, .run = ctc_alignments},
    {0},
};
