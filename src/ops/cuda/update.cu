/* Optimizer steps, by the CPU's loops over runs of one element. The rate, the step's number and whether to
 * proceed are read on the GPU, so that a captured step can be replayed. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/cpu/update_template.h"
}

namespace hr_cuda {

static size_t warps_of(call_t call) {
    return threads_at_once(call) / WARP / 2;
}

/* As many as fit into a kernel's arguments. */
struct tensor_batch {
    enum { MOST = 128 };
    size_t count;
    view values[MOST];
    size_t lengths[MOST];
};

static hr_status add_squares(call_t call, tensor_batch batch, double *partials) {
    size_t warps = warps_of(call), threads = warps * WARP;
    return for_each_warp(call, warps, [=] __device__(size_t warp, size_t lane) {
        enum { SHIFT = 37 }; /* so that small tensors do not all fall to the first warps */
        double sum = 0;
        for (size_t t = 0; t < batch.count; t++) {
            for (size_t i = (warp + t * SHIFT) % warps * WARP + lane; i < batch.lengths[t]; i += threads) {
                float value = batch.values[t][i];
                sum += value * value;
            }
        }
        sum = warp_sum(sum);
        if (lane == 0) partials[warp] = sum;
    });
}

/* `tensors` ends with NULL. There must be room for warps_of() partial sums for each batch of them. */
static hr_status find_norm(call_t call, const hr_tensor *const *tensors, double *partials, view out) {
    size_t count = 0;
    for (; *tensors; count += warps_of(call)) {
        tensor_batch batch = {};
        for (; *tensors && batch.count < tensor_batch::MOST; tensors++, batch.count++) {
            batch.values[batch.count] = *tensors;
            batch.lengths[batch.count] = count_of(*tensors);
        }
        HR_TRY(add_squares(call, batch, partials + count));
    }
    return for_each_warp(call, 1, [=] __device__(size_t, size_t lane) {
        double sum = 0;
        for (size_t i = lane; i < count; i += WARP) sum += partials[i];
        sum = warp_sum(sum);
        if (lane == 0) out.set(0, (float)sqrt(sum));
    });
}

static hr_status prepare_norm(call_t call, size_t *scratch_size) {
    *scratch_size =
        HR_CEIL_DIV(hr_tensor_list_length(call->in), tensor_batch::MOST) * warps_of(call) * sizeof(double);
    return HR_OK;
}

static hr_status global_norm(call_t call) {
    return find_norm(call, call->in, (double *)call->scratch, call->out[0]);
}

struct updating {
    scratch room;
    int code;
    hr_update_params params;
    bool takes_step;
    hr_update_run whole = {};
    view rate, step, scale, proceed;
    double *partials;
    view norms, directions; /* of the weight and of what lamb or lars compares with it; lamb's */
    fault_report report;

    updating(call_t call, int rule)
        : room(call), code(rule), params(params_of<hr_update_params>(call)),
          report(call, "the step is %.0f, but counts from 1") {
        takes_step = code == HR_UPDATE_adam || code == HR_UPDATE_adam_weight_decay || code == HR_UPDATE_lamb;
        size_t outputs = hr_tensor_list_length(call->out);
        whole.weight = (float *)call->out[0]->data;
        for (size_t i = 1; i < outputs; i++) whole.states[i - 1] = (float *)call->out[i]->data;
        const hr_tensor *const *rest = call->in + outputs;
        whole.gradient = (const float *)(*rest++)->data;
        whole.count = count_of(call->out[0]);
        rate = *rest++;
        if (takes_step) step = *rest++;
        scale = rest[0], proceed = rest[1];
        partials = room.take<double>(warps_of(call));
        norms = room.take(2, HR_F32);
        directions = room.take(code == HR_UPDATE_lamb ? whole.count : 0, HR_F32);
    }

    /* False if nothing is to change. */
    __device__ bool begin(hr_update_step *out) const {
        if (proceed.data && !proceed.integer(0)) return false;
        int64_t number = takes_step ? step.integer(0) : 1;
        if (number < 1) report((double)number);
        *out = step_of(takes_step, &params, number);
        out->rate = rate[0];
        out->scale = scale.data ? scale[0] : 1;
        return number >= 1;
    }

    __device__ hr_update_run element(size_t i) const {
        hr_update_run run = {whole.weight + i, {}, whole.gradient + i, 1};
        for (int s = 0; s < HR_MOST_UPDATE_STATES; s++)
            run.states[s] = whole.states[s] ? whole.states[s] + i : NULL;
        return run;
    }

    /* A norm of zero leaves the step as it is, so that a weight can leave zero. */
    __device__ void adapt(hr_update_step *s) const {
        if (code == HR_UPDATE_adam_weight_decay) {
            s->shrink = 1 - s->rate * s->decay;
            s->decay = 0;
        } else if (code == HR_UPDATE_lamb && norms[0] > 0 && norms[1] > 0) {
            s->rate *= norms[0] / norms[1];
        } else if (code == HR_UPDATE_lars && norms[0] != 0 && norms[1] * s->scale != 0) {
            double weight = norms[0], gradient = fabsf(s->scale) * norms[1];
            float ratio =
                (float)(params.trust * weight / (gradient + params.weight_decay * weight + params.epsilon));
            s->scale *= ratio;
            s->decay *= ratio;
        }
    }
};

static hr_status find_norms(call_t call, updating u, size_t threads) {
    auto move_moments = [=] __device__(size_t first) {
        hr_update_step step;
        if (!u.begin(&step)) return;
        for (size_t i = first; i < u.whole.count; i += threads) {
            hr_update_run run = u.element(i);
            u.directions.set(i, lamb_direction(&step, &run, 0));
        }
    };
    bool is_lamb = u.code == HR_UPDATE_lamb;
    if (is_lamb) HR_TRY(for_each(call, threads, move_moments));
    hr_tensor compared = {HR_F32, call->out[0]->shape,
                          is_lamb ? u.directions.data : (void *)u.whole.gradient};
    const hr_tensor *const weight[] = {call->out[0], NULL}, *const other[] = {&compared, NULL};
    HR_TRY(find_norm(call, weight, u.partials, u.norms));
    return find_norm(call, other, u.partials, u.norms.from(1));
}

static hr_status update_by(call_t call, int code) {
    updating u(call, code);
    size_t threads = HR_CLAMP(u.whole.count, 1, threads_at_once(call));
    if (code == HR_UPDATE_lamb || code == HR_UPDATE_lars) HR_TRY(find_norms(call, u, threads));
    return for_each(call, threads, [=] __device__(size_t first) {
        hr_update_step step;
        if (!u.begin(&step)) return;
        u.adapt(&step);
        for (size_t i = first; i < u.whole.count; i += threads) {
            hr_update_run run = u.element(i);
            if (code == HR_UPDATE_sgd)
                sgd_loop(step, &run);
            else if (code == HR_UPDATE_momentum || code == HR_UPDATE_lars)
                momentum_loop(step, &run);
            else if (code == HR_UPDATE_lamb)
                lamb_weights_loop(step, &run);
            else if (u.takes_step)
                adam_loop(step, &run);
            else if (code == HR_UPDATE_rms_prop)
                rms_prop_loop(step, &run);
            else if (step.rate != 0)
                ftrl_loop(step, &run);
        }
    });
}

template <int CODE> static hr_status update(call_t call) {
    return update_by(call, CODE);
}

template <int CODE> static hr_status prepare_update(call_t call, size_t *scratch_size) {
    *scratch_size = updating(call, CODE).room.used;
    return HR_OK;
}

#define UPDATE_KERNEL(name, ...)                                                                             \
    {#name, update<HR_UPDATE_##name>, prepare_update<HR_UPDATE_##name>, FLOAT32_ONLY},
const named_kernel update_kernels[] = {
    {"global_norm", global_norm, prepare_norm},
    HR_EACH_UPDATE_RULE(UPDATE_KERNEL){},
};

} // namespace hr_cuda
