/* Loops over whole pixels: the end of a convolution, and batch norm. They go through memory in order. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_PIXELS_H
#define HR_OPS_CPU_PICTURES_ROUTINES_PIXELS_H

#include "ops/cpu/pictures/routines/loops.h"

/* `pixel` is an offset in floats. */
HR_ALWAYS_INLINE vec finished(const hr_finish *f, vec values, size_t pixel, size_t channel, size_t left) {
    if (f->scale)
        values = madd(values, load_some(f->scale + channel, left), load_some(f->shift + channel, left));
    else if (f->shift)
        values += load_some(f->shift + channel, left);
    if (f->addend) values += load_some(f->addend + pixel + channel, left);
    return limit(values, splat(f->low), splat(f->high));
}

HR_ALWAYS_INLINE void finish_vector(const hr_finish *f, const float *in, float *out, size_t pixel, size_t c,
                                    size_t left) {
    fetch_later(in + pixel + c);
    fetch_later(out + pixel + c);
    if (f->addend) fetch_later(f->addend + pixel + c);
    store_some(out + pixel + c, finished(f, load_some(in + pixel + c, left), pixel, c, left), left);
}

static inline void finish_pixels(const hr_finish *finish, const float *in, float *out, hr_pixels pixels) {
    const hr_finish copy = *finish; /* which no store can change */
    for (size_t i = pixels.first; i < pixels.end; i++)
        EACH_VECTOR(pixels.channels, finish_vector, &copy, in, out, i * pixels.channels);
}

/* A norm, for one vector of channels. */
typedef struct {
    bool is_on;
    vec scale, shift, low, high;
} vector_norm;

HR_ALWAYS_INLINE vector_norm norm_at(const hr_finish *norm, size_t c, size_t left) {
    if (!norm) return (vector_norm){0};
    return (vector_norm){true, load_some(norm->scale + c, left), load_some(norm->shift + c, left),
                         splat(norm->low), splat(norm->high)};
}

HR_ALWAYS_INLINE vec load_normalized(const float *from, vector_norm norm, size_t left) {
    vec values = load_some(from, left);
    return norm.is_on ? limit(madd(values, norm.scale, norm.shift), norm.low, norm.high) : values;
}

HR_ALWAYS_INLINE void copy_vector(const hr_finish *norm, const float *in, float *out, size_t first_channel,
                                  size_t c, size_t left) {
    store_some(out + c, load_normalized(in + c, norm_at(norm, first_channel + c, left), left), left);
}

static inline void copy_normalized(const hr_finish *norm, const float *in, float *out, size_t first_channel,
                                   size_t count) {
    const hr_finish copy = *norm;
    EACH_VECTOR(count, copy_vector, &copy, in, out, first_channel);
}

HR_ALWAYS_INLINE void add_to(float *sums, vec terms, size_t left) {
    store_some(sums, load_some(sums, left) + terms, left);
}

/* Several pixels at a time, so that a sum need not wait for its own last store. */
enum { PIXELS_AT_ONCE = 4 };

HR_ALWAYS_INLINE void add_moments(const float *x, const float *centre, float *sums, size_t channels,
                                  size_t count, size_t c, size_t left) {
    vec middle = load_some(centre + c, left), plain = {0}, squares = {0};
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        fetch_later(x + i * channels + c);
        vec offset = load_some(x + i * channels + c, left) - middle;
        plain += offset;
        squares = madd(offset, offset, squares);
    }
    add_to(sums + c, plain, left);
    add_to(sums + channels + c, squares, left);
}

static inline void sum_moments(const float *x, const float *centre, float *sums, hr_pixels pixels) {
    size_t i = pixels.first, channels = pixels.channels;
    for (; i + PIXELS_AT_ONCE <= pixels.end; i += PIXELS_AT_ONCE)
        EACH_VECTOR(channels, add_moments, x + i * channels, centre, sums, channels, PIXELS_AT_ONCE);
    for (; i < pixels.end; i++)
        EACH_VECTOR(channels, add_moments, x + i * channels, centre, sums, channels, 1);
}

/* The forward pass rounds in the same way, so the two agree on which values were limited. */
HR_ALWAYS_INLINE vec passed_gradient(const hr_finish *f, vec x, vec dy, size_t c, size_t left) {
    if (!f->shift) return dy;
    vec y = madd(x, load_some(f->scale + c, left), load_some(f->shift + c, left));
    return zero_where((y <= splat(f->low)) | (y >= splat(f->high)), dy);
}

HR_ALWAYS_INLINE void add_gradients(const hr_norm_backward *n, size_t pixel, float *sums, size_t channels,
                                    size_t count, size_t c, size_t left) {
    vec mean = load_some(n->mean + c, left), plain = {0}, products = {0};
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        size_t at = (pixel + i) * channels + c;
        fetch_later(n->x + at);
        fetch_later(n->dy + at);
        vec x = load_some(n->x + at, left);
        vec gradient = passed_gradient(&n->forward, x, load_some(n->dy + at, left), c, left);
        plain += gradient;
        products = madd(gradient, x - mean, products);
    }
    add_to(sums + c, plain, left);
    add_to(sums + channels + c, products, left);
}

static inline void sum_gradients(const hr_norm_backward *norm, float *sums, hr_pixels pixels) {
    const hr_norm_backward copy = *norm;
    size_t i = pixels.first, channels = pixels.channels;
    for (; i + PIXELS_AT_ONCE <= pixels.end; i += PIXELS_AT_ONCE)
        EACH_VECTOR(channels, add_gradients, &copy, i, sums, channels, PIXELS_AT_ONCE);
    for (; i < pixels.end; i++) EACH_VECTOR(channels, add_gradients, &copy, i, sums, channels, 1);
}

HR_ALWAYS_INLINE void input_grad_vector(const hr_norm_backward *n, float *dx, size_t pixel, size_t c,
                                        size_t left) {
    fetch_later(n->x + pixel + c);
    fetch_later(n->dy + pixel + c);
    vec x = load_some(n->x + pixel + c, left);
    vec gradient = passed_gradient(&n->forward, x, load_some(n->dy + pixel + c, left), c, left);
    vec shared =
        madd(x - load_some(n->mean + c, left), load_some(n->slope + c, left), load_some(n->offset + c, left));
    store_some(dx + pixel + c, madd(gradient, load_some(n->forward.scale + c, left), shared), left);
}

static inline void norm_input_grad(const hr_norm_backward *norm, float *dx, hr_pixels pixels) {
    const hr_norm_backward copy = *norm;
    for (size_t i = pixels.first; i < pixels.end; i++)
        EACH_VECTOR(pixels.channels, input_grad_vector, &copy, dx, i * pixels.channels);
}

#endif
