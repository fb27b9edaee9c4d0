/* Pooling of [batch, height, width, channels]. With channels first, each plane is a picture of one channel.
 * A gradient's thread gathers from the windows that cover its pixel. */
#include "ops/cuda/gpu.cuh"

namespace hr_cuda {

struct pixel {
    size_t picture, channel;
    int y, x;
};

struct interval {
    int first, end;
};

struct slide {
    int input, size, stride, padding, output;

    slide(const hr_slide &s = {})
        : input((int)s.input), size((int)s.size), stride((int)s.stride), padding((int)s.padding),
          output((int)s.output) {
    }

    __device__ int start(int window) const {
        return window * stride - padding;
    }
    __device__ interval covered_by(int window) const {
        return {max(start(window), 0), min(start(window) + size, input)};
    }

    __device__ interval covering(int at) const {
        return {max(at + padding - size + stride, 0) / stride, min((at + padding) / stride + 1, output)};
    }

    __device__ int counted(int window, bool counts_padding) const {
        if (counts_padding) return min(start(window) + size, input + padding) - start(window);
        return covered_by(window).end - covered_by(window).first;
    }
};

struct pool {
    slide y, x;
    size_t pictures, channels;
    bool counts_padding, takes_packs;

    /* `large` is x or dx. */
    pool(call_t call, const hr_tensor *large, bool is_last) {
        const hr_pool2d_params &params = params_of<hr_pool2d_params>(call);
        hr_window window = gpu_of(call).host.pool_window(&params, {large->shape.dims + (is_last ? 1 : 2), 2});
        y = window.y, x = window.x;
        pictures = span_of(large, 0, is_last ? 1 : 2);
        channels = is_last ? large->shape.dims[3] : 1;
        counts_padding = params.count_include_pad;
        takes_packs = large->dtype == HR_BF16 && channels % PACK == 0;
    }

    size_t inputs() const {
        return pictures * y.input * x.input * channels;
    }
    size_t outputs() const {
        return pictures * y.output * x.output * channels;
    }

    __device__ pixel locate(size_t at, int height, int width) const {
        size_t place = at / channels, row = place / width;
        return {row / height, at % channels, (int)(row % height), (int)(place % width)};
    }

    __device__ size_t in_large(const pixel &p, int row, int column) const {
        return ((p.picture * y.input + row) * x.input + column) * channels + p.channel;
    }
    __device__ size_t in_small(const pixel &p, int row, int column) const {
        return ((p.picture * y.output + row) * x.output + column) * channels + p.channel;
    }
    __device__ int tap(int row, int column, int down, int across) const {
        return (down - y.start(row)) * x.size + across - x.start(column);
    }
    __device__ float divisor(int row, int column) const {
        return (float)y.counted(row, counts_padding) * (float)x.counted(column, counts_padding);
    }
};

/* Which tap won in each window. With a WIDTH of PACK they are bytes. */
template <int WIDTH> struct winners {
    int at[WIDTH];

    __device__ void load(const view &from, size_t first) {
        uint64_t bytes = WIDTH == 1 ? 0 : from.as<uint64_t>(first / PACK);
        HR_EACH_LANE(i) at[i] = WIDTH == 1 ? (int)from.integer(first) : (int)(bytes >> 8 * i & 0xFF);
    }

    __device__ void store(const view &to, size_t first) const {
        uint64_t bytes = 0;
        HR_EACH_LANE(i) bytes |= (uint64_t)at[i] << 8 * i;
        if (WIDTH == 1)
            to.set_integer(first, at[0]);
        else
            to.as<uint64_t>(first / PACK) = bytes;
    }
};

/* Each result is optional. `picked` and `places` go only with a WIDTH of 1. */
struct maxima {
    view y, taps, places, picked;
};

template <int WIDTH> static hr_status find_maxima(call_t call, pool p, maxima out) {
    view x = call->in[0];
    return for_each(call, p.outputs() / WIDTH, [=] __device__(size_t item) {
        pixel at = p.locate(item * WIDTH, p.y.output, p.x.output);
        interval rows = p.y.covered_by(at.y), columns = p.x.covered_by(at.x);
        lanes<WIDTH> best = {};
        winners<WIDTH> taps = {};
        for (int row = rows.first; row < rows.end; row++) {
            for (int column = columns.first; column < columns.end; column++) {
                lanes<WIDTH> values = load<WIDTH>(x, p.in_large(at, row, column));
                bool is_first = row == rows.first && column == columns.first;
                HR_EACH_LANE(i) {
                    if (!is_first && !(values.at[i] > best.at[i]) && !isnan(values.at[i])) continue;
                    best.at[i] = values.at[i];
                    taps.at[i] = p.tap(at.y, at.x, row, column);
                }
            }
        }
        if (out.taps.data) taps.store(out.taps, item * WIDTH);
        if (WIDTH == 1) {
            int row = p.y.start(at.y) + taps.at[0] / p.x.size,
                column = p.x.start(at.x) + taps.at[0] % p.x.size;
            if (out.places.data) out.places.set_integer(item, (int64_t)row * p.x.input + column);
            if (out.picked.data) best.at[0] = out.picked[p.in_large(at, row, column)];
        }
        if (out.y.data) store(out.y, item * WIDTH, best);
    });
}

/* Without taps it is an average's gradient. */
template <int WIDTH> static hr_status spread(call_t call, pool p, view dy, view taps) {
    view dx = call->out[0];
    return for_each(call, p.inputs() / WIDTH, [=] __device__(size_t item) {
        pixel at = p.locate(item * WIDTH, p.y.input, p.x.input);
        interval rows = p.y.covering(at.y), columns = p.x.covering(at.x);
        lanes<WIDTH> sums = {};
        for (int row = rows.first; row < rows.end; row++) {
            for (int column = columns.first; column < columns.end; column++) {
                lanes<WIDTH> given = load<WIDTH>(dy, p.in_small(at, row, column));
                if (taps.data) {
                    winners<WIDTH> won;
                    won.load(taps, p.in_small(at, row, column));
                    HR_EACH_LANE(i)
                    sums.at[i] += won.at[i] == p.tap(row, column, at.y, at.x) ? given.at[i] : 0;
                } else {
                    HR_EACH_LANE(i) sums.at[i] += given.at[i] / p.divisor(row, column);
                }
            }
        }
        store(dx, item * WIDTH, sums);
    });
}

static hr_status max_pool2d(call_t call) {
    return find_maxima<1>(call, pool(call, call->in[0], false),
                          {call->out[0], view(), call->out[1], call->in[1]});
}

static hr_status max_pool2d_last(call_t call) {
    pool p(call, call->in[0], true);
    return (p.takes_packs ? find_maxima<PACK> : find_maxima<1>)(call, p,
                                                                {call->out[0], call->out[1], view(), view()});
}

struct unpooling {
    scratch room;
    view taps;

    explicit unpooling(call_t call) : room(call), taps(room.take(count_of(call->in[1]), HR_I32)) {
    }
};

static hr_status max_pool2d_grad(call_t call) {
    pool p(call, call->in[0], false);
    view taps = unpooling(call).taps;
    HR_TRY(find_maxima<1>(call, p, {view(), taps, view(), view()}));
    return spread<1>(call, p, call->in[1], taps);
}

template <bool IS_LAST> static hr_status spread_gradient(call_t call) {
    pool p(call, call->out[0], IS_LAST);
    return (p.takes_packs ? spread<PACK> : spread<1>)(call, p, call->in[0], call->in[1]);
}

template <bool IS_LAST> static hr_status avg_pool2d(call_t call) {
    pool p(call, call->in[0], IS_LAST);
    view x = call->in[0], y = call->out[0];
    return for_each(call, p.outputs(), [=] __device__(size_t item) {
        pixel at = p.locate(item, p.y.output, p.x.output);
        interval rows = p.y.covered_by(at.y), columns = p.x.covered_by(at.x);
        double sum = 0;
        for (int row = rows.first; row < rows.end; row++)
            for (int column = columns.first; column < columns.end; column++)
                sum += x[p.in_large(at, row, column)];
        y.set(item, (float)sum / p.divisor(at.y, at.x));
    });
}

const named_kernel pooling_kernels[] = {
    {"max_pool2d", max_pool2d},
    {"max_pool2d_with_argmax", max_pool2d},
    {"max_pool2d_pick", max_pool2d},
    {"max_pool2d_grad", max_pool2d_grad, room_of<unpooling>},
    {"max_pool2d_last", max_pool2d_last},
    {"max_pool2d_grad_last", spread_gradient<true>},
    {"avg_pool2d", avg_pool2d<false>},
    {"avg_pool2d_last", avg_pool2d<true>},
    {"avg_pool2d_grad", spread_gradient<false>},
    {"avg_pool2d_grad_last", spread_gradient<true>},
    {},
};

} // namespace hr_cuda
