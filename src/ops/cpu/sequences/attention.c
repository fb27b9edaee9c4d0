/* Attention, a head at a time and a strip of queries at a time, so that the scores stay in the cache and are
 * never stored whole. The gradient finds the weights again, and needs nothing but q, k and v. */
#include "ops/sequences/attention.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/sequences/dropout.h"

#include <math.h>

/* The gradients of k and v are sums over the queries, which take this many at once. */
enum { BLOCK_QUERIES = 12 * HR_STRIP_ROWS };

typedef struct {
    const hr_kernel_call *call;
    const hr_wide_kernels *wide;
    const hr_attention_params *params;
    const hr_tensor *q, *k, *v, *key, *mask;
    size_t queries, keys, key_width, value_width; /* the widths are those of a head */
    size_t score_stride;
    float scale;
    hr_dropout_draws draws;
    size_t first_draw;
} job;

static job job_of(const hr_kernel_call *call) {
    const hr_attention_params *params = call->params;
    const hr_tensor *const *in = call->in + (call->op == &hr_op_attend_grad);
    size_t keys = in[1]->shape.dims[1];
    return (job){
        call,
        hr_wide_of(call),
        params,
        in[0],
        in[1],
        in[2],
        in[3],
        in[4],
        .queries = in[0]->shape.dims[1],
        .keys = keys,
        .key_width = in[1]->shape.dims[2] / params->heads,
        .value_width = in[2]->shape.dims[2] / params->heads,
        .score_stride =
            HR_ROUND_UP(keys, 32) + 16, /* an odd number of lines, to spread over the cache's sets */
        .scale = (float)hr_attention_scale(params, &in[0]->shape),
    };
}

/* The floats of each part of a thread's scratch, in their order. The forward pass has only the first three.
 */
enum { KEY_COLUMNS, VALUES, WEIGHTS, KEY_ROWS, SLOPES, BLOCK, PART_COUNT };

static size_t part_size(const job *j, int part) {
    bool is_backward = j->call->op == &hr_op_attend_grad;
    if (part == KEY_COLUMNS) return hr_packed_size(j->key_width, j->keys);
    if (!is_backward && part == VALUES) return hr_packed_size(j->keys, j->value_width);
    if (!is_backward) return part == WEIGHTS ? HR_STRIP_ROWS * j->score_stride : 0;
    if (part == VALUES) return hr_packed_size(j->value_width, j->keys);
    if (part == KEY_ROWS) return hr_packed_size(j->keys, j->key_width);
    if (part == BLOCK) return hr_packed_size(BLOCK_QUERIES, HR_MAX(j->key_width, j->value_width));
    return BLOCK_QUERIES * j->score_stride;
}

static size_t size_before(const job *j, int part) {
    size_t size = 0;
    while (part-- > 0) size += part_size(j, part);
    return size;
}

static float *room_for(const job *j, int thread, int part) {
    return (float *)j->call->scratch + (size_t)thread * size_before(j, PART_COUNT) + size_before(j, part);
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    job j = job_of(call);
    *scratch_size =
        size_before(&j, PART_COUNT) * sizeof(float) * (size_t)hr_parallel_threads(hr_cpu_of(call)->pool);
    return HR_OK;
}

/* Heads are numbered through the batch. */
static float *head_start(const job *j, const hr_tensor *tensor, size_t head) {
    size_t heads = j->params->heads, time = tensor->shape.dims[1], features = tensor->shape.dims[2];
    return (float *)tensor->data + head / heads * time * features + head % heads * (features / heads);
}

static hr_matrix head_of(const job *j, const hr_tensor *tensor, size_t head) {
    return (hr_matrix){head_start(j, tensor, head), tensor->shape.dims[2], 1};
}

/* The keys that the queries before `end` see. */
static size_t seen_before(const job *j, size_t end) {
    return j->params->causal ? HR_MIN(end, j->keys) : j->keys;
}

/* Queries of one head, with a row of scores for each. */
typedef struct {
    size_t head, first, count;
} strip;

/* They hold the keys that the strip sees, made up to whole vectors. */
static hr_score_rows score_rows(const job *j, strip s) {
    size_t length = HR_ROUND_UP(seen_before(j, s.first + s.count), j->wide->panel_width / 2);
    return (hr_score_rows){s.count, length, j->score_stride};
}

/* Each query's row of `left` times the columns of the keys that the strip sees. */
static void score(const job *j, strip s, hr_matrix left, size_t width, hr_panels columns, float *out) {
    j->wide->multiply(&(hr_panel_product){s.count, score_rows(j, s).length, width,
                                          hr_matrix_from(left, s.first, 0), columns, .out = out,
                                          .out_stride = j->score_stride});
}

/* The strip's rows of `out` are the sums of the rows of `right` that the scores weigh. */
static void combine(const job *j, strip s, const float *scores, hr_panels right, const hr_tensor *out) {
    size_t stride = out->shape.dims[2];
    j->wide->multiply(&(hr_panel_product){s.count,
                                          stride / j->params->heads,
                                          seen_before(j, s.first + s.count),
                                          {scores, j->score_stride, 1},
                                          right,
                                          .out = head_start(j, out, s.head) + s.first * stride,
                                          .out_stride = stride});
}

/* Returns whether the mask leaves the query any key. */
static bool add_mask(const job *j, size_t head, size_t query, float *scores, size_t count) {
    const int64_t *dims = j->mask->shape.dims;
    size_t heads = j->params->heads;
    size_t row = (head / heads % dims[0] * dims[1] + head % heads % dims[1]) * dims[2] + query % dims[2];
    const float *mask = (const float *)j->mask->data + row * dims[3], scale = j->scale;
    int sees_any = 0;
    for (size_t i = 0, step = dims[3] > 1; i < count; i++) {
        scores[i] = scores[i] * scale + mask[i * step];
        sees_any |= mask[i * step] != -INFINITY;
    }
    return sees_any;
}

static void find_weights(const job *j, strip s, hr_panels key_columns, float *weights) {
    score(j, s, head_of(j, j->q, s.head), j->key_width, key_columns, weights);
    size_t counts[HR_STRIP_ROWS];
    for (size_t i = 0; i < s.count; i++) {
        counts[i] = seen_before(j, s.first + i + 1);
        if (j->mask && !add_mask(j, s.head, s.first + i, weights + i * j->score_stride, counts[i]))
            counts[i] = 0;
    }
    hr_score_rows rows = score_rows(j, s);
    j->wide->softmax_strip(weights, &rows, counts, j->mask ? 1 : j->scale);
}

static void drop(const job *j, strip s, float *rows) {
    for (size_t i = 0; j->params->rate > 0 && i < s.count; i++, rows += j->score_stride)
        hr_drop(j->wide, j->draws, rows, rows, j->first_draw + (s.head * j->queries + s.first + i) * j->keys,
                seen_before(j, s.first + s.count));
}

static hr_panels pack_columns(const job *j, float *room, const hr_tensor *tensor, size_t head, size_t width) {
    return j->wide->pack(room, hr_matrix_transposed(head_of(j, tensor, head)), width, j->keys);
}

static void attend_head(const void *context, hr_piece piece) {
    const job *j = context;
    size_t head = piece.begin;
    hr_panels key_columns = pack_columns(j, room_for(j, piece.thread, KEY_COLUMNS), j->k, head, j->key_width);
    hr_panels values =
        j->wide->pack(room_for(j, piece.thread, VALUES), head_of(j, j->v, head), j->keys, j->value_width);
    float *weights = room_for(j, piece.thread, WEIGHTS);
    for (size_t first = 0; first < j->queries; first += HR_STRIP_ROWS) {
        strip s = {head, first, HR_MIN(HR_STRIP_ROWS, j->queries - first)};
        find_weights(j, s, key_columns, weights);
        drop(j, s, weights);
        combine(j, s, weights, values, j->call->out[0]);
    }
}

/* Adds to each key's row of `out` the block's rows of `right`, weighed by the key's column of `scores`. */
static void add_by_key(const job *j, strip block, const float *scores, const hr_tensor *right, float *room,
                       const hr_tensor *out) {
    size_t stride = out->shape.dims[2], width = stride / j->params->heads, end = block.first + block.count;
    hr_panels rows = j->wide->pack(room, hr_matrix_from(head_of(j, right, block.head), block.first, 0),
                                   block.count, width);
    for (size_t key = 0; key < seen_before(j, end); key += HR_STRIP_ROWS) {
        size_t blind =
            j->params->causal && key > block.first ? key - block.first : 0; /* queries before the key */
        bool is_first_term = block.first == 0 || key >= seen_before(j, block.first);
        float *sums = head_start(j, out, block.head) + key * stride;
        j->wide->multiply(&(hr_panel_product){HR_MIN(HR_STRIP_ROWS, seen_before(j, end) - key),
                                              width,
                                              block.count - blind,
                                              {scores + blind * j->score_stride + key, 1, j->score_stride},
                                              {rows.data + blind * j->wide->panel_width, rows.panel_stride},
                                              .out = sums,
                                              .out_stride = stride,
                                              .addend = is_first_term ? NULL : sums});
    }
}

static void clear_unseen_keys(const job *j, const hr_tensor *out, size_t head) {
    size_t stride = out->shape.dims[2];
    for (size_t key = j->queries > 0 ? seen_before(j, j->queries) : 0; key < j->keys; key++)
        memset(head_start(j, out, head) + key * stride, 0, stride / j->params->heads * sizeof(float));
}

static void differentiate_head(const void *context, hr_piece piece) {
    const job *j = context;
    const hr_tensor *dy = j->call->in[0], *const *out = j->call->out;
    size_t head = piece.begin;
    hr_panels key_columns = pack_columns(j, room_for(j, piece.thread, KEY_COLUMNS), j->k, head, j->key_width);
    hr_panels value_columns = pack_columns(j, room_for(j, piece.thread, VALUES), j->v, head, j->value_width);
    hr_panels key_rows =
        j->wide->pack(room_for(j, piece.thread, KEY_ROWS), head_of(j, j->k, head), j->keys, j->key_width);
    float *all_weights = room_for(j, piece.thread, WEIGHTS), *all_slopes = room_for(j, piece.thread, SLOPES);
    for (size_t first = 0; first < j->queries; first += BLOCK_QUERIES) {
        strip block = {head, first, HR_MIN(BLOCK_QUERIES, j->queries - first)};
        for (size_t row = 0; row < block.count; row += HR_STRIP_ROWS) {
            strip s = {head, first + row, HR_MIN(HR_STRIP_ROWS, block.count - row)};
            float *weights = all_weights + row * j->score_stride,
                  *slopes = all_slopes + row * j->score_stride;
            find_weights(j, s, key_columns, weights);
            score(j, s, head_of(j, dy, head), j->value_width, value_columns, slopes);
            drop(j, s, slopes);
            hr_score_rows rows = score_rows(j, s);
            j->wide->softmax_strip_backward(slopes, weights, &rows, j->scale);
            drop(j, s, weights);
            combine(j, s, slopes, key_rows, out[0]);
        }
        add_by_key(j, block, all_slopes, j->q, room_for(j, piece.thread, BLOCK), out[1]);
        add_by_key(j, block, all_weights, dy, room_for(j, piece.thread, BLOCK), out[2]);
    }
    clear_unseen_keys(j, out[1], head);
    clear_unseen_keys(j, out[2], head);
}

static hr_status run(const hr_kernel_call *call) {
    job j = job_of(call);
    j.draws = hr_dropout_draws_for((hr_dropout_params){j.params->rate, j.params->stream}, j.key);
    size_t heads = (size_t)(j.q->shape.dims[0] * j.params->heads);
    j.first_draw = hr_dropout_origin(j.key, heads * j.queries * j.keys);
    hr_parallel_for(hr_cpu_of(call)->pool, heads, 1,
                    call->op == &hr_op_attend ? attend_head : differentiate_head, &j);
    return HR_OK;
}

const hr_kernel hr_attention_kernels[] = {
    {&hr_op_attend, .prepare = prepare, .run = run},
    {&hr_op_attend_grad, .prepare = prepare, .run = run},
    {0},
};
