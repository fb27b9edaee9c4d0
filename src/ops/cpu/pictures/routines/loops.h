/* The loops and the prefetching that the routines for pictures share. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_LOOPS_H
#define HR_OPS_CPU_PICTURES_ROUTINES_LOOPS_H

#include "ops/cpu/pictures/routines.h"
#include "ops/cpu/simd.h"

enum { LINE_FLOATS = 16 };

/* The processor's own prefetching stops at each page, and is confused by several pixels at a time. */
HR_ALWAYS_INLINE void fetch_later(const void *now) {
    enum { DISTANCE = 4096 };
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end, where no pointer may */
    __builtin_prefetch((const void *)((uintptr_t)now + DISTANCE), 0, 2);
}

HR_ALWAYS_INLINE void fetch_ahead(hr_lookahead *ahead) {
    for (size_t i = 0; ahead && i < HR_COUNTOF(ahead->stretches); i++) {
        const float *next = ahead->stretches[i].next;
        size_t count = HR_MIN(ahead->floats_a_step, (size_t)(ahead->stretches[i].end - next));
        for (size_t done = 0; done < count; done += LINE_FLOATS) __builtin_prefetch(next + done, 0, 2);
        ahead->stretches[i].next = next + count;
    }
}

/* Calls an inlined `step(..., at, left)` for each vector of `count` floats. In the loop `left` is a constant,
 * so only the last call pays for a part. */
#define EACH_VECTOR(count, step, ...)                                                                        \
    do {                                                                                                     \
        size_t at_ = 0, count_ = (count);                                                                    \
        for (; at_ + LANES <= count_; at_ += LANES) step(__VA_ARGS__, at_, LANES);                           \
        if (at_ < count_) step(__VA_ARGS__, at_, (count_ - at_) % LANES);                                    \
    } while (0)

#define DEFINE_ROWS(product, count)                                                                          \
    __attribute__((noinline)) static void multiply_##count(const product *p, size_t first, size_t end) {     \
        multiply_rows(p, first, end, count);                                                                 \
    }

/* Defines multiply() from an inlined multiply_rows(), which takes up to HR_PRODUCT_ROWS at a time. They go in
 * even shares, because few rows would wait for their own sums. */
#define HR_DEFINE_MULTIPLY(product)                                                                          \
    DEFINE_ROWS(product, 1)                                                                                  \
    DEFINE_ROWS(product, 2)                                                                                  \
    DEFINE_ROWS(product, 3)                                                                                  \
    DEFINE_ROWS(product, 4)                                                                                  \
    DEFINE_ROWS(product, 5)                                                                                  \
    DEFINE_ROWS(product, 6)                                                                                  \
    static inline void multiply(const product *p) {                                                          \
        static void (*const by_rows[])(const product *, size_t, size_t) = {                                  \
            NULL, multiply_1, multiply_2, multiply_3, multiply_4, multiply_5, multiply_6};                   \
        if (p->rows == 0) return;                                                                            \
        size_t shares = HR_CEIL_DIV(p->rows, HR_PRODUCT_ROWS);                                               \
        size_t rows = shares >= HR_PRODUCT_ROWS ? HR_PRODUCT_ROWS : HR_CEIL_DIV(p->rows, shares);            \
        size_t middle = p->rows - (shares * rows - p->rows) * (rows - 1);                                    \
        by_rows[rows](p, 0, middle);                                                                         \
        if (middle < p->rows) by_rows[rows - 1](p, middle, p->rows);                                         \
    }

#endif
