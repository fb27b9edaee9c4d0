/* The softmax, the loss over it, and layer normalisation. A warp takes a row. */
#include "ops/cuda/channels.cuh"
#include "ops/cuda/softmax.cuh"

extern "C" {
#include "ops/loss.h"
#include "ops/sequences/layer_norm.h"
}

namespace hr_cuda {

template <bool IS_LOGARITHM> static hr_status softmax(call_t call) {
    around shape = around_axis(call->in[0], -1);
    view x = call->in[0], y = call->out[0];
    return for_each_warp(call, shape.outer, [=] __device__(size_t row, size_t lane) {
        size_t first = row * shape.length;
        softmax_terms terms(x, first, shape.length, lane);
        for (size_t at = first + lane; at < first + shape.length; at += WARP)
            y.set(at, IS_LOGARITHM ? x[at] - terms.largest - logf(terms.total) : terms.share(x[at]));
    });
}

struct labelling {
    view logits, labels;
    size_t rows, classes;
    float smoothing;
    bool ignores;
    int64_t ignored;
    fault_report report;

    explicit labelling(call_t call)
        : logits(call->in[0]), labels(call->in[1]), rows(count_of(call->in[1])),
          classes(axis_from_end(call->in[0], 1)),
          report(call, "sample %.0f has the label %.0f, but the %.0f outputs stand for 0 to %.0f") {
        const hr_cross_entropy_params &params = params_of<hr_cross_entropy_params>(call);
        smoothing = (float)params.smoothing;
        ignores = params.ignore_index.count > 0;
        ignored = ignores ? params.ignore_index.values[0] : 0;
    }

    __device__ bool counts(size_t row) const {
        int64_t label = labels.integer(row);
        if (ignores && label == ignored) return false;
        if ((size_t)label >= classes)
            report((double)row, labels.number(row), (double)classes, (double)classes - 1);
        return (size_t)label < classes;
    }
};

static hr_status label_losses(call_t call) {
    labelling l(call);
    view losses = call->out[0], counts = call->out[1];
    return for_each_warp(call, l.rows, [=] __device__(size_t row, size_t lane) {
        bool is_counted = l.counts(row);
        float loss = 0;
        if (is_counted) {
            size_t first = row * l.classes;
            softmax_terms terms(l.logits, first, l.classes, lane);
            float shortfall = terms.largest - l.logits[first + l.labels.integer(row)], all_shortfalls = 0;
            for (size_t c = lane; l.smoothing > 0 && c < l.classes; c += WARP)
                all_shortfalls += terms.largest - l.logits[first + c];
            loss = logf(terms.total) + (1 - l.smoothing) * shortfall +
                   l.smoothing * warp_sum(all_shortfalls) / (float)l.classes;
        }
        if (lane > 0) return;
        losses.set(row, loss);
        counts.set(row, is_counted);
    });
}

static hr_status label_losses_grad(call_t call) {
    labelling l(call);
    view dlosses = call->in[2], gradient = call->out[0];
    return for_each_warp(call, l.rows, [=] __device__(size_t row, size_t lane) {
        size_t first = row * l.classes, label = l.labels.integer(row);
        bool is_counted = l.counts(row);
        softmax_terms terms(l.logits, first, l.classes, lane);
        for (size_t c = lane; c < l.classes; c += WARP) {
            float slope = terms.share(l.logits[first + c]) - (c == label ? 1 - l.smoothing : 0);
            gradient.set(first + c, is_counted ? (slope - l.smoothing / (float)l.classes) * dlosses[row] : 0);
        }
    });
}

struct row_norm {
    size_t rows, count;
    float epsilon;

    explicit row_norm(call_t call) {
        const hr_layer_norm_params &params = params_of<hr_layer_norm_params>(call);
        int rank = call->in[0]->shape.rank;
        rows = span_of(call->in[0], 0, rank - params.axes);
        count = span_of(call->in[0], rank - params.axes, rank);
        epsilon = (float)params.epsilon;
    }

    /* The mean, and 1 over the deviation. In two passes, since one would cancel where the mean is large. */
    __device__ float2 moments(const view &x, size_t row, size_t lane) const {
        float sum = 0, squares = 0;
        for (size_t i = lane; i < count; i += WARP) sum += x[row * count + i];
        float mean = warp_sum(sum) / (float)count;
        for (size_t i = lane; i < count; i += WARP)
            squares += (x[row * count + i] - mean) * (x[row * count + i] - mean);
        return make_float2(mean, 1 / sqrtf(warp_sum(squares) / (float)count + epsilon));
    }
};

static __device__ float normal(float x, float2 moments) {
    return (x - moments.x) * moments.y;
}
static __device__ float weighted(float x, const view &weight, size_t at) {
    return weight.data ? x * weight[at] : x;
}

static hr_status layer_norm(call_t call) {
    row_norm norm(call);
    view x = call->in[0], weight = call->in[1], bias = call->in[2], y = call->out[0];
    return for_each_warp(call, norm.rows, [=] __device__(size_t row, size_t lane) {
        float2 moments = norm.moments(x, row, lane);
        for (size_t i = lane, first = row * norm.count; i < norm.count; i += WARP)
            y.set(first + i, weighted(normal(x[first + i], moments), weight, i) + (bias.data ? bias[i] : 0));
    });
}

struct norm_gradient {
    scratch room;
    row_norm norm;
    channel_layout layout;
    float2 *moments;
    float *partials;

    explicit norm_gradient(call_t call)
        : room(call), norm(call), layout({norm.rows, norm.count, 1}), moments(room.take<float2>(norm.rows)),
          partials(room.take<float>(partial_count(call, layout))) {
    }
};

static hr_status layer_norm_grad(call_t call) {
    norm_gradient job(call);
    view dy = call->in[0], x = call->in[1], weight = call->in[2], dx = call->out[0], dweight = call->out[1],
         dbias = call->out[2];
    size_t count = job.norm.count;
    auto by_row = [=] __device__(size_t row, size_t lane) {
        float2 moments = job.norm.moments(x, row, lane);
        if (lane == 0) job.moments[row] = moments;
        float slopes = 0, products = 0;
        size_t first = row * count;
        for (size_t i = lane; i < count; i += WARP) {
            float slope = weighted(dy[first + i], weight, i);
            slopes += slope;
            products += slope * normal(x[first + i], moments);
        }
        float mean_slope = warp_sum(slopes) / (float)count, along_normal = warp_sum(products) / (float)count;
        for (size_t i = lane; i < count; i += WARP)
            dx.set(first + i, (weighted(dy[first + i], weight, i) - mean_slope -
                               normal(x[first + i], moments) * along_normal) *
                                  moments.y);
    };
    HR_TRY(for_each_warp(call, job.norm.rows, by_row));
    return sum_by_channel<1>(
        call, job.layout, job.partials,
        [=] __device__(channel_rows own, channel_sums<1> & sums) {
            for (size_t row = own.first; row < job.norm.rows; row += own.step) {
                size_t at = row * count + own.channel;
                sums.first.at[0] += dy[at] * normal(x[at], job.moments[row]);
                sums.second.at[0] += dy[at];
            }
        },
        [=] __device__(size_t i, double products, double sum) {
            dweight.set(i, (float)products);
            dbias.set(i, (float)sum);
        });
}

const named_kernel rows_kernels[] = {
    {"softmax_rows", softmax<false>, NULL, IN_PLACE},
    {"log_softmax_rows", softmax<true>, NULL, IN_PLACE},
    {"label_losses", label_losses},
    {"label_losses_grad", label_losses_grad},
    {"layer_norm", layer_norm},
    {"layer_norm_grad", layer_norm_grad, room_of<norm_gradient>},
    {},
};

} // namespace hr_cuda
