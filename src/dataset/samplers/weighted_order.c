#include "dataset/samplers/weighted_order.h"

#include "dataset/samplers/draws.h"
#include "dataset/samplers/keyed_rows.h"

#include <float.h>
#include <pthread.h>
#include <stdatomic.h>

/* Short epochs get more room, because more of them are under way at once. */
enum { FEWEST_KEPT = 4, MOST_KEPT = 64, ROWS_WORTH_KEEPING = 1 << 20 };

/* A sequence lock: readers take no lock, and discard what they read if `version` moved meanwhile. */
typedef struct {
    _Atomic uint64_t version; /* 0 before the first use; odd while being written */
    _Atomic uint64_t epoch;
    _Atomic uint64_t *rows;
} kept_epoch;

struct hr_weighted_order {
    double *weights; /* relative to the heaviest */
    uint64_t count, length;
    kept_epoch kept[MOST_KEPT];
    size_t kept_count;

    pthread_mutex_t
        lock; /* for writing `kept`, and for what follows; set up statically, so never destroyed */
    size_t oldest;
    hr_keyed_row *arrivals;
};

static void copy_weights(hr_weighted_order *order, const double *weights) {
    double heaviest = 0;
    for (uint64_t row = 0; row < order->count; row++) heaviest = HR_MAX(heaviest, weights[row]);
    /* The floor keeps a weight above zero from underflowing to it. */
    for (uint64_t row = 0; row < order->count; row++)
        order->weights[row] = weights[row] > 0 ? HR_MAX(weights[row] / heaviest, DBL_MIN) : 0;
}

hr_weighted_order *hr_weighted_order_new(const double *weights, uint64_t count, uint64_t length,
                                         hr_arena *arena) {
    hr_weighted_order *order = hr_arena_alloc(arena, sizeof *order);
    if (!order) return NULL;
    *order = (hr_weighted_order){
        .weights = hr_arena_array(arena, count, sizeof *order->weights),
        .count = count,
        .length = length,
        .kept_count = HR_CLAMP(ROWS_WORTH_KEEPING / length, FEWEST_KEPT, MOST_KEPT),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arrivals = hr_arena_array(arena, count, sizeof *order->arrivals),
    };
    if (!order->weights || !order->arrivals) return NULL;
    for (size_t i = 0; i < order->kept_count; i++) {
        order->kept[i].rows = hr_arena_alloc(arena, length * sizeof *order->kept[i].rows);
        if (!order->kept[i].rows) return NULL;
    }
    copy_weights(order, weights);
    return order;
}

/* Von Neumann's method needs only comparisons, whereas the last bit of log() differs between C libraries. A
 * falling run that starts at x has an odd length with the chance exp(-x). */
static double draw_exponential(hr_rng *rng) {
    for (uint64_t whole = 0;; whole++) {
        double fraction = hr_rng_uniform(rng, 0, 1), lowest = fraction;
        double next = hr_rng_uniform(rng, 0, 1);
        bool odd_length = true;
        while (next < lowest) {
            lowest = next;
            next = hr_rng_uniform(rng, 0, 1);
            odd_length = !odd_length;
        }
        if (odd_length) return (double)whole + fraction;
    }
}

/* Each row arrives after an exponential wait at the rate of its weight. That order is the one of drawing by
 * weight, again and again, from the rows that are left. */
static void sort_arrivals(hr_weighted_order *order, const hr_stage_context *context, uint64_t epoch) {
    size_t arrived = 0;
    for (uint64_t row = 0; row < order->count; row++) {
        if (order->weights[row] == 0) continue;
        hr_rng rng = hr_sampler_rng(context, epoch, HR_STREAM_WEIGHTED_SAMPLER, row);
        order->arrivals[arrived++] = (hr_keyed_row){draw_exponential(&rng) / order->weights[row], row};
    }
    hr_keyed_rows_sort(order->arrivals, arrived);
}

static void keep_arrivals(hr_weighted_order *order, uint64_t epoch) {
    kept_epoch *kept = &order->kept[order->oldest];
    order->oldest = (order->oldest + 1) % order->kept_count;
    atomic_fetch_add(&kept->version, 1);
    atomic_store(&kept->epoch, epoch);
    /* Release, so that a reader who sees a new row also sees that the version moved. */
    for (uint64_t i = 0; i < order->length; i++)
        atomic_store_explicit(&kept->rows[i], order->arrivals[i].row, memory_order_release);
    atomic_fetch_add(&kept->version, 1);
}

static bool find_kept(hr_weighted_order *order, hr_position position, uint64_t *row) {
    for (size_t i = 0; i < order->kept_count; i++) {
        kept_epoch *kept = &order->kept[i];
        uint64_t version = atomic_load(&kept->version);
        if (version == 0 || version % 2 == 1 || atomic_load(&kept->epoch) != position.epoch) continue;
        *row = atomic_load(&kept->rows[position.index]);
        return atomic_load(&kept->version) == version;
    }
    return false;
}

uint64_t hr_weighted_order_row(hr_weighted_order *order, const hr_stage_context *context,
                               hr_position position) {
    uint64_t row;
    if (find_kept(order, position, &row)) return row;
    pthread_mutex_lock(&order->lock);
    if (!find_kept(order, position, &row)) {
        sort_arrivals(order, context, position.epoch);
        keep_arrivals(order, position.epoch);
        row = order->arrivals[position.index].row;
    }
    pthread_mutex_unlock(&order->lock);
    return row;
}
