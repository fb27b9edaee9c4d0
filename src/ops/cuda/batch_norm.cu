/* Batch normalisation in both layouts, with the activation and the residual that follow it. */
#include "ops/cuda/channels.cuh"
#include "ops/cuda/clamp.cuh"

namespace hr_cuda {

struct normalizing {
    scratch room;
    channel_layout layout;
    float *partials, *totals; /* the second: [2, channels] */
    double *shared;           /* the same as sums, and their count, for all ranks to add up */

    explicit normalizing(call_t call, int axis)
        : room(call), layout(around_axis(call->in[0], axis)),
          partials(room.take<float>(partial_count(call, layout))),
          totals(room.take<float>(2 * layout.channels)), shared(room.take<double>(2 * layout.channels + 1)) {
    }
};

template <int AXIS> static hr_status prepare_normalizing(call_t call, size_t *scratch_size) {
    *scratch_size = normalizing(call, AXIS).room.used;
    return HR_OK;
}

/* What holds one value a channel. The bias may be absent. */
struct channel_norm {
    view weight, bias, mean, variance;
    float epsilon;
    int activation;

    __device__ float inverse_deviation(size_t channel) const {
        return 1 / sqrtf(variance[channel] + epsilon);
    }
};

static channel_norm norm_of(call_t call, int axis, view weight, view bias, view mean, view variance) {
    int activation = axis == 1 ? HR_CLAMP_NONE : params_of<hr_norm_last_params>(call).activation;
    return {weight, bias, mean, variance, (float)params_of<hr_batch_norm_params>(call).epsilon, activation};
}

template <int WIDTH> struct coefficients {
    lanes<WIDTH> mean, scale, bias;

    __device__ coefficients(const channel_norm &n, size_t channel) {
        HR_EACH_LANE(i) {
            mean.at[i] = n.mean[channel + i];
            scale.at[i] = n.weight[channel + i] * n.inverse_deviation(channel + i);
            bias.at[i] = n.bias.data ? n.bias[channel + i] : 0;
        }
    }

    __device__ float apply(int lane, float x) const {
        return fmaf(x - mean.at[lane], scale.at[lane], bias.at[lane]);
    }
};

/* Sums about a value near the mean lose nothing to a large one. Any single element may be far out. */
template <int WIDTH>
static __device__ lanes<WIDTH> guess_mean(const view &x, const channel_layout &layout, size_t channel) {
    enum { SAMPLES = 8 };
    lanes<WIDTH> guess = {};
    for (size_t sample = 0; layout.rows > 0 && sample < SAMPLES; sample++) {
        size_t row = (layout.rows * (2 * sample + 1) / (2 * SAMPLES) + sample * sample) % layout.rows;
        lanes<WIDTH> values = load<WIDTH>(x, layout.place(row, channel));
        HR_EACH_LANE(i) guess.at[i] += values.at[i] / SAMPLES;
    }
    return guess;
}

template <int WIDTH> static hr_status moments_with(call_t call, normalizing job, view mean, view variance) {
    view x = call->in[0];
    channel_layout layout = job.layout;
    return sum_by_channel<WIDTH>(
        call, layout, job.partials,
        [=] __device__(channel_rows own, channel_sums<WIDTH> & sums) {
            lanes<WIDTH> centre = guess_mean<WIDTH>(x, layout, own.channel);
#pragma unroll 4
            for (size_t row = own.first; row < layout.rows; row += own.step) {
                lanes<WIDTH> values = load<WIDTH>(x, layout.place(row, own.channel));
                HR_EACH_LANE(i) {
                    float centred = values.at[i] - centre.at[i];
                    sums.first.at[i] += centred;
                    sums.second.at[i] = fmaf(centred, centred, sums.second.at[i]);
                }
            }
        },
        [=] __device__(size_t channel, double sum, double squares) {
            double offset = sum / (double)layout.rows,
                   spread = squares / (double)layout.rows - offset * offset;
            mean.set(channel, (float)(guess_mean<1>(x, layout, channel).at[0] + offset));
            variance.set(channel, spread < 0 ? 0 : (float)spread);
        });
}

static hr_status find_moments(call_t call, const normalizing &job, view mean, view variance) {
    return (job.layout.takes_packs(call->in[0]) ? moments_with<PACK> : moments_with<1>)(call, job, mean,
                                                                                        variance);
}

template <int WIDTH>
static hr_status normalize_with(call_t call, channel_layout layout, channel_norm n, view addend) {
    view x = call->in[0], y = call->out[0];
    return for_each_channel<WIDTH>(call, layout, [=] __device__(channel_rows own) {
        coefficients<WIDTH> by(n, own.channel);
        for (size_t row = own.first; row < layout.rows; row += 2 * own.step) {
            /* Two rows are read before one is written, so that more loads are under way. */
            size_t at[] = {layout.place(row, own.channel), layout.place(row + own.step, own.channel)};
            bool is_inside[] = {true, row + own.step < layout.rows};
            lanes<WIDTH> values[2] = {}, added[2] = {};
#pragma unroll
            for (int k = 0; k < 2; k++) {
                if (is_inside[k]) values[k] = load<WIDTH>(x, at[k]);
                if (is_inside[k] && addend.data) added[k] = load<WIDTH>(addend, at[k]);
            }
#pragma unroll
            for (int k = 0; k < 2; k++) {
                HR_EACH_LANE(i)
                values[k].at[i] = clamp(by.apply(i, values[k].at[i]) + added[k].at[i], n.activation);
                if (is_inside[k]) store(y, at[k], values[k]);
            }
        }
    });
}

static hr_status normalize_by(call_t call, const channel_layout &layout, const channel_norm &n, view addend) {
    return (layout.takes_packs(call->in[0]) ? normalize_with<PACK> : normalize_with<1>)(call, layout, n,
                                                                                        addend);
}

/* Replaces the means over this rank's rows by those over the batch's. A row that is no part of it gets 0. */
static hr_status take_means_over_ranks(call_t call, normalizing job, bool has_own_rows) {
    size_t count = 2 * job.layout.channels;
    HR_TRY(for_each(
        call, 1, [=] __device__(size_t) { job.shared[count] = has_own_rows ? (double)job.layout.rows : 0; }));
    HR_TRY(gpu_of(call).host.sum_over_ranks(call, job.shared, count + 1));
    return for_each(call, count, [=] __device__(size_t i) {
        job.totals[i] = has_own_rows ? (float)(job.shared[i] / job.shared[count]) : 0;
    });
}

template <int WIDTH> static hr_status differentiate_with(call_t call, normalizing job, channel_norm n) {
    view x = call->in[0], dy = call->in[1], dx = call->out[0], dweight = call->out[1], dbias = call->out[2];
    channel_layout layout = job.layout;
    float *offsets = job.totals, *slopes = job.totals + layout.channels;
    double *shared = job.shared;
    auto add_rows = [=] __device__(channel_rows own, channel_sums<WIDTH> & sums) {
        coefficients<WIDTH> by(n, own.channel);
#pragma unroll 2
        for (size_t row = own.first; row < layout.rows; row += own.step) {
            size_t at = layout.place(row, own.channel);
            lanes<WIDTH> values = load<WIDTH>(x, at), given = load<WIDTH>(dy, at);
            HR_EACH_LANE(i) {
                float slope = clamp_gradient(by.apply(i, values.at[i]), given.at[i], n.activation);
                sums.first.at[i] += slope;
                sums.second.at[i] = fmaf(slope, values.at[i] - by.mean.at[i], sums.second.at[i]);
            }
        }
    };
    auto finish = [=] __device__(size_t channel, double sum, double products) {
        double inverse = n.inverse_deviation(channel);
        dweight.set(channel, layout.rows ? (float)(products * inverse) : 0);
        dbias.set(channel, (float)sum);
        shared[channel] = sum;
        shared[layout.channels + channel] = products * inverse * inverse;
        offsets[channel] = (float)(sum / (double)layout.rows);
        slopes[channel] = (float)(products * inverse * inverse / (double)layout.rows);
    };
    HR_TRY(sum_by_channel<WIDTH>(call, layout, job.partials, add_rows, finish));
    int rows = params_of<hr_batch_norm_params>(call).rows;
    if (rows != HR_OWN_ROWS) HR_TRY(take_means_over_ranks(call, job, rows == HR_ALL_RANKS));
    return for_each_channel<WIDTH>(call, layout, [=] __device__(channel_rows own) {
        coefficients<WIDTH> by(n, own.channel);
        lanes<WIDTH> offset, along;
        HR_EACH_LANE(i) offset.at[i] = offsets[own.channel + i];
        HR_EACH_LANE(i) along.at[i] = slopes[own.channel + i];
        for (size_t row = own.first; row < layout.rows; row += own.step) {
            size_t at = layout.place(row, own.channel);
            lanes<WIDTH> values = load<WIDTH>(x, at), given = load<WIDTH>(dy, at);
            HR_EACH_LANE(i) {
                float slope = clamp_gradient(by.apply(i, values.at[i]), given.at[i], n.activation);
                given.at[i] =
                    (slope - offset.at[i] - (values.at[i] - by.mean.at[i]) * along.at[i]) * by.scale.at[i];
            }
            store(dx, at, given);
        }
    });
}

static hr_status batch_norm(call_t call) {
    normalizing job(call, 1);
    HR_TRY(find_moments(call, job, call->out[1], call->out[2]));
    return normalize_by(call, job.layout,
                        norm_of(call, 1, call->in[1], call->in[2], call->out[1], call->out[2]), view());
}

static hr_status moments_last(call_t call) {
    return find_moments(call, normalizing(call, 3), call->out[0], call->out[1]);
}

/* The list of inputs ends with NULL, which stands for the addend or the bias that only the last layout has.
 */
template <int AXIS> static hr_status normalize(call_t call) {
    const hr_tensor *const *in = call->in;
    return normalize_by(call, channel_layout(around_axis(in[0], AXIS)),
                        norm_of(call, AXIS, in[1], in[2], in[3], in[4]), in[5]);
}

template <int AXIS> static hr_status differentiate(call_t call) {
    const hr_tensor *const *in = call->in;
    normalizing job(call, AXIS);
    channel_norm n = norm_of(call, AXIS, in[2], in[5], in[3], in[4]);
    return (job.layout.takes_packs(in[0]) ? differentiate_with<PACK> : differentiate_with<1>)(call, job, n);
}

const named_kernel batch_norm_kernels[] = {
    {"batch_norm", batch_norm, prepare_normalizing<1>},
    {"batch_norm_inference", normalize<1>},
    {"global_batch_norm", normalize<1>},
    {"batch_norm_grad", differentiate<1>, prepare_normalizing<1>},
    {"moments_last", moments_last, prepare_normalizing<3>},
    {"normalize_last", normalize<3>, NULL, IN_PLACE},
    {"batch_norm_grad_last", differentiate<3>, prepare_normalizing<3>, IN_PLACE},
    {},
};

} // namespace hr_cuda
