#include "dataset/samplers/alias_table.h"

#include <stdlib.h>

/* A draw picks a bucket uniformly, then the bucket's own row with the chance `fill`, or else its alias. */
typedef struct {
    double fill;
    uint64_t alias;
} bucket;

struct hr_alias_table {
    bucket *buckets;
    uint64_t count;
};

/* Scales the weights to a mean of 1. */
static void pour(hr_alias_table *table, const double *weights) {
    uint64_t heaviest = 0;
    for (uint64_t row = 0; row < table->count; row++)
        if (weights[row] > weights[heaviest]) heaviest = row;
    double total = 0; /* relative to the heaviest, so that it cannot overflow */
    for (uint64_t row = 0; row < table->count; row++) total += weights[row] / weights[heaviest];
    double scale = (double)table->count / total;
    /* A bucket that rounding leaves without a donor keeps this alias, which is safe to draw. */
    for (uint64_t row = 0; row < table->count; row++)
        table->buckets[row] = (bucket){weights[row] / weights[heaviest] * scale, heaviest};
}

/* Vose's pairing. `stacks` holds two: the short buckets from its start, and the donors from its end. */
static void level(hr_alias_table *table, uint64_t *stacks) {
    bucket *buckets = table->buckets;
    uint64_t short_count = 0, top_donor = table->count;
    for (uint64_t row = 0; row < table->count; row++) {
        if (buckets[row].fill < 1)
            stacks[short_count++] = row;
        else
            stacks[--top_donor] = row;
    }
    while (short_count > 0 && top_donor < table->count) {
        uint64_t taker = stacks[--short_count], donor = stacks[top_donor];
        buckets[taker].alias = donor;
        buckets[donor].fill = (buckets[donor].fill + buckets[taker].fill) - 1;
        if (buckets[donor].fill >= 1) continue;
        top_donor++;
        stacks[short_count++] = donor;
    }
}

hr_alias_table *hr_alias_table_new(const double *weights, uint64_t count, hr_arena *arena) {
    hr_alias_table *table = hr_arena_alloc(arena, sizeof *table);
    bucket *buckets = hr_arena_array(arena, count, sizeof *buckets);
    if (!table || !buckets) return NULL;
    uint64_t *stacks = calloc(count, sizeof *stacks);
    if (!stacks) return NULL;
    *table = (hr_alias_table){buckets, count};
    pour(table, weights);
    level(table, stacks);
    free(stacks);
    return table;
}

uint64_t hr_alias_table_draw(const hr_alias_table *table, hr_rng *rng) {
    uint64_t row = hr_rng_below(rng, table->count);
    const bucket *picked = &table->buckets[row];
    return hr_rng_uniform(rng, 0, 1) < picked->fill ? row : picked->alias;
}
