#include "ops/arrays/concat.h"
#include "ops/sequences/lstm.h"
#include "train/layers/layers.h"

#include <math.h>
#include <stdio.h>

enum { OUTPUT_SEQUENCE, OUTPUT_LAST };

typedef struct {
    int64_t units, layers;
    bool bidirectional;
    double dropout;
    const char *lengths;
    int output;
} lstm_params;

/* One layer in one direction. */
typedef struct {
    int64_t depth;
    bool is_reversed;
} pass;

static hr_ref weight_of(const hr_layer_use *use, pass at, const char *role, hr_shape shape) {
    const lstm_params *p = use->params;
    char name[48];
    snprintf(name, sizeof name, "%s_l%" PRId64 "%s", role, at.depth, at.is_reversed ? "_reverse" : "");
    return hr_layer_weight(use, name, shape, (hr_fill){HR_FILL_UNIFORM, .scale = 1 / sqrt((double)p->units)});
}

static const hr_ref *add_pass(const hr_layer_use *use, pass at, hr_ref x) {
    const lstm_params *p = use->params;
    hr_builder *b = use->builder;
    hr_shape input = hr_type_of(b, x).shape;
    int64_t gates = HR_LSTM_GATES * p->units;
    hr_ref from_input = weight_of(use, at, "weight_ih", (hr_shape){2, {gates, input.dims[2]}});
    hr_ref from_state = weight_of(use, at, "weight_hh", (hr_shape){2, {gates, p->units}});
    hr_ref input_bias = weight_of(use, at, "bias_ih", (hr_shape){1, {gates}});
    hr_ref state_bias = weight_of(use, at, "bias_hh", (hr_shape){1, {gates}});
    hr_ref zeros = hr_full(b, &(hr_type){use->type.dtype, {2, {input.dims[0], p->units}}}, 0);
    hr_ref lengths = p->lengths ? hr_trace_column(use->trace, p->lengths) : HR_NO_REF;
    hr_ref inputs[] = {x,      zeros, zeros, from_input, from_state, HR_OP(b, add, input_bias, state_bias),
                       lengths};
    return b->apply(b, &hr_op_lstm, &(hr_lstm_params){.reverse = at.is_reversed}, inputs,
                    HR_COUNTOF(inputs) - !p->lengths);
}

static hr_ref build_lstm(const hr_layer_use *use) {
    const lstm_params *p = use->params;
    if (!hr_layer_takes(use, 3, 3, HR_SEQUENCES)) return HR_NO_REF;
    hr_ref x = use->x;
    for (int64_t depth = 0; depth < p->layers; depth++) {
        if (depth > 0) x = hr_layer_drop(use->trace, x, p->dropout);
        size_t wanted = depth == p->layers - 1 && p->output == OUTPUT_LAST ? 1 : 0;
        hr_ref both[2] = {hr_result(add_pass(use, (pass){depth, false}, x), wanted)};
        if (p->bidirectional) both[1] = hr_result(add_pass(use, (pass){depth, true}, x), wanted);
        x = p->bidirectional ? hr_concat(use->builder, both, 2, -1) : both[0];
    }
    return x;
}

static const char *const outputs[] = {[OUTPUT_SEQUENCE] = "sequence", [OUTPUT_LAST] = "last", NULL};

static const hr_param params[] = {
    {HR_WIDTH_PARAM(lstm_params, units), .doc = "The length of the state."},
    {HR_PARAM(lstm_params, layers, INT), .fallback = "1", .min = 1, .max = 100,
     .doc = "How many are stacked."},
    {HR_PARAM(lstm_params, bidirectional, BOOL), .fallback = "false",
     .doc = "Also runs backwards, which doubles the output's features."},
    {HR_RATE_PARAM(lstm_params, dropout), .fallback = "0", .doc = "The rate of dropout between layers."},
    HR_LENGTHS_PARAM(lstm_params),
    {HR_PARAM(lstm_params, output, CHOICE), .fallback = "\"sequence\"", .choices = outputs,
     .doc = "Each step's state, or as [batch, features] the one in which each direction ends."},
};

const hr_layer hr_layer_lstm = {
    {"lstm", "Long short-term memory over [batch, time, features], from a state of zeros.",
     HR_PARAMS(lstm_params, params)},
    .build = build_lstm,
};
