/* The order in which a mix takes from its inputs. The inputs are halved again and again; at each division the
 * lighter half gets one slot, at random, out of every 1/share. So any run of slots holds each input's share
 * to within a few rows, and any slot is found without visiting those before it. Saved positions depend on
 * this order. */
#ifndef HR_DATASET_JOINS_LOTTERY_H
#define HR_DATASET_JOINS_LOTTERY_H

#include "dataset/join.h"

/* One phase of a mix: the time during which the same inputs take part. */
typedef struct {
    double *sums; /* of the weights before each input, and then of all */
    size_t count;
    uint64_t key;
} hr_lottery;

/* `sums` has room for one more than the inputs. Returns false if none with a weight is left. */
bool hr_lottery_init(hr_lottery *lottery, const hr_join_context *context, const bool *ended, double *sums);

/* `index` counts the slots that the same input had before. */
hr_pick hr_lottery_draw(const hr_lottery *lottery, uint64_t slot);

/* How many of the first `slots` each input gets. */
void hr_lottery_tally(const hr_lottery *lottery, uint64_t slots, uint64_t *counts);

#endif
