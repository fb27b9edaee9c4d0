#include "ops/cpu/pictures/columns.h"

#include "ops/cpu/vector.h"

/* Runs are often too short for memcpy() to pay. */
static inline void copy_floats(float *to, const float *from, size_t count) {
    if (count > 32) {
        memcpy(to, from, count * sizeof *to);
    } else if (count >= 4) {
        for (size_t i = 0; i + 4 < count; i += 4) hr_store4(to + i, hr_load4(from + i));
        hr_store4(to + count - 4, hr_load4(from + count - 4));
    } else {
        for (size_t i = 0; i < count; i++) to[i] = from[i];
    }
}

/* A run is what lies together both in a window and in the picture: a row of taps, or failing that one tap. */
typedef struct {
    int64_t down, across, taps; /* its first tap, and how many it has */
    int64_t from, to;           /* the floats of it that the block holds */
    float *cells;               /* where float `from` lies in the block's first row */
} run;

HR_ALWAYS_INLINE void move_run(const hr_convolver *c, float *pictures, const hr_columns *block, run r,
                               bool gathers) {
    const hr_slide y = c->window.y, x = c->window.x;
    const int64_t channels = (int64_t)c->channels, pixel_step = channels * (int64_t)c->groups;
    int64_t column = (int64_t)block->first_pixel % x.output, line = (int64_t)block->first_pixel / x.output;
    float *cells = r.cells;
    for (int64_t left = (int64_t)block->pixels; left > 0; line++, column = 0) {
        int64_t row = hr_slide_position(&y, line % y.output, r.down), end = HR_MIN(x.output, column + left);
        int64_t start =
            (line / y.output * y.input + row) * x.input * pixel_step + (int64_t)block->group * channels;
        bool is_inside = row >= 0 && row < y.input;
        for (left -= end - column; column < end; column++, cells += block->stride) {
            int64_t place = hr_slide_position(&x, column, r.across), from = r.from, to = r.to;
            if (!is_inside || place < 0 || place + r.taps > x.input) {
                from = HR_MAX(from, -place * channels);
                to = HR_MIN(to, (x.input - place) * channels);
                if (gathers) memset(cells, 0, (size_t)(r.to - r.from) * sizeof *cells);
                if (!is_inside || from >= to) continue;
            }
            float *restrict pixel = pictures + (start + place * pixel_step + from);
            float *restrict cell = cells + (from - r.from);
            if (gathers && c->has_norm)
                c->routines->copy_normalized(&c->norm, pixel, cell, block->group * c->channels + from,
                                             to - from);
            else if (gathers)
                copy_floats(cell, pixel, (size_t)(to - from));
            else
                for (int64_t i = 0; i < to - from; i++) pixel[i] += cell[i];
        }
    }
}

HR_ALWAYS_INLINE void move_columns(const hr_convolver *c, float *pictures, const hr_columns *block,
                                   bool gathers) {
    int64_t width = c->window.x.size,
            taps = c->groups == 1 && c->window.x.dilation == 1 && !c->has_norm ? width : 1;
    int64_t length = taps * (int64_t)c->channels;
    int64_t first = (int64_t)block->first_column, end = first + (int64_t)block->columns;
    for (int64_t index = first / length; index * length < end; index++) {
        run r = {index * taps / width, index * taps % width, taps, .from = HR_MAX(first - index * length, 0),
                 .to = HR_MIN(end - index * length, length)};
        r.cells = block->data + (index * length + r.from - first);
        move_run(c, pictures, block, r, gathers);
    }
}

void hr_gather_columns(const hr_convolver *c, const float *x, const hr_columns *block) {
    move_columns(c, (float *)x, block, true);
}

void hr_scatter_columns(const hr_convolver *c, float *dx, const hr_columns *block) {
    move_columns(c, dx, block, false);
}

void hr_pack_panels(float *to, size_t panel, const float *from, size_t stride, size_t rows, size_t width) {
    enum { ROWS_AHEAD = 2 };
    size_t whole = width / panel, rest = width % panel;
    for (size_t row = 0; row < rows; row++, from += stride, to += panel) {
        for (size_t i = 0; row + ROWS_AHEAD < rows && i < width; i += 16)
            __builtin_prefetch(from + ROWS_AHEAD * stride + i);
        for (size_t p = 0; p < whole; p++)
            for (size_t i = 0; i < panel; i += 8)
                memcpy(to + p * rows * panel + i, from + p * panel + i, 8 * sizeof *to);
        if (rest == 0) continue;
        memset(to + whole * rows * panel, 0, panel * sizeof *to);
        copy_floats(to + whole * rows * panel, from + whole * panel, rest);
    }
}
