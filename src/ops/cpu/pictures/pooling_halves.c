/* The usual max pooling, four windows at a time: 2 x 2 windows that tile the plane. */
#include "ops/cpu/pictures/planes.h"
#include "ops/cpu/vector.h"
#include "ops/pooling.h"

static bool halves(const hr_slide *slide) {
    return slide->size == 2 && slide->stride == 2 && slide->padding == 0 && slide->input % 2 == 0;
}

static bool is_halving(const hr_kernel_call *call) {
    hr_window window = hr_pool2d_window(call->params, hr_sides_of(&call->in[0]->shape));
    return halves(&window.y) && halves(&window.x) && window.x.output >= 4;
}

/* A contest between each lane of two vectors. */
typedef struct {
    hr_f32x4 winner;
    hr_mask4 second_won;
} contest;

static inline contest compare(hr_f32x4 first, hr_f32x4 second) {
    hr_mask4 is_nan = second != second; /* NOLINT(misc-redundant-expression) */
    hr_mask4 second_won = (second > first) | is_nan;
    return (contest){hr_select4(second_won, second, first), second_won};
}

static inline contest compare_neighbours(const float *eight) {
    hr_f32x4 low = hr_load4(eight), high = hr_load4(eight + 4);
    return compare(hr_even4(low, high), hr_odd4(low, high));
}

static inline void give_to_winners(float *eight, contest neighbours, hr_f32x4 gradient) {
    hr_f32x4 zero = {0};
    hr_f32x4 left = hr_select4(neighbours.second_won, zero, gradient);
    hr_f32x4 right = hr_select4(neighbours.second_won, gradient, zero);
    hr_store4(eight, hr_zip_low4(left, right));
    hr_store4(eight + 4, hr_zip_high4(left, right));
}

static void halve_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t rows = call->out[0]->shape.dims[2], columns = call->out[0]->shape.dims[3];
    const float *x = call->in[0]->data;
    float *y = call->out[0]->data;
    for (size_t row = piece.begin * rows; row < piece.end * rows; row++) {
        for (size_t next = 0; next < columns; next += 4) {
            size_t column = HR_MIN(next, columns - 4); /* the last four may overlap those before */
            size_t top = 4 * row * columns + 2 * column, bottom = top + 2 * columns;
            contest upper = compare_neighbours(x + top), lower = compare_neighbours(x + bottom);
            hr_store4(y + row * columns + column, compare(upper.winner, lower.winner).winner);
        }
    }
}

static void unhalve_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t rows = call->in[1]->shape.dims[2], columns = call->in[1]->shape.dims[3];
    const float *x = call->in[0]->data, *dy = call->in[1]->data;
    float *dx = call->out[0]->data;
    for (size_t row = piece.begin * rows; row < piece.end * rows; row++) {
        for (size_t next = 0; next < columns; next += 4) {
            size_t column = HR_MIN(next, columns - 4);
            size_t top = 4 * row * columns + 2 * column, bottom = top + 2 * columns;
            contest upper = compare_neighbours(x + top), lower = compare_neighbours(x + bottom);
            hr_mask4 lower_won = compare(upper.winner, lower.winner).second_won;
            hr_f32x4 gradient = hr_load4(dy + row * columns + column), zero = {0};
            give_to_winners(dx + top, upper, hr_select4(lower_won, zero, gradient));
            give_to_winners(dx + bottom, lower, hr_select4(lower_won, gradient, zero));
        }
    }
}

static hr_status halve(const hr_kernel_call *call) {
    return hr_for_each_plane(call, halve_planes);
}

static hr_status halve_grad(const hr_kernel_call *call) {
    return hr_for_each_plane(call, unhalve_planes);
}

const hr_kernel hr_vector_pooling_kernels[] = {
    {&hr_op_max_pool2d, is_halving, .run = halve},
    {&hr_op_max_pool2d_grad, is_halving, .run = halve_grad},
    {0},
};
