/* CTC, with a thread for each sequence. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/cpu/sequences/alignments.h"
#include "ops/sequences/ctc.h"
}

namespace hr_cuda {

struct aligning {
    scratch room;
    size_t batch, time, classes, longest, doubles; /* the last for each sequence's endings and paths */
    int64_t *labels;
    double *chances;

    explicit aligning(call_t call)
        : room(call), batch(call->in[0]->shape.dims[0]), time(call->in[0]->shape.dims[1]),
          classes(call->in[0]->shape.dims[2]), longest(call->in[1]->shape.dims[1]),
          doubles((time + 2) * (2 * longest + 1)), labels(room.take<int64_t>(batch * longest)),
          chances(room.take<double>(batch * doubles)) {
    }
};

static hr_status ctc_alignments(call_t call) {
    aligning a(call);
    const hr_ctc_params params = params_of<hr_ctc_params>(call);
    view logs = call->in[0], targets = call->in[1], times = call->in[2], lengths = call->in[3],
         losses = call->out[0], slopes = call->out[1];
    fault_report bad_time(call, "sequence %.0f has the input length %.0f, expected 0 to %.0f");
    fault_report bad_length(call, "sequence %.0f has the target length %.0f, expected 0 to %.0f");
    fault_report bad_label(call,
                           "sequence %.0f has the label %.0f, expected 0 to %.0f without the blank %.0f");
    HR_TRY(clear(call, call->out[1]));
    return for_each(call, a.batch, [=] __device__(size_t n) {
        size_t time = times.integer(n), length = lengths.integer(n), first = n * a.time * a.classes;
        if (time > a.time) return bad_time((double)n, times.number(n), (double)a.time);
        if (length > a.longest) return bad_length((double)n, lengths.number(n), (double)a.longest);
        for (size_t at = n * a.longest; at < n * a.longest + length; at++) {
            a.labels[at] = targets.integer(at);
            if ((size_t)a.labels[at] >= a.classes || a.labels[at] == params.blank)
                return bad_label((double)n, targets.number(at), (double)a.classes - 1, (double)params.blank);
        }
        sequence s = {a.labels + n * a.longest, (const float *)logs.data + first,
                      (size_t)params.blank,     time,
                      2 * length + 1,           a.classes};
        double *endings = a.chances + n * a.doubles, *paths = endings + s.states,
               total = go_forward(&s, paths);
        if (total != -INFINITY) go_backward(&s, paths, total, endings, (float *)slopes.data + first);
        losses.set(n, total == -INFINITY && params.zero_infinity ? 0 : (float)-total);
    });
}

const named_kernel ctc_kernels[] = {
    {"ctc_alignments", ctc_alignments, room_of<aligning>, FLOAT32_ONLY},
    {},
};

} // namespace hr_cuda
