/* Convolutions in both layouts. Our own loops are plain: they stand in where cuDNN has no engine. */
#include "ops/cuda/clamp.cuh"
#include "ops/cuda/libraries.cuh"

namespace hr_cuda {

static __device__ int64_t input_at(const hr_slide &slide, int64_t output, int64_t tap) {
    int64_t at = output * slide.stride + tap * slide.dilation - slide.padding;
    return at < slide.input ? at : -1;
}

/* Both are negative where there is none. */
static __device__ int64_t output_at(const hr_slide &slide, int64_t input, int64_t tap) {
    int64_t reach = input + slide.padding - tap * slide.dilation;
    return reach >= 0 && reach % slide.stride == 0 && reach / slide.stride < slide.output
               ? reach / slide.stride
               : -1;
}

struct position {
    int64_t n, c, y, x;

    __device__ position(const pictures &of, size_t index) {
        x = index % of.lengths[3], index /= of.lengths[3];
        y = index % of.lengths[2], index /= of.lengths[2];
        c = index % of.lengths[1], n = index / of.lengths[1];
    }
};

static size_t count_of(const pictures &p) {
    return p.lengths[0] * p.lengths[1] * p.lengths[2] * p.lengths[3];
}

/* y from x, or x from y: a sum over the window and the other side's channels of one group. */
static hr_status sum_windows(call_t call, convolution w) {
    bool is_forward = w.result == makes::y;
    pictures from = is_forward ? w.x : w.y, to = is_forward ? w.y : w.x;
    int64_t from_group = from.lengths[1] / w.shape.groups, to_group = to.lengths[1] / w.shape.groups;
    return for_each(call, count_of(to), [=] __device__(size_t index) {
        position at(to, index);
        const hr_window &window = w.shape.window;
        float sum = 0;
        for (int64_t i = 0; i < window.y.size; i++) {
            int64_t y = is_forward ? input_at(window.y, at.y, i) : output_at(window.y, at.y, i);
            for (int64_t j = 0; y >= 0 && j < window.x.size; j++) {
                int64_t x = is_forward ? input_at(window.x, at.x, j) : output_at(window.x, at.x, j);
                for (int64_t k = 0, c = at.c / to_group * from_group; x >= 0 && k < from_group; k++, c++) {
                    size_t tap =
                        is_forward ? w.weight.place(at.c, k, i, j) : w.weight.place(c, at.c % to_group, i, j);
                    sum = fmaf(from.values[from.place(at.n, c, y, x)], w.weight.values[tap], sum);
                }
            }
        }
        to.values.set(to.place(at.n, at.c, at.y, at.x), sum);
    });
}

static hr_status sum_pixels(call_t call, convolution w) {
    int64_t filters_a_group = w.shape.filters / w.shape.groups;
    return for_each(call, count_of(w.weight), [=] __device__(size_t index) {
        position tap(w.weight, index);
        int64_t channel = tap.n / filters_a_group * w.weight.lengths[1] + tap.c;
        double sum = 0;
        for (int64_t n = 0; n < w.y.lengths[0]; n++) {
            for (int64_t row = 0; row < w.y.lengths[2]; row++) {
                int64_t y = input_at(w.shape.window.y, row, tap.y);
                for (int64_t column = 0; y >= 0 && column < w.y.lengths[3]; column++) {
                    int64_t x = input_at(w.shape.window.x, column, tap.x);
                    if (x >= 0)
                        sum += w.x.values[w.x.place(n, channel, y, x)] *
                               w.y.values[w.y.place(n, tap.n, row, column)];
                }
            }
        }
        w.weight.values.set(w.weight.place(tap.n, tap.c, tap.y, tap.x), (float)sum);
    });
}

static hr_status convolve(call_t call, const convolution &work) {
    libraries *library = gpu_of(call).library;
    bool is_done = false, is_empty = count_of(work.x) == 0 || count_of(work.y) == 0;
    if (library && !is_empty) HR_TRY(library->convolve(work, &is_done, call->err));
    if (is_done) return HR_OK;
    return work.result == makes::weight ? sum_pixels(call, work) : sum_windows(call, work);
}

static pictures lay_out(view values, int64_t n, int64_t c, int64_t height, int64_t width, bool is_last) {
    if (is_last) return {values, {n, c, height, width}, {height * width * c, 1, width * c, c}};
    return {values, {n, c, height, width}, {c * height * width, height * width, width, 1}};
}

/* With channels last, cuDNN's fast engines want the weight so too, and it is turned in the scratch. */
template <makes RESULT, bool IS_LAST> struct convolving {
    scratch room;
    convolution work;
    const hr_tensor *weight;
    bool turns_weight;

    explicit convolving(call_t call)
        : room(call), weight(RESULT == makes::weight ? call->out[0] : call->in[1]) {
        hr_convolution c = gpu_of(call).host.convolution_of(call);
        const hr_slide &down = c.window.y, &across = c.window.x;
        const hr_tensor *x = RESULT == makes::x ? call->out[0] : call->in[0];
        const hr_tensor *y = RESULT == makes::y ? call->out[0] : call->in[RESULT == makes::weight];
        turns_weight = IS_LAST && down.size * across.size > 1 && c.channels > c.groups;
        view taps = turns_weight ? room.take(hr_cuda::count_of(weight), weight->dtype) : view(weight);
        work = {RESULT, c, lay_out(x, c.batch, c.channels, down.input, across.input, IS_LAST),
                lay_out(taps, c.filters, c.channels / c.groups, down.size, across.size, IS_LAST),
                lay_out(y, c.batch, c.filters, down.output, across.output, IS_LAST)};
    }

    hr_status run(call_t call) const {
        size_t count = count_of(work.weight);
        walk given = walk().then(count, 1), turned;
        for (int axis = 0; axis < 4; axis++)
            turned.then(work.weight.lengths[axis], work.weight.strides[axis]);
        if (turns_weight && RESULT != makes::weight)
            HR_TRY(copy_strided(call, count, work.weight.values, turned, weight, given));
        HR_TRY(convolve(call, work));
        if (turns_weight && RESULT == makes::weight)
            HR_TRY(copy_strided(call, count, weight, given, work.weight.values, turned));
        return HR_OK;
    }
};

template <makes RESULT, bool IS_LAST> static hr_status run_convolution(call_t call) {
    return convolving<RESULT, IS_LAST>(call).run(call);
}

/* The result becomes activation(x * scale + shift + addend), of which any may be absent. */
static hr_status finish_channels(call_t call, int axis, view x, view scale, view shift, view addend,
                                 int activation) {
    if (!scale.data && !shift.data && !addend.data && activation == HR_CLAMP_NONE) return HR_OK;
    around shape = around_axis(call->out[0], axis);
    view out = call->out[0];
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        size_t channel = i / shape.inner % shape.length;
        float value = x[i] * (scale.data ? scale[channel] : 1) + (shift.data ? shift[channel] : 0);
        out.set(i, clamp(value + (addend.data ? addend[i] : 0), activation));
    });
}

static hr_status bias_add(call_t call) {
    return finish_channels(call, 1, call->in[0], view(), call->in[1], view(), HR_CLAMP_NONE);
}

static hr_status conv2d(call_t call) {
    HR_TRY((run_convolution<makes::y, false>(call)));
    return finish_channels(call, 1, call->out[0], view(), call->in[2], view(), HR_CLAMP_NONE);
}

static hr_status conv2d_last(call_t call) {
    HR_TRY((run_convolution<makes::y, true>(call)));
    return finish_channels(call, 3, call->out[0], call->in[3], call->in[2], call->in[4],
                           params_of<hr_conv2d_last_params>(call).activation);
}

/* There is no kernel for norm_coefficients, so the compiler defers no normalisation into these. */
const named_kernel convolution_kernels[] = {
    {"bias_add", bias_add},
    {"conv2d", conv2d},
    {"conv2d_backprop_input", run_convolution<makes::x, false>},
    {"conv2d_backprop_filter", run_convolution<makes::weight, false>},
    {"conv2d_last", conv2d_last, room_of<convolving<makes::y, true>>},
    {"conv2d_input_grad_last", run_convolution<makes::x, true>, room_of<convolving<makes::x, true>>},
    {"conv2d_weight_grad_last", run_convolution<makes::weight, true>,
     room_of<convolving<makes::weight, true>>},
    {},
};

} // namespace hr_cuda
