#include "dataset/cache/write_queue.h"

#include "core/coarse_clock.h"
#include "dataset/cache/write_batch.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SMALLEST_BATCH = 64 << 10,
    LARGEST_BATCH = 8 << 20,
    OLD_NANOSECONDS =
        HR_NANOSECONDS_A_SECOND, /* other processes wait for these values, and a killed one loses them */
};

struct hr_write_queue {
    hr_database *database;
    hr_budget *budget;
    atomic_uint_fast64_t departures;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t written;
    hr_write_batch *filling, *leaving; /* both NULL before the first write */
    bool is_writing;                   /* a thread reads `leaving` without the lock */
    int64_t filling_since;
    size_t charged;
};

hr_write_queue *hr_write_queue_new(hr_database *database, hr_budget *budget) {
    hr_write_queue *queue = calloc(1, sizeof *queue);
    if (!queue) return NULL;
    queue->database = database;
    queue->budget = budget;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->written, NULL);
    return queue;
}

static void free_batches(hr_write_queue *queue) {
    free(queue->filling);
    free(queue->leaving);
    queue->filling = queue->leaving = NULL;
    hr_budget_return(queue->budget, queue->charged);
    queue->charged = 0;
}

void hr_write_queue_free(hr_write_queue *queue) {
    if (!queue) return;
    free_batches(queue);
    pthread_cond_destroy(&queue->written);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* Together they take at most a quarter of the budget, unless that is less than the smallest. */
static hr_status make_batches(hr_write_queue *queue, hr_error *err) {
    size_t size = HR_MIN(queue->budget->limit / 8, LARGEST_BATCH);
    while (size > SMALLEST_BATCH && !hr_budget_try(queue->budget, 2 * size)) size /= 2;
    if (size <= SMALLEST_BATCH) {
        size = SMALLEST_BATCH;
        hr_budget_take(queue->budget, 2 * size);
    }
    queue->charged = 2 * size;
    queue->filling = hr_write_batch_new(size);
    queue->leaving = hr_write_batch_new(size);
    if (queue->filling && queue->leaving) return HR_OK;
    free_batches(queue);
    return hr_fail_memory(err);
}

static bool has_waiting_pairs(const hr_write_queue *queue) {
    size_t count = 0;
    if (queue->filling) hr_write_batch_pairs(queue->filling, &count);
    return count > 0;
}

/* Lets go of the lock while it writes. No other thread may be writing. */
static hr_status write_filling(hr_write_queue *queue, hr_error *err) {
    hr_write_batch *batch = queue->filling;
    queue->filling = queue->leaving;
    queue->leaving = batch;
    queue->is_writing = true;
    pthread_mutex_unlock(&queue->lock);

    size_t count;
    const hr_stored_pair *pairs = hr_write_batch_pairs(batch, &count);
    hr_status status = hr_database_put(queue->database, pairs, count, err);

    pthread_mutex_lock(&queue->lock);
    hr_write_batch_clear(batch);
    queue->departures++;
    queue->is_writing = false;
    pthread_cond_broadcast(&queue->written);
    return status;
}

static hr_status write_if_old(hr_write_queue *queue, hr_error *err) {
    if (queue->is_writing || !has_waiting_pairs(queue)) return HR_OK;
    return hr_coarse_nanoseconds() - queue->filling_since < OLD_NANOSECONDS ? HR_OK
                                                                            : write_filling(queue, err);
}

static hr_status add_to_filling(hr_write_queue *queue, hr_stored_pair pair, hr_error *err) {
    for (;;) {
        if (!has_waiting_pairs(queue)) queue->filling_since = hr_coarse_nanoseconds();
        if (hr_write_batch_add(queue->filling, pair)) return write_if_old(queue, err);
        if (queue->is_writing)
            pthread_cond_wait(&queue->written, &queue->lock);
        else
            HR_TRY(write_filling(queue, err));
    }
}

hr_status hr_write_queue_add(hr_write_queue *queue, hr_stored_pair pair, hr_error *err) {
    pthread_mutex_lock(&queue->lock);
    hr_status status = queue->filling ? HR_OK : make_batches(queue, err);
    bool goes_alone = status == HR_OK && !hr_write_batch_could_hold(queue->filling, pair);
    if (status == HR_OK && !goes_alone) status = add_to_filling(queue, pair, err);
    pthread_mutex_unlock(&queue->lock);
    return goes_alone ? hr_database_put(queue->database, &pair, 1, err) : status;
}

hr_status hr_write_queue_flush(hr_write_queue *queue, hr_error *err) {
    pthread_mutex_lock(&queue->lock);
    while (queue->is_writing) pthread_cond_wait(&queue->written, &queue->lock);
    hr_status status = has_waiting_pairs(queue) ? write_filling(queue, err) : HR_OK;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

hr_status hr_write_queue_flush_if_old(hr_write_queue *queue, hr_error *err) {
    pthread_mutex_lock(&queue->lock);
    hr_status status = write_if_old(queue, err);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

hr_span hr_write_queue_find(hr_write_queue *queue, hr_span key, hr_arena *scratch) {
    pthread_mutex_lock(&queue->lock);
    const hr_span *value = queue->filling ? hr_write_batch_find(queue->filling, key) : NULL;
    if (!value && queue->is_writing) value = hr_write_batch_find(queue->leaving, key);
    hr_span copy = {0};
    if (value) copy = (hr_span){hr_arena_copy(scratch, value->data, value->size), value->size};
    pthread_mutex_unlock(&queue->lock);
    return copy;
}

uint64_t hr_write_queue_departures(hr_write_queue *queue) {
    return queue->departures;
}
