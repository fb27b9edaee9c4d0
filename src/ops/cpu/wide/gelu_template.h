/* gelu and its slope, which share their exponential. */

/* The approximation is that of hr_normal_cdf(). */
HR_ALWAYS_INLINE vec exact_gelu(vec x, vec *slope) {
    vec bell = decay(x * x * -0.5f);
    vec t = 1.0f / madd(magnitude(x), splat(0.3275911f * (float)M_SQRT1_2), splat(1));
    vec series = madd(t, splat(1.061405429f / 2), splat(-1.453152027f / 2));
    series = madd(t, madd(t, series, splat(1.421413741f / 2)), splat(-0.284496736f / 2));
    vec tail = madd(t, series, splat(0.254829592f / 2)) * t * bell;
    vec cdf = choose(x < 0.0f, tail, 1.0f - tail);
    *slope = madd(x * (float)(M_2_SQRTPI * M_SQRT1_2 / 2), bell, cdf);
    return x * cdf;
}

/* (1 + tanh(u)) / 2 is sigmoid(2u). */
HR_ALWAYS_INLINE vec tanh_gelu(vec x, vec *slope) {
    const float linear = (float)(2 * HR_GELU_SCALE), cubic = (float)(2 * HR_GELU_SCALE * HR_GELU_CUBIC);
    vec gate = sigmoid(x * madd(x * x, splat(cubic), splat(linear))), y = x * gate;
    *slope = madd(y * (1.0f - gate), madd(x * x, splat(3 * cubic), splat(linear)), gate);
    return y;
}

static void gelu(float *y, float *slope, const float *x, size_t count, bool approximate) {
    FOR_VECTORS(count, {
        vec given = load_some(x + at, lanes);
        vec rise;
        vec value = approximate ? tanh_gelu(given, &rise) : exact_gelu(given, &rise);
        if (y) store_some(y + at, value, lanes);
        if (slope) store_some(slope + at, rise, lanes);
    });
}
