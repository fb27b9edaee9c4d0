/* Random lists of stages, against a model that builds each epoch as a whole list. */
#include "core/random.h"
#include "support/pipelines.h"

enum { SHUFFLE, REPEAT, SHARD, BATCH, MOST_STAGES = 5, MOST_ROWS = 60, SEED = 11 };

typedef struct {
    int kind;
    size_t size, part; /* passes, shards or batch size; then the shard, or whether to drop a short batch */
} stage;

typedef struct {
    size_t rows, stage_count;
    stage stages[MOST_STAGES];
    bool batched;
} description;

typedef struct {
    const int64_t *rows;
    size_t count;
} output;

typedef struct {
    output *items;
    size_t count;
} epoch_list;

static description draw_description(hr_rng *rng) {
    description drawn = {.rows = hr_rng_below(rng, MOST_ROWS),
                         .stage_count = hr_rng_below(rng, MOST_STAGES + 1)};
    for (size_t i = 0; i < drawn.stage_count; i++) {
        stage *next = &drawn.stages[i];
        next->kind = (int)hr_rng_below(rng, drawn.batched ? BATCH : BATCH + 1);
        next->size = 1 + hr_rng_below(rng, next->kind == BATCH ? 20 : 3);
        next->part = hr_rng_below(rng, next->kind == BATCH ? 2 : next->size);
        drawn.batched |= next->kind == BATCH;
    }
    return drawn;
}

static hr_pipeline *build(const description *drawn) {
    hr_pipeline *pipeline = test_numbers(drawn->rows);
    hr_pipeline_seed(pipeline, SEED);
    for (const stage *next = drawn->stages; next < drawn->stages + drawn->stage_count; next++) {
        int64_t size = (int64_t)next->size, part = (int64_t)next->part;
        if (next->kind == SHUFFLE) hr_pipeline_stage(pipeline, "shuffle", NULL);
        if (next->kind == REPEAT) hr_pipeline_stage(pipeline, "repeat", HR_ARGS(hr_int("count", size)));
        if (next->kind == SHARD)
            hr_pipeline_stage(pipeline, "shard",
                              HR_ARGS(hr_int("num_shards", size), hr_int("shard_id", part)));
        if (next->kind == BATCH)
            hr_pipeline_stage(pipeline, "batch",
                              HR_ARGS(hr_int("size", size), hr_bool("drop_remainder", part)));
    }
    return pipeline;
}

static epoch_list new_list(size_t room) {
    return (epoch_list){hr_arena_array(test_arena(), room, sizeof(output)), 0};
}

static epoch_list model_batch(epoch_list in, const stage *batch) {
    epoch_list out = new_list(in.count);
    int64_t *rows = hr_arena_array(test_arena(), in.count, sizeof *rows);
    for (size_t i = 0; i < in.count; i++) {
        rows[i] = in.items[i].rows[0];
        if (i % batch->size == 0) out.items[out.count++].rows = rows + i;
        out.items[out.count - 1].count++;
    }
    if (batch->part && in.count % batch->size) out.count--;
    return out;
}

static epoch_list model_shard(epoch_list in, size_t shards, size_t shard) {
    epoch_list out = new_list(in.count);
    for (size_t i = shard; i < in.count; i += shards) out.items[out.count++] = in.items[i];
    return out;
}

/* What the first `depth` stages give. */
static epoch_list model(const description *drawn, size_t depth, uint64_t epoch) {
    if (depth == 0) {
        epoch_list out = new_list(drawn->rows);
        for (int64_t row = 0; out.count < drawn->rows; row++)
            out.items[out.count++] = (output){hr_arena_copy(test_arena(), &row, sizeof row), 1};
        return out;
    }
    const stage *last = &drawn->stages[depth - 1];
    epoch_list in = model(drawn, depth - 1, epoch);
    if (last->kind == BATCH) return model_batch(in, last);
    if (last->kind == SHARD) return model_shard(in, last->size, last->part);

    epoch_list out = new_list(in.count * last->size);
    for (size_t pass = 0; last->kind == REPEAT && pass < last->size; pass++, out.count += in.count)
        memcpy(out.items + out.count, model(drawn, depth - 1, epoch * last->size + pass).items,
               in.count * sizeof(output));
    uint64_t stream = HR_STREAM_SHUFFLE;
    for (const stage *earlier = drawn->stages; earlier < last; earlier++) stream += earlier->kind == SHUFFLE;
    for (; last->kind == SHUFFLE && out.count < in.count; out.count++)
        out.items[out.count] =
            in.items[hr_permute(hr_rng_derive(SEED, epoch, stream, 0).state, in.count, out.count)];
    return out;
}

static epoch_list model_of_rank(const description *drawn, uint64_t epoch, size_t rank, size_t world) {
    epoch_list all = model(drawn, drawn->stage_count, epoch);
    if (!drawn->batched) return model_shard(all, world, rank);
    for (output *batch = all.items; batch < all.items + all.count; batch++) {
        size_t start = rank * batch->count / world, end = (rank + 1) * batch->count / world;
        *batch = (output){batch->rows + start, end - start};
    }
    return all;
}

static bool epoch_matches(hr_iter *iter, epoch_list want) {
    bool same = hr_iter_length(iter) == want.count;
    for (const output *item = want.items; same && item < want.items + want.count; item++) {
        hr_row *row = test_next(iter);
        same = row && hr_row_samples(row) == item->count &&
               hr_shape_count(&hr_row_at(row, 0)->shape) == item->count &&
               memcmp(test_row_numbers(row), item->rows, item->count * sizeof(int64_t)) == 0;
        hr_row_free(row);
    }
    return same && !test_next(iter);
}

static const int thread_counts[] = {1, 2, 7, 16};

LOOP_TEST(any_stages_give_what_the_model_does, HR_COUNTOF(thread_counts)) {
    for (int trial = 0; trial < 120; trial++) {
        hr_rng rng = hr_rng_derive(trial, _i, 0, 0);
        description drawn = draw_description(&rng);
        int64_t world = trial % 2 ? 1 + (int64_t)hr_rng_below(&rng, 9) : 1,
                rank = (int64_t)hr_rng_below(&rng, world);
        hr_pipeline *pipeline = build(&drawn);
        if (trial % 5)
            hr_pipeline_stage(pipeline, "prefetch",
                              HR_ARGS(hr_int("size", (int[]){1, 2, 9, 1024}[trial % 5 - 1])));
        hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", thread_counts[_i]),
                                                    hr_int("rank", rank), hr_int("world", world)));
        for (int epoch = 0; epoch < 3; epoch++)
            ck_assert_msg(epoch_matches(iter, model_of_rank(&drawn, epoch, rank, world)),
                          "trial %d, epoch %d", trial, epoch);
        hr_iter_free(iter);
    }
}

/* Long enough for runs to grow to many batches and for the queue's slots to wrap. */
LOOP_TEST(the_ranks_together_give_every_row_once, HR_COUNTOF(thread_counts)) {
    enum { ROWS = 30011, WORLD = 3 };
    uint8_t *seen = hr_arena_array(test_arena(), ROWS, 1);
    for (int rank = 0; rank < WORLD; rank++) {
        hr_pipeline *pipeline = test_numbers(ROWS);
        test_add_stages(pipeline, "{'op': 'shuffle'}, {'op': 'batch', 'size': %d}",
                        (int[]){2, 7, 64, 5000}[_i]);
        hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", thread_counts[_i]),
                                                    hr_int("rank", rank), hr_int("world", WORLD)));
        ck_assert_uint_eq(hr_iter_samples(iter), ROWS);
        for (hr_row *row; (row = test_next(iter)); hr_row_free(row))
            for (size_t i = 0; i < hr_row_samples(row); i++) seen[test_row_numbers(row)[i]]++;
        hr_iter_free(iter);
    }
    for (int row = 0; row < ROWS; row++)
        if (seen[row] != 1) ck_abort_msg("row %d came %d times", row, seen[row]);
}

TEST(an_endless_repeat_batches_across_passes) {
    hr_pipeline *pipeline = test_numbers(3);
    test_add_stages(pipeline, "{'op': 'repeat'}, {'op': 'batch', 'size': 2}");
    hr_iter *iter = test_open(pipeline, NULL);
    ck_assert_uint_eq(hr_iter_length(iter), HR_ENDLESS);
    for (int64_t first = 0; first < 200; first += 2) {
        hr_row *row = test_next(iter);
        for (int i = 0; i < 2; i++) ck_assert_int_eq(test_row_numbers(row)[i], (first + i) % 3);
        hr_row_free(row);
    }
    hr_iter_free(iter);
}
