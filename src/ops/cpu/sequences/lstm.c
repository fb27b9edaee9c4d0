/* An LSTM's recurrence. Sequences are independent, so each thread takes some of them through all their steps
 * and never waits for another. */
#include "ops/sequences/lstm.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/wide/wide.h"

enum { MOST_AT_ONCE = 8 * HR_STRIP_ROWS };

typedef struct {
    const hr_kernel_call *call;
    const hr_wide_kernels *wide;
    const hr_tensor *lengths; /* may be NULL */
    size_t batch, time, hidden, gates;
    bool reverse;
    hr_panels weight;
    float *rows, *states; /* scratch: [batch, gates] and [batch, hidden] */
} job;

static job job_of(const hr_kernel_call *call) {
    const int64_t *dims = call->in[0]->shape.dims;
    return (job){
        call,
        hr_wide_of(call),
        call->in[call->op == &hr_op_lstm_steps ? 4 : 8],
        .batch = dims[0],
        .time = dims[1],
        .hidden = dims[2] / HR_LSTM_GATES,
        .gates = dims[2],
        .reverse = ((const hr_lstm_params *)call->params)->reverse,
    };
}

static size_t packed_weight_size(const job *j) {
    return hr_packed_size(j->gates, j->hidden); /* its transpose needs no more */
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    job j = job_of(call);
    *scratch_size = (packed_weight_size(&j) + j.batch * (j.gates + j.hidden)) * sizeof(float);
    return HR_OK;
}

static size_t length_of(const job *j, size_t sequence) {
    return j->lengths ? (size_t)hr_tensor_integer(j->lengths, sequence) : j->time;
}

/* The row of [batch, time] that a sequence reads at a step. */
static size_t row_at(const job *j, size_t sequence, size_t step) {
    return sequence * j->time + (j->reverse ? length_of(j, sequence) - 1 - step : step);
}

static float *row_of(const hr_tensor *tensor, size_t row) {
    return (float *)tensor->data + row * tensor->shape.dims[tensor->shape.rank - 1];
}

static void copy_row(const job *j, float *to, const float *from) {
    memcpy(to, from, j->hidden * sizeof *to);
}

static void clear_padding(const job *j, const hr_tensor *tensor, size_t sequence) {
    size_t length = length_of(j, sequence);
    memset(row_of(tensor, sequence * j->time + length), 0,
           (j->time - length) * tensor->shape.dims[2] * sizeof(float));
}

/* The sequences that have this step, in the order of the batch. */
typedef struct {
    size_t count, sequences[MOST_AT_ONCE];
} active;

static active active_at(const job *j, hr_piece piece, size_t step) {
    active found = {0};
    for (size_t sequence = piece.begin; sequence < piece.end; sequence++)
        if (step < length_of(j, sequence)) found.sequences[found.count++] = sequence;
    return found;
}

static void run_forward(const void *context, hr_piece piece) {
    const job *j = context;
    const hr_tensor *const *in = j->call->in, *const *out = j->call->out;
    const hr_tensor *gates = out[0], *y = out[1], *h = out[2], *c = out[3], *cells = out[4];
    float *sums = j->rows + piece.begin * j->gates, *states = j->states + piece.begin * j->hidden;
    for (size_t sequence = piece.begin; sequence < piece.end; sequence++) {
        copy_row(j, row_of(h, sequence), row_of(in[1], sequence));
        copy_row(j, row_of(c, sequence), row_of(in[2], sequence));
        clear_padding(j, gates, sequence);
        clear_padding(j, y, sequence);
        clear_padding(j, cells, sequence);
    }
    for (size_t step = 0; step < j->time; step++) {
        active now = active_at(j, piece, step);
        for (size_t i = 0; i < now.count; i++) {
            copy_row(j, states + i * j->hidden, row_of(h, now.sequences[i]));
            memcpy(sums + i * j->gates, row_of(in[0], row_at(j, now.sequences[i], step)),
                   j->gates * sizeof *sums);
        }
        j->wide->multiply(&(hr_panel_product){now.count,
                                              j->gates,
                                              j->hidden,
                                              {states, j->hidden, 1},
                                              j->weight,
                                              .out = sums,
                                              .out_stride = j->gates,
                                              .addend = sums});
        for (size_t i = 0; i < now.count; i++) {
            size_t sequence = now.sequences[i], row = row_at(j, sequence, step);
            copy_row(j, row_of(cells, row), row_of(c, sequence));
            j->wide->lstm_cell(sums + i * j->gates, row_of(c, sequence), row_of(h, sequence), j->hidden);
            memcpy(row_of(gates, row), sums + i * j->gates, j->gates * sizeof *sums);
            copy_row(j, row_of(y, row), row_of(h, sequence));
        }
    }
}

static void run_backward(const void *context, hr_piece piece) {
    const job *j = context;
    const hr_tensor *const *in = j->call->in, *const *out = j->call->out;
    const hr_tensor *gates = in[0], *cells = in[1], *h0 = in[3], *y = in[4], *dy = in[5];
    const hr_tensor *dgates = out[0], *dh = out[1], *dc = out[2], *starting_h = out[3];
    float *slopes = j->rows + piece.begin * j->gates, *states = j->states + piece.begin * j->hidden;
    for (size_t sequence = piece.begin; sequence < piece.end; sequence++) {
        copy_row(j, row_of(dh, sequence), row_of(in[6], sequence));
        copy_row(j, row_of(dc, sequence), row_of(in[7], sequence));
        clear_padding(j, dgates, sequence);
        clear_padding(j, starting_h, sequence);
    }
    for (size_t step = j->time; step-- > 0;) {
        active now = active_at(j, piece, step);
        for (size_t i = 0; i < now.count; i++) {
            size_t sequence = now.sequences[i], row = row_at(j, sequence, step);
            float *sum = row_of(dh, sequence);
            const float *term = row_of(dy, row);
            for (size_t unit = 0; unit < j->hidden; unit++) sum[unit] += term[unit];
            j->wide->lstm_cell_backward(slopes + i * j->gates, row_of(dc, sequence), sum, row_of(gates, row),
                                        row_of(cells, row), j->hidden);
            memcpy(row_of(dgates, row), slopes + i * j->gates, j->gates * sizeof *slopes);
            copy_row(j, row_of(starting_h, row),
                     step > 0 ? row_of(y, row_at(j, sequence, step - 1)) : row_of(h0, sequence));
        }
        j->wide->multiply(&(hr_panel_product){now.count,
                                              j->hidden,
                                              j->gates,
                                              {slopes, j->gates, 1},
                                              j->weight,
                                              .out = states,
                                              .out_stride = j->hidden});
        for (size_t i = 0; i < now.count; i++)
            copy_row(j, row_of(dh, now.sequences[i]), states + i * j->hidden);
    }
}

static hr_status run(const hr_kernel_call *call) {
    job j = job_of(call);
    for (size_t sequence = 0; sequence < j.batch; sequence++)
        if (length_of(&j, sequence) > j.time)
            return hr_fail(call->err, HR_ERR_TYPE, "sequence %zu has the length %.0f, expected 0 to %zu",
                           sequence, hr_tensor_number(j.lengths, sequence), j.time);
    if (j.batch == 0 || j.hidden == 0) return HR_OK;
    bool is_forward = call->op == &hr_op_lstm_steps;
    hr_matrix weight = {call->in[is_forward ? 3 : 2]->data, j.hidden, 1};
    j.weight = is_forward ? j.wide->pack(call->scratch, hr_matrix_transposed(weight), j.hidden, j.gates)
                          : j.wide->pack(call->scratch, weight, j.gates, j.hidden);
    j.rows = (float *)call->scratch + packed_weight_size(&j);
    j.states = j.rows + j.batch * j.gates;
    /* No cut changes a bit of a sequence's result, so it can follow the number of threads. */
    size_t threads = (size_t)hr_parallel_threads(hr_cpu_of(call)->pool);
    size_t pieces = HR_ROUND_UP(HR_CEIL_DIV(j.batch, MOST_AT_ONCE), threads);
    hr_parallel_for(hr_cpu_of(call)->pool, j.batch, HR_CEIL_DIV(j.batch, pieces),
                    is_forward ? run_forward : run_backward, &j);
    return HR_OK;
}

const hr_kernel hr_lstm_kernels[] = {
    {&hr_op_lstm_steps, .prepare = prepare, .run = run, .works_in_place = true},
    {&hr_op_lstm_steps_grad, .prepare = prepare, .run = run, .works_in_place = true},
    {0},
};
