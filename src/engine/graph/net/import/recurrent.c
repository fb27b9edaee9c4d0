/* ONNX's LSTM and GRU. */
#include "engine/graph/net/import/converter.h"
#include "ops/arrays/concat.h"
#include "ops/arrays/gather.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
#include "ops/matrix.h"
#include "ops/sequences/lstm.h"

enum { X, W, R, BIASES, LENGTHS, FIRST_H, FIRST_C, PEEPHOLES };

/* Every step's state, as [batch, time, hidden]; the last state; and of an LSTM, the last cell. */
enum { GRU_RESULTS = 2, LSTM_RESULTS = 3 };

typedef void (*direction_fn)(const hr_conversion *c, int64_t direction, bool reverse, hr_ref *out);

static hr_ref of_direction(hr_builder *b, hr_ref both, int64_t direction) {
    return hr_take(b, both, hr_scalar(b, HR_I64, (double)direction), 0);
}

/* ONNX orders them input, output, forget, candidate. */
static hr_ref with_our_gates(hr_builder *b, hr_ref theirs) {
    const hr_ref *gates = hr_split(b, theirs, 0, HR_LSTM_GATES);
    return gates ? hr_concat(b, (const hr_ref[]){gates[0], gates[2], gates[3], gates[1]}, HR_LSTM_GATES, 0)
                 : HR_NO_REF;
}

static hr_ref bias_of(const hr_conversion *c, int64_t direction, int64_t hidden) {
    hr_builder *b = c->builder;
    if (c->in[BIASES] == HR_NO_REF)
        return hr_full(b, &(hr_type){hr_dtype_of(c, c->in[X]), {1, {HR_LSTM_GATES * hidden}}}, 0);
    const hr_ref *halves = hr_split(b, of_direction(b, c->in[BIASES], direction), 0, 2);
    return with_our_gates(b, HR_OP(b, add, hr_result(halves, 0), hr_result(halves, 1)));
}

static hr_ref first_state(const hr_conversion *c, size_t input, int64_t direction) {
    if (c->in[input] != HR_NO_REF) return of_direction(c->builder, c->in[input], direction);
    int64_t batch = hr_shape_of(c, c->in[X]).dims[1], hidden = hr_shape_of(c, c->in[R]).dims[2];
    return hr_full(c->builder, &(hr_type){hr_dtype_of(c, c->in[X]), {2, {batch, hidden}}}, 0);
}

static void run_lstm(const hr_conversion *c, int64_t direction, bool reverse, hr_ref *out) {
    hr_builder *b = c->builder;
    int64_t hidden = hr_shape_of(c, c->in[R]).dims[2];
    hr_ref inputs[] = {
        hr_swap_axes(b, c->in[X], 0, 1),
        first_state(c, FIRST_H, direction),
        first_state(c, FIRST_C, direction),
        with_our_gates(b, of_direction(b, c->in[W], direction)),
        with_our_gates(b, of_direction(b, c->in[R], direction)),
        bias_of(c, direction, hidden),
        c->in[LENGTHS],
    };
    size_t count = HR_COUNTOF(inputs) - (c->in[LENGTHS] == HR_NO_REF);
    const hr_ref *made = b->apply(b, &hr_op_lstm, &(hr_lstm_params){.reverse = reverse}, inputs, count);
    for (size_t i = 0; i < LSTM_RESULTS; i++) out[i] = hr_result(made, i);
}

enum { UPDATE, RESET, CANDIDATE, GRU_GATES, MOST_GRU_STEPS = 4096 };

/* Of one direction, by gate. */
typedef struct {
    const hr_ref *weights, *biases; /* the second may be NULL */
} gate_weights;

static hr_ref gate_sum(hr_builder *b, gate_weights of, int gate, hr_ref x) {
    hr_ref product = hr_matmul(b, x, false, hr_result(of.weights, (size_t)gate), true);
    return of.biases ? HR_OP(b, add, product, of.biases[gate]) : product;
}

static hr_ref gru_step(const hr_conversion *c, gate_weights of_input, gate_weights of_state, hr_ref x,
                       hr_ref state) {
    hr_builder *b = c->builder;
    hr_ref open[CANDIDATE];
    for (int gate = UPDATE; gate < CANDIDATE; gate++)
        open[gate] = HR_OP(b, sigmoid,
                           HR_OP(b, add, gate_sum(b, of_input, gate, x), gate_sum(b, of_state, gate, state)));
    hr_ref recalled = hr_int_attribute(c, "linear_before_reset", 0)
                          ? HR_OP(b, mul, open[RESET], gate_sum(b, of_state, CANDIDATE, state))
                          : gate_sum(b, of_state, CANDIDATE, HR_OP(b, mul, open[RESET], state));
    hr_ref candidate = HR_OP(b, tanh, HR_OP(b, add, gate_sum(b, of_input, CANDIDATE, x), recalled));
    return HR_OP(b, add, candidate, HR_OP(b, mul, open[UPDATE], HR_OP(b, sub, state, candidate)));
}

/* Whether each sequence is still going at `time`, as [batch, 1]. */
static hr_ref is_going(const hr_conversion *c, int64_t time) {
    hr_builder *b = c->builder;
    if (c->in[LENGTHS] == HR_NO_REF) return HR_NO_REF;
    hr_ref lengths = hr_reshape(b, c->in[LENGTHS], &(hr_shape){2, {hr_shape_of(c, c->in[X]).dims[1], 1}});
    return HR_OP(b, greater, lengths, hr_scalar_like(b, lengths, (double)time));
}

/* We have no such operator, so the steps are written out. */
static void run_gru(const hr_conversion *c, int64_t direction, bool reverse, hr_ref *out) {
    hr_builder *b = c->builder;
    int64_t steps = hr_shape_of(c, c->in[X]).dims[0];
    hr_ref *states = hr_graph_array(c->graph, (size_t)steps, sizeof *states);
    const hr_ref *biases = c->in[BIASES] == HR_NO_REF ? NULL
                                                      : hr_split(b, of_direction(b, c->in[BIASES], direction),
                                                                 0, 2 * (int64_t)GRU_GATES);
    gate_weights of_input = {hr_split(b, of_direction(b, c->in[W], direction), 0, GRU_GATES), biases};
    gate_weights of_state = {hr_split(b, of_direction(b, c->in[R], direction), 0, GRU_GATES),
                             biases ? biases + GRU_GATES : NULL};
    hr_ref state = first_state(c, FIRST_H, direction);
    for (int64_t step = 0; !hr_has_failed(c) && step < steps; step++) {
        int64_t time = reverse ? steps - 1 - step : step;
        hr_ref x = hr_take(b, c->in[X], hr_scalar(b, HR_I64, (double)time), 0), going = is_going(c, time);
        hr_ref next = gru_step(c, of_input, of_state, x, state);
        states[time] = going == HR_NO_REF ? next : hr_keep_where(b, going, next);
        state = going == HR_NO_REF ? next : HR_OP(b, select, going, next, state);
    }
    if (hr_has_failed(c)) return;
    out[0] = hr_graph_apply(c->graph, "pack", states, (size_t)steps, HR_ARGS(hr_int("axis", 1)));
    out[1] = state;
}

static void run_directions(const hr_conversion *c, direction_fn run, size_t result_count) {
    if (hr_int_attribute(c, "layout", 0)) hr_unsupported(c, "\"layout\" is not supported");
    bool is_reversed = hr_text_attribute_is(c, "direction", "forward", "reverse");
    size_t directions = hr_text_attribute_is(c, "direction", "forward", "bidirectional") ? 2 : 1;
    if (!is_reversed && directions == 1 && !hr_text_attribute_is(c, "direction", "forward", "forward"))
        hr_malformed(c, "\"direction\" is unknown");
    hr_shape recurrent = hr_shape_of(c, c->in[R]);
    if (hr_shape_of(c, c->in[X]).rank != 3 || recurrent.rank != 3 || recurrent.dims[0] != (int64_t)directions)
        hr_malformed(c, "the input and the weights need three axes, and each direction its weights");
    hr_ref results[2][LSTM_RESULTS] = {0};
    for (size_t direction = 0; !hr_has_failed(c) && direction < directions; direction++)
        run(c, (int64_t)direction, is_reversed || direction == 1, results[direction]);
    if (hr_has_failed(c)) return;
    for (size_t i = 0; i < result_count; i++)
        c->out[i] = hr_graph_apply(c->graph, "pack", (const hr_ref[]){results[0][i], results[1][i]},
                                   directions, NULL);
    /* From [direction, batch, time, hidden]. */
    c->out[0] = HR_TRANSPOSE(c->builder, c->out[0], 2, 0, 1, 3);
}

static void lstm(const hr_conversion *c) {
    if (c->in[PEEPHOLES] != HR_NO_REF || hr_int_attribute(c, "input_forget", 0))
        hr_unsupported(c, "peepholes and \"input_forget\" are not supported");
    run_directions(c, run_lstm, LSTM_RESULTS);
}

static void gru(const hr_conversion *c) {
    if (hr_shape_of(c, c->in[X]).dims[0] > MOST_GRU_STEPS)
        hr_unsupported(c, "there are more than %d steps", MOST_GRU_STEPS);
    run_directions(c, run_gru, GRU_RESULTS);
}

const hr_converter hr_recurrent_converters[] = {
    {"LSTM", lstm, 3, 8, "direction hidden_size input_forget layout", .settings_from = LENGTHS},
    {"GRU", gru, 3, 6, "direction hidden_size layout linear_before_reset", .settings_from = LENGTHS},
    {0},
};
