/* The forward-backward algorithm, on logarithms. The states are the target's labels, with a blank before,
 * between and after them. */
#include "ops/sequences/ctc.h"
#include "ops/cpu/cpu.h"

#include <math.h>

typedef struct {
    const hr_kernel_call *call;
    const float *logs; /* [time, classes] */
    size_t first_label, time, states, classes;
} sequence;

static size_t class_of(const sequence *s, size_t state) {
    if (state % 2 == 0) return (size_t)((const hr_ctc_params *)s->call->params)->blank;
    return (size_t)hr_tensor_integer(s->call->in[1], s->first_label + state / 2);
}

/* Whether a path may enter the state without the one before, which is then a blank between different labels.
 */
static bool is_reached_by_skip(const sequence *s, size_t state) {
    return state >= 2 && state < s->states && class_of(s, state) != class_of(s, state - 2);
}

static double add_logs(double a, double b) {
    if (a == -INFINITY || b == -INFINITY) return a == -INFINITY ? b : a;
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

/* Row t of `paths` holds the chances of each state after t steps. Returns that of the whole target. */
static double go_forward(const sequence *s, double *paths) {
    for (size_t state = 0; state < s->states; state++) paths[state] = state == 0 ? 0 : -INFINITY;
    for (size_t t = 0; t < s->time; t++, paths += s->states) {
        for (size_t state = 0; state < s->states; state++) {
            double sum = state > 0 ? add_logs(paths[state], paths[state - 1]) : paths[state];
            if (is_reached_by_skip(s, state)) sum = add_logs(sum, paths[state - 2]);
            paths[s->states + state] = sum + s->logs[t * s->classes + class_of(s, state)];
        }
    }
    return s->states > 1 ? add_logs(paths[s->states - 1], paths[s->states - 2]) : paths[0];
}

/* `endings` holds the chances of finishing from each state. */
static void go_backward(const sequence *s, const double *paths, double total, double *endings,
                        float *slopes) {
    for (size_t state = 0; state < s->states; state++)
        endings[state] = state + 2 >= s->states ? 0 : -INFINITY;
    for (size_t t = s->time; t-- > 0;) {
        for (size_t state = 0; state < s->states; state++) {
            size_t at = t * s->classes + class_of(s, state);
            slopes[at] -= (float)exp(paths[(t + 1) * s->states + state] + endings[state] - total);
            endings[state] += s->logs[at];
        }
        for (size_t state = 0; state + 1 < s->states; state++) {
            endings[state] = add_logs(endings[state], endings[state + 1]);
            if (is_reached_by_skip(s, state + 2))
                endings[state] = add_logs(endings[state], endings[state + 2]);
        }
    }
}

/* The doubles for a thread's `paths` and `endings`. */
static size_t room_for_each(const hr_kernel_call *call) {
    return (size_t)(call->in[0]->shape.dims[1] + 2) * (size_t)(2 * call->in[1]->shape.dims[1] + 1);
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = room_for_each(call) * sizeof(double) * (size_t)hr_parallel_threads(hr_cpu_of(call)->pool);
    return HR_OK;
}

static void align(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const hr_tensor *const *in = call->in;
    size_t n = piece.begin, size = hr_shape_span(&in[0]->shape, 1, 3);
    sequence s = {call,
                  (const float *)in[0]->data + n * size,
                  n * in[1]->shape.dims[1],
                  .time = (size_t)hr_tensor_integer(in[2], n),
                  .states = 2 * (size_t)hr_tensor_integer(in[3], n) + 1,
                  .classes = in[0]->shape.dims[2]};
    double *endings = (double *)call->scratch + (size_t)piece.thread * room_for_each(call),
           *paths = endings + s.states;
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
