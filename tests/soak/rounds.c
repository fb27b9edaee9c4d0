/* A round takes all batches of a pipeline in several legs, each with its own ranks and threads. */
#include "soak.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum { EPOCHS = 2, MOST_RANKS = 4, MOST_THREADS = 32, LONGEST_CANCEL_MICROSECONDS = 20000 };

typedef struct {
    hr_iter *ranks[MOST_RANKS];
    unsigned world;
    hr_row *held; /* the latest row, which outlives its iterator */
} team;

typedef struct {
    size_t batch;
    uint64_t digest;
} place;

static hr_error error;

static void must(hr_status status) {
    if (status != HR_OK) give_up("%s", error.message);
}

static uint64_t add_bytes(uint64_t digest, const void *data, size_t size) {
    return digest * 0x100000001b3 + (size ? crc32_z(0, data, size) : 0) + (size << 32);
}

/* Sample by sample, so that it does not matter how a batch is divided among ranks. */
static uint64_t add_row(uint64_t digest, const hr_row *row, size_t columns) {
    for (size_t sample = 0; sample < hr_row_samples(row); sample++) {
        for (size_t column = 0; column < columns; column++) {
            const hr_tensor *value = hr_row_at(row, column);
            size_t count = hr_shape_count(&value->shape) / hr_row_samples(row);
            size_t size = count * hr_dtype_size(value->dtype);
            const void *start = size ? (const uint8_t *)value->data + sample * size : NULL;
            bool has_spans = value->dtype == HR_STRING || value->dtype == HR_BYTES;
            if (!has_spans) digest = add_bytes(digest, start, size);
            for (const hr_span *span = start; has_spans && span && count > 0; span++, count--)
                digest = add_bytes(digest, span->data, span->size);
        }
    }
    return digest;
}

static void open_team(team *out, const subject *of, unsigned world, unsigned threads) {
    *out = (team){.world = world};
    for (unsigned rank = 0; rank < world; rank++) {
        const hr_arg *options =
            HR_ARGS(hr_int("threads", threads), hr_int("rank", rank), hr_int("world", world));
        must(hr_iter_open(of->pipeline, options, &out->ranks[rank], &error));
        hr_iter_set_epochs(out->ranks[rank], 0, EPOCHS);
    }
}

static void free_team(team *all) {
    for (unsigned rank = 0; rank < all->world; rank++) hr_iter_free(all->ranks[rank]);
    hr_row_free(all->held);
}

/* Moves `at` past one global batch. Otherwise returns the rank that was cancelled or has ended. */
static hr_iter *take_batch(team *all, place *at, bool *has_ended) {
    feed_watchdog();
    uint64_t digest = at->digest + 1;
    for (unsigned rank = 0; rank < all->world; rank++) {
        hr_iter *iter = all->ranks[rank];
        hr_row *row = NULL;
        while (!row && hr_iter_epoch(iter) < EPOCHS) {
            hr_status status = hr_iter_next(iter, &row, &error);
            if (status == HR_ERR_CANCELLED) return iter;
            must(status);
        }
        *has_ended = !row;
        if (!row) return iter;
        size_t columns;
        hr_iter_columns(iter, &columns);
        digest = add_row(digest, row, columns);
        hr_row_free(all->held);
        all->held = row;
    }
    *at = (place){at->batch + 1, digest};
    return NULL;
}

void learn_subject(subject *out, const char *path) {
    *out = (subject){.path = path};
    must(hr_pipeline_load(path, NULL, &out->pipeline, &error));
    team alone;
    open_team(&alone, out, 1, 1);
    if (!hr_iter_batched(alone.ranks[0])) give_up("%s has no batch stage", path);
    bool has_ended;
    for (place at = {0}; !take_batch(&alone, &at, &has_ended);) {
        uint64_t *longer = realloc(out->digests, at.batch * sizeof *longer);
        if (!longer) give_up("out of memory");
        out->digests = longer;
        out->digests[out->batches++] = at.digest;
    }
    free_team(&alone);
    if (out->batches == 0) give_up("%s gives nothing", path);
}

typedef struct {
    hr_iter *iter;
    unsigned microseconds;
} cancellation;

static void *cancel_later(void *given) {
    const cancellation *order = given;
    usleep(order->microseconds);
    hr_iter_cancel(order->iter);
    return NULL;
}

/* Takes up to `most` batches. Returns a rank that stands at `at`, or NULL at the end. */
static hr_iter *run_leg(team *all, const subject *of, size_t most, place *at, tally *counts) {
    for (size_t taken = 0; taken < most; taken++) {
        bool has_ended = false;
        hr_iter *stopped = take_batch(all, at, &has_ended);
        if (has_ended && at->batch != of->batches) give_up("%s ends after batch %zu", of->path, at->batch);
        counts->cancels += stopped && !has_ended;
        if (stopped) return has_ended ? NULL : stopped;
        if (at->batch > of->batches || at->digest != of->digests[at->batch - 1])
            give_up("%s: batch %zu differs, with %u ranks", of->path, at->batch - 1, all->world);
        counts->batches++;
    }
    return all->ranks[draw(all->world)];
}

static hr_iter *run_cancelled_leg(team *all, const subject *of, place *at, tally *counts) {
    cancellation order = {all->ranks[draw(all->world)], draw(1 + draw(LONGEST_CANCEL_MICROSECONDS))};
    pthread_t thread;
    if (pthread_create(&thread, NULL, cancel_later, &order) != 0) give_up("cannot start a thread");
    hr_iter *witness = run_leg(all, of, SIZE_MAX, at, counts);
    pthread_join(thread, NULL);
    return witness;
}

static void resume_team(team *all, const char *state_path, tally *counts) {
    for (unsigned rank = 0; rank < all->world; rank++)
        must(hr_iter_resume(all->ranks[rank], state_path, &error));
    counts->resumes++;
}

void run_round(const subject *of, const char *state_path, tally *counts) {
    place saved = {0};
    for (bool has_state = false, has_ended = false; !has_ended;) {
        team all;
        unsigned threads = draw(4) ? MOST_THREADS : 1 + draw(MOST_THREADS);
        open_team(&all, of, draw(2) ? 1 : 1 + draw(MOST_RANKS), threads);
        counts->opens += all.world;
        place at = saved;
        if (has_state) resume_team(&all, state_path, counts);
        /* Goes back while the workers are busy. */
        if (has_state && draw(4) == 0) {
            run_leg(&all, of, draw(8), &at, counts);
            resume_team(&all, state_path, counts);
            at = saved;
        }
        hr_iter *witness = draw(2) ? run_cancelled_leg(&all, of, &at, counts)
                                   : run_leg(&all, of, draw((unsigned)of->batches / 2 + 2), &at, counts);
        has_ended = !witness;
        /* Now and then the leg is lost, as in a crash. */
        if (witness && draw(5)) {
            must(hr_iter_save(witness, state_path, &error));
            saved = at;
            has_state = true;
        }
        free_team(&all);
    }
    counts->rounds++;
}
