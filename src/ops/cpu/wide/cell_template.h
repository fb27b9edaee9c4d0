/* An LSTM's cell. The gates are the input, forget, candidate and output ones, `hidden` floats each. */

/* Its error is absolute, of about 1e-7, which is that of the sums that it feeds. */
HR_ALWAYS_INLINE vec hyperbolic_tangent(vec x) {
    vec power = decay(magnitude(x) * -2.0f);
    return (vec)((int_vec)((1.0f - power) / (1.0f + power)) | ((int_vec)x & INT32_MIN));
}

static void lstm_cell(float *gates, float *c, float *h, size_t hidden) {
    float *candidates = gates + 2 * hidden, *outputs = gates + 3 * hidden;
    FOR_VECTORS(2 * hidden, store_some(gates + at, sigmoid(load_some(gates + at, lanes)), lanes););
    FOR_VECTORS(hidden, store_some(outputs + at, sigmoid(load_some(outputs + at, lanes)), lanes););
    FOR_VECTORS(hidden, {
        vec candidate = hyperbolic_tangent(load_some(candidates + at, lanes));
        vec kept = load_some(gates + hidden + at, lanes) * load_some(c + at, lanes);
        store_some(candidates + at, candidate, lanes);
        store_some(c + at, madd(load_some(gates + at, lanes), candidate, kept), lanes);
    });
    FOR_VECTORS(hidden, {
        vec squashed = hyperbolic_tangent(load_some(c + at, lanes));
        store_some(h + at, load_some(outputs + at, lanes) * squashed, lanes);
    });
}

static void lstm_cell_backward(float *dgates, float *dc, const float *dh, const float *gates,
                               const float *starting_c, size_t hidden) {
    FOR_VECTORS(hidden, {
        vec input = load_some(gates + at, lanes);
        vec forget = load_some(gates + hidden + at, lanes);
        vec candidate = load_some(gates + 2 * hidden + at, lanes);
        vec output = load_some(gates + 3 * hidden + at, lanes);
        vec kept = forget * load_some(starting_c + at, lanes);
        vec squashed = hyperbolic_tangent(madd(input, candidate, kept));
        vec doutput = load_some(dh + at, lanes) * output;
        vec dcell = load_some(dc + at, lanes) + doutput * (1.0f - squashed * squashed);
        store_some(dgates + at, dcell * candidate * input * (1.0f - input), lanes);
        store_some(dgates + hidden + at, dcell * kept * (1.0f - forget), lanes);
        store_some(dgates + 2 * hidden + at, dcell * input * (1.0f - candidate * candidate), lanes);
        store_some(dgates + 3 * hidden + at, doutput * squashed * (1.0f - output), lanes);
        store_some(dc + at, dcell * forget, lanes);
    });
}
