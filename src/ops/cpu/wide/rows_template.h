/* The softmax, normalisation and dropout of one row. */

static hr_softmax_terms softmax(float *out, const float *x, size_t count) {
    vec most = splat(-INFINITY), sums = splat(0);
    FOR_VECTORS(count, most = larger(most, choose(first_lanes(lanes), load_some(x + at, lanes), most)););
    float largest = largest_of(most);
    FOR_VECTORS(count, {
        vec power = choose(first_lanes(lanes), decay(load_some(x + at, lanes) - largest), splat(0));
        if (out) store_some(out + at, power, lanes);
        sums += power;
    });
    float total = sum_of(sums), share = 1 / total;
    if (out) FOR_VECTORS(count, store_some(out + at, load_some(out + at, lanes) * share, lanes););
    return (hr_softmax_terms){largest, total};
}

/* Short rows are chains of dependent steps. Taking all the rows through each stage lets them overlap. */
static void softmax_strip(float *x, const hr_score_rows *rows, const size_t *counts, float scale) {
    const size_t length = rows->length, stride = rows->stride;
    float largest[HR_STRIP_ROWS], shares[HR_STRIP_ROWS];
    for (size_t i = 0; i < rows->count; i++) {
        const float *row = x + i * stride;
        vec most = splat(-INFINITY);
        FOR_VECTORS(counts[i], most = larger(most, choose(first_lanes(lanes), load(row + at), most)););
        largest[i] = largest_of(most);
    }
    for (size_t i = 0; i < rows->count; i++) {
        float *row = x + i * stride;
        const size_t count = counts[i];
        vec sums = splat(0), peak = splat(largest[i]);
        FOR_VECTORS(count, {
            vec power = choose(first_lanes(lanes), decay((load(row + at) - peak) * scale), splat(0));
            store(row + at, power);
            sums += power;
        });
        shares[i] = count > 0 ? 1 / sum_of(sums) : 0;
    }
    for (size_t i = 0; i < rows->count; i++) {
        float *row = x + i * stride;
        const size_t count = counts[i];
        vec share = splat(shares[i]);
        for (size_t at = 0; at < length; at += LANES)
            store(row + at, at < count ? load(row + at) * share : splat(0));
    }
}

static void softmax_strip_backward(float *gradient, const float *y, const hr_score_rows *rows, float scale) {
    const size_t length = rows->length, stride = rows->stride;
    float means[HR_STRIP_ROWS];
    for (size_t i = 0; i < rows->count; i++) {
        vec sums = splat(0);
        for (size_t at = i * stride; at < i * stride + length; at += LANES)
            sums += load(gradient + at) * load(y + at);
        means[i] = sum_of(sums);
    }
    for (size_t i = 0; i < rows->count; i++) {
        vec mean = splat(means[i]);
        for (size_t at = i * stride; at < i * stride + length; at += LANES)
            store(gradient + at, (load(gradient + at) - mean) * load(y + at) * scale);
    }
}

typedef struct {
    float mean, scale;
} moments;

/* In two passes, since one would cancel where the mean is large. */
HR_ALWAYS_INLINE moments moments_of(const float *x, size_t count, float epsilon) {
    vec sums = splat(0), squares = splat(0);
    FOR_VECTORS(count, sums += load_some(x + at, lanes););
    float mean = sum_of(sums) / (float)count;
    FOR_VECTORS(count, {
        vec centred = choose(first_lanes(lanes), load_some(x + at, lanes) - mean, splat(0));
        squares += centred * centred;
    });
    return (moments){mean, 1 / sqrtf(sum_of(squares) / (float)count + epsilon)};
}

HR_ALWAYS_INLINE vec weighted(vec x, const float *weight, size_t at, size_t lanes) {
    return weight ? x * load_some(weight + at, lanes) : x;
}

static void normalize(float *out, const float *x, const hr_row_norm *norm) {
    const size_t count = norm->count;
    const float *weight = norm->weight, *bias = norm->bias;
    moments row = moments_of(x, count, norm->epsilon);
    FOR_VECTORS(count, {
        vec y = weighted((load_some(x + at, lanes) - row.mean) * row.scale, weight, at, lanes);
        store_some(out + at, bias ? y + load_some(bias + at, lanes) : y, lanes);
    });
}

static void normalize_backward(float *dx, float *sums, const float *dy, const float *x,
                               const hr_row_norm *norm) {
    const size_t count = norm->count;
    const float *weight = norm->weight;
    moments row = moments_of(x, count, norm->epsilon);
    vec slopes = splat(0), products = splat(0);
    FOR_VECTORS(count, {
        vec normal = (load_some(x + at, lanes) - row.mean) * row.scale;
        vec given = load_some(dy + at, lanes);
        store_some(sums + at, madd(given, normal, load_some(sums + at, lanes)), lanes);
        store_some(sums + count + at, given + load_some(sums + count + at, lanes), lanes);
        vec slope = weighted(given, weight, at, lanes);
        slopes += slope;
        products += slope * normal;
    });
    float mean_slope = sum_of(slopes) / (float)count, along_normal = sum_of(products) / (float)count;
    FOR_VECTORS(count, {
        vec normal = (load_some(x + at, lanes) - row.mean) * row.scale;
        vec slope = weighted(load_some(dy + at, lanes), weight, at, lanes);
        store_some(dx + at, (slope - mean_slope - normal * along_normal) * row.scale, lanes);
    });
}

static void drop(float *out, const float *x, size_t count, const hr_dropout_draws *draws, uint32_t first) {
    const hr_dropout_draws own = *draws;
    for (size_t i = 0; i < count; i++) {
        float kept = x[i] * own.scale;
        out[i] = hr_dropout_hash(first + (uint32_t)i, own.keys[0], own.keys[1]) >= own.threshold ? kept : 0;
    }
}
