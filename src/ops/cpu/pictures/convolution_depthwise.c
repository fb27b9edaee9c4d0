/* Convolutions with channels last and one filter for each channel. */
#include "ops/cpu/pictures/convolver.h"
#include "ops/cpu/vector.h"

enum { MOST_PARTS = 32 };

typedef struct {
    hr_tap_list *down;
    hr_depthwise_row row; /* what is the same for each */
} tap_tables;

typedef struct {
    hr_convolver c;
    const tap_tables *tables;
    size_t source_floats; /* of one picture */
    size_t rows, columns; /* of one picture of y, or for the input's gradient of dx */
    size_t rows_a_piece;
    float *weights;    /* [tap][channel]; for the weight's gradient, that for each piece */
    size_t source_row; /* in floats */
    hr_thread_floats rings;
} work;

/* With a norm, a thread keeps the last few rows of x that it has applied it to. */
typedef struct {
    float *rows;
    const float *originals[HR_MOST_NORMALIZED_ROWS];
    hr_tap taps[HR_MOST_NORMALIZED_ROWS];
} ring;

static bool is_depthwise(const hr_kernel_call *call) {
    hr_convolver c = hr_convolver_of(call);
    return c.channels == 1 && c.filters == 1;
}

static work lay_out(const hr_kernel_call *call) {
    work w = {.c = hr_convolver_of(call), .tables = *call->state};
    bool gives_input = call->op == &hr_op_conv2d_input_grad_last;
    w.source_floats = hr_shape_span(&call->in[0]->shape, 1, 4);
    w.rows = gives_input ? w.c.window.y.input : w.c.window.y.output;
    w.columns = gives_input ? w.c.window.x.input : w.c.window.x.output;
    w.rows_a_piece = HR_CEIL_DIV(4 * HR_ELEMENTS_A_PIECE, w.columns * w.c.groups);
    w.source_row = hr_shape_span(&call->in[0]->shape, 2, 4);
    if (w.c.has_norm) {
        size_t reach = hr_slide_reach(&w.c.window.y);
        w.rows_a_piece = HR_MAX(w.rows_a_piece, 8 * reach); /* each piece starts with an empty ring */
        w.rings = hr_take_thread_floats(&w.c, reach * w.source_row);
    }
    size_t copies = 1, all_rows = w.c.batch * w.rows;
    if (call->op == &hr_op_conv2d_weight_grad_last) {
        w.rows_a_piece = HR_MAX(w.rows_a_piece, HR_CEIL_DIV(all_rows, MOST_PARTS));
        copies = HR_CEIL_DIV(all_rows, w.rows_a_piece);
    }
    w.weights = hr_take_floats(&w.c, copies * w.c.taps * w.c.groups);
    return w;
}

/* `step` holds the distances between neighbours along this axis. NULL when memory is short. */
static hr_tap_list *list_taps(const hr_kernel_call *call, const hr_slide *slide, hr_tap step) {
    bool gives_input = call->op == &hr_op_conv2d_input_grad_last;
    int64_t count = gives_input ? slide->input : slide->output;
    hr_tap_list *lists = hr_arena_array(call->arena, count, sizeof *lists);
    hr_tap *next = hr_arena_array(call->arena, count * slide->size, sizeof *next);
    if (!lists || !next) return NULL;
    for (int64_t place = 0; place < count; place++) {
        lists[place].first = next;
        for (int64_t tap = 0; tap < slide->size; tap++) {
            int64_t source = hr_slide_position(slide, place, tap), end = slide->input;
            if (gives_input) {
                int64_t travel = place - hr_slide_position(slide, 0, tap);
                source = travel % slide->stride == 0 ? travel / slide->stride : -1;
                end = slide->output;
            }
            if (source >= 0 && source < end) *next++ = (hr_tap){source * step.source, tap * step.weight};
        }
        lists[place].end = next;
    }
    return lists;
}

static bool have_same_taps(hr_tap_list a, hr_tap_list b) {
    return a.end - a.first == b.end - b.first && (a.first == a.end || a.first->weight == b.first->weight);
}

/* In the input's gradient the taps repeat after a stride. The count is 0 when memory is short. */
static hr_depthwise_row group_columns(const work *w, const hr_tap_list *across) {
    const hr_convolver *c = &w->c;
    size_t stride = c->window.x.stride, period = c->call->op == &hr_op_conv2d_input_grad_last ? stride : 1;
    hr_column_group *groups = hr_arena_array(c->call->arena, w->columns, sizeof *groups);
    bool *is_taken = hr_arena_array(c->call->arena, w->columns, sizeof *is_taken);
    hr_depthwise_row row = {.groups = groups,
                            .channels = c->groups,
                            .source_step = stride / period * c->groups,
                            .result_step = period * c->groups};
    for (size_t column = 0; groups && is_taken && column < w->columns; column++) {
        if (is_taken[column]) continue;
        bool repeats = column + (HR_COLUMNS_AT_ONCE - 1) * period < w->columns;
        for (size_t k = 1; repeats && k < HR_COLUMNS_AT_ONCE; k++)
            repeats = have_same_taps(across[column], across[column + k * period]);
        size_t count = repeats ? HR_COLUMNS_AT_ONCE : 1;
        for (size_t k = 0; k < count; k++) is_taken[column + k * period] = true;
        groups[row.group_count++] = (hr_column_group){across[column], column, count};
    }
    return row;
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    tap_tables *tables = *call->state = hr_arena_alloc(call->arena, sizeof *tables);
    if (!tables) return hr_fail_memory(call->err);
    work w = lay_out(call);
    size_t channels = w.c.groups;
    hr_tap row_step = {w.source_row, w.c.window.x.size * channels};
    tables->down = list_taps(call, &w.c.window.y, row_step);
    const hr_tap_list *across = list_taps(call, &w.c.window.x, (hr_tap){channels, channels});
    if (!tables->down || !across) return hr_fail_memory(call->err);
    tables->row = group_columns(&w, across);
    *scratch_size = w.c.scratch_size;
    return tables->row.group_count > 0 ? HR_OK : hr_fail_memory(call->err);
}

static void read_through_ring(const work *w, ring *r, hr_depthwise_row *row) {
    size_t count = (size_t)(row->down.end - row->down.first), reach = hr_slide_reach(&w->c.window.y);
    for (size_t i = 0; i < count; i++) {
        hr_tap tap = row->down.first[i];
        size_t slot = tap.source / w->source_row % reach;
        r->taps[i] = (hr_tap){slot * w->source_row, tap.weight};
        if (r->originals[slot] == row->source + tap.source) continue;
        r->originals[slot] = row->source + tap.source;
        hr_pixels pixels = {0, w->c.window.x.input, row->channels};
        w->c.routines->finish(&w->c.norm, r->originals[slot], r->rows + r->taps[i].source, pixels);
    }
    row->source = r->rows;
    row->down = (hr_tap_list){r->taps, r->taps + count};
}

static ring ring_of(const work *w, hr_piece piece) {
    return (ring){.rows = w->c.has_norm ? hr_floats_of(w->rings, piece) : NULL};
}

static hr_depthwise_row row_of(const work *w, size_t index, ring *r, hr_lookahead *ahead) {
    const hr_kernel_call *call = w->c.call;
    const hr_tensor *other = call->op == &hr_op_conv2d_weight_grad_last ? call->in[1] : call->out[0];
    size_t rows = w->c.batch * w->rows;
    hr_depthwise_row row = w->tables->row;
    *ahead = hr_lookahead_of(hr_stretch_of(call->in[0], index + 1, index + 2, rows, w->c.window.y.size / 2),
                             hr_stretch_of(other, index + 1, index + 2, rows, 0),
                             row.group_count * HR_CEIL_DIV(row.channels, w->c.panel));
    row.ahead = ahead;
    row.source = w->c.first + index / w->rows * w->source_floats;
    row.down = w->tables->down[index % w->rows];
    if (w->c.has_norm) read_through_ring(w, r, &row);
    return row;
}

static void convolve_rows(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_convolver *c = &w->c;
    ring r = ring_of(w, piece);
    for (size_t i = piece.begin; i < piece.end; i++) {
        hr_lookahead ahead;
        hr_depthwise_row row = row_of(w, i, &r, &ahead);
        c->routines->depthwise(&row, w->weights, c->result + i * w->columns * c->groups);
        hr_pixels pixels = {i * w->columns, (i + 1) * w->columns, c->groups};
        if (hr_finish_is_needed(&c->finish)) c->routines->finish(&c->finish, c->result, c->result, pixels);
    }
}

static hr_status convolve(const hr_kernel_call *call) {
    work w = lay_out(call);
    hr_transpose(w.weights, w.c.groups, w.c.second, w.c.taps, w.c.groups, w.c.taps);
    hr_convolver_for(&w.c, w.c.batch * w.rows, w.rows_a_piece, convolve_rows);
    return HR_OK;
}

static void weight_grad_rows(const void *context, hr_piece piece) {
    const work *w = context;
    size_t size = w->c.taps * w->c.groups;
    float *sums = w->weights + piece.begin / w->rows_a_piece * size;
    memset(sums, 0, size * sizeof *sums);
    ring r = ring_of(w, piece);
    for (size_t i = piece.begin; i < piece.end; i++) {
        hr_lookahead ahead;
        hr_depthwise_row row = row_of(w, i, &r, &ahead);
        w->c.routines->depthwise_weight_grad(&row, w->c.second + i * w->columns * w->c.groups, sums);
    }
}

static hr_status weight_grad(const hr_kernel_call *call) {
    work w = lay_out(call);
    size_t size = w.c.taps * w.c.groups, rows = w.c.batch * w.rows;
    hr_convolver_for(&w.c, rows, w.rows_a_piece, weight_grad_rows);
    for (size_t part = 1; part < HR_CEIL_DIV(rows, w.rows_a_piece); part++)
        for (size_t i = 0; i < size; i++) w.weights[i] += w.weights[part * size + i];
    hr_transpose(w.c.result, w.c.taps, w.weights, w.c.groups, w.c.taps, w.c.groups);
    return HR_OK;
}

const hr_kernel hr_depthwise_kernels[] = {
    {&hr_op_conv2d_last, is_depthwise, prepare, .run = convolve},
    {&hr_op_conv2d_input_grad_last, is_depthwise, prepare, .run = convolve},
    {&hr_op_conv2d_weight_grad_last, is_depthwise, prepare, .run = weight_grad},
    {0},
};
