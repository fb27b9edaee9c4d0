/* An LSTM's recurrence: for each step, one matrix product and one kernel over all units of the batch. */
#include "ops/cuda/functions.cuh"
#include "ops/cuda/libraries.cuh"

extern "C" {
#include "ops/sequences/lstm.h"
}

namespace hr_cuda {

struct sequences {
    scratch room;
    size_t batch, time, gates, hidden;
    bool reverse;
    view rows, states; /* [batch, gates] and [batch, hidden] */
    view lengths;

    explicit sequences(call_t call)
        : room(call), batch(call->in[0]->shape.dims[0]), time(call->in[0]->shape.dims[1]),
          gates(call->in[0]->shape.dims[2]), hidden(gates / HR_LSTM_GATES),
          reverse(params_of<hr_lstm_params>(call).reverse), rows(room.take(batch * gates, HR_F32)),
          states(room.take(batch * hidden, HR_F32)) {
    }

    __device__ size_t length(size_t sequence) const {
        return lengths.data ? HR_MIN((size_t)lengths.integer(sequence), time) : time;
    }

    __device__ size_t row_at(size_t sequence, size_t step) const {
        return sequence * time + (reverse ? length(sequence) - 1 - step : step);
    }
};

static matrices matrix_of(view values, size_t columns) {
    return {values, (int64_t)columns, 0, false};
}

static hr_status check_lengths(call_t call, sequences s) {
    fault_report report(call, "sequence %.0f has the length %.0f, expected 0 to %.0f");
    return for_each(call, s.lengths.data ? s.batch : 0, [=] __device__(size_t i) {
        if ((size_t)s.lengths.integer(i) > s.time) report((double)i, s.lengths.number(i), (double)s.time);
    });
}

static hr_status step_forward(call_t call, sequences s, size_t step) {
    view x = call->in[0], gates = call->out[0], y = call->out[1], h = call->out[2], c = call->out[3],
         cells = call->out[4];
    HR_TRY(multiply(call, {1, s.batch, s.gates, s.hidden, matrix_of(h, s.hidden),
                           matrix_of(call->in[3], s.hidden).transposed(), matrix_of(s.rows, s.gates)}));
    return for_each(call, s.batch * s.hidden, [=] __device__(size_t i) {
        size_t sequence = i / s.hidden, unit = i % s.hidden;
        if (step >= s.length(sequence)) return;
        size_t row = s.row_at(sequence, step);
        float opened[HR_LSTM_GATES];
        for (int gate = 0; gate < HR_LSTM_GATES; gate++) {
            size_t column = gate * s.hidden + unit;
            float sum = x[row * s.gates + column] + s.rows[sequence * s.gates + column];
            opened[gate] = gate == 2 ? hr_tanh(sum) : hr_sigmoid(sum);
            gates.set(row * s.gates + column, opened[gate]);
        }
        cells.set(row * s.hidden + unit, c[i]);
        c.set(i, opened[0] * opened[2] + opened[1] * c[i]);
        h.set(i, opened[3] * hr_tanh(c[i]));
        y.set(row * s.hidden + unit, h[i]);
    });
}

static hr_status lstm_steps(call_t call) {
    sequences s(call);
    s.lengths = call->in[4];
    HR_TRY(check_lengths(call, s));
    for (size_t i = 0; call->out[i]; i++) {
        bool is_state = i == 2 || i == 3;
        HR_TRY(is_state ? copy_bytes(call, call->out[i]->data, call->in[i - 1]->data, bytes_of(call->out[i]))
                        : clear(call, call->out[i]));
    }
    for (size_t step = 0; step < s.time; step++) HR_TRY(step_forward(call, s, step));
    return HR_OK;
}

static hr_status step_backward(call_t call, sequences s, size_t step) {
    view gates = call->in[0], cells = call->in[1], h0 = call->in[3], y = call->in[4], dy = call->in[5];
    view dgates = call->out[0], dh = call->out[1], dc = call->out[2], starting_h = call->out[3];
    auto through_cell = [=] __device__(size_t i) {
        size_t sequence = i / s.hidden, unit = i % s.hidden;
        if (step >= s.length(sequence)) return;
        size_t row = s.row_at(sequence, step), at = row * s.hidden + unit, first = row * s.gates + unit;
        float input = gates[first], forget = gates[first + s.hidden], candidate = gates[first + 2 * s.hidden],
              output = gates[first + 3 * s.hidden];
        float kept = forget * cells[at], squashed = hr_tanh(input * candidate + kept);
        float doutput = (dh[i] + dy[at]) * output, dcell = dc[i] + doutput * (1 - squashed * squashed);
        const float slopes[] = {dcell * candidate * input * (1 - input), dcell * kept * (1 - forget),
                                dcell * input * (1 - candidate * candidate),
                                doutput * squashed * (1 - output)};
        for (int gate = 0; gate < HR_LSTM_GATES; gate++) {
            dgates.set(first + gate * s.hidden, slopes[gate]);
            s.rows.set(sequence * s.gates + gate * s.hidden + unit, slopes[gate]);
        }
        dc.set(i, dcell * forget);
        starting_h.set(at, step > 0 ? y[s.row_at(sequence, step - 1) * s.hidden + unit] : h0[i]);
    };
    HR_TRY(for_each(call, s.batch * s.hidden, through_cell));
    HR_TRY(multiply(call, {1, s.batch, s.hidden, s.gates, matrix_of(s.rows, s.gates),
                           matrix_of(call->in[2], s.hidden), matrix_of(s.states, s.hidden)}));
    return for_each(call, s.batch * s.hidden, [=] __device__(size_t i) {
        if (step < s.length(i / s.hidden)) dh.set(i, s.states[i]);
    });
}

static hr_status lstm_steps_grad(call_t call) {
    sequences s(call);
    s.lengths = call->in[8];
    HR_TRY(check_lengths(call, s));
    for (size_t i = 0; call->out[i]; i++) {
        bool is_state = i == 1 || i == 2;
        HR_TRY(is_state ? copy_bytes(call, call->out[i]->data, call->in[5 + i]->data, bytes_of(call->out[i]))
                        : clear(call, call->out[i]));
    }
    for (size_t step = s.time; step-- > 0;) HR_TRY(step_backward(call, s, step));
    return HR_OK;
}

const named_kernel lstm_kernels[] = {
    {"lstm_steps", lstm_steps, room_of<sequences>, FLOAT32_ONLY},
    {"lstm_steps_grad", lstm_steps_grad, room_of<sequences>, FLOAT32_ONLY},
    {},
};

} // namespace hr_cuda
