/* How far the workers run ahead, and how much one takes at a time. Neither affects the output. */
#ifndef HR_ENGINE_PIPELINE_PACING_H
#define HR_ENGINE_PIPELINE_PACING_H

#include "engine/pipeline/plan.h"

enum { HR_LONGEST_RUN_ITEMS = 256 };

typedef struct {
    size_t threads, item_samples, fixed_depth;
    size_t shallowest; /* one output ready and one under way; and with a GPU, one that it is working on */
    double sample_seconds, item_bytes; /* moving averages; 0 until the first measurement */

    hr_budget *budget;
    size_t row_bytes; /* the least that an output takes */
    size_t reserved;  /* of the budget; never given back, or a cache would take it */

    const atomic_size_t *streamed_bytes;
    bool lacks_memory; /* the budget refused the last output that needed more */

    size_t thread_bytes;  /* the most scratch memory that a sample was seen to take */
    size_t paid_threads;  /* the first ones, and those whose scratch memory is reserved */
    size_t untuned_depth; /* the least depth at the start */
    size_t tuned_depth;   /* 0 until it is deepened */

    size_t least_depth;
    size_t depth;       /* outputs that may be ready or under way */
    size_t run_samples; /* what a worker takes at once */
    size_t run_items;   /* the outputs that such a run spans */
} hr_pacing;

void hr_pacing_init(hr_pacing *pacing, const hr_row_plan *plan, size_t row_bytes);

/* After a run. `item_bytes` is the size of the largest output that it finished, or 0. */
void hr_pacing_observe(hr_pacing *pacing, size_t samples, double seconds, size_t item_bytes);

/* Whether another output may be started, given those in the queue and the bytes of those that are ready. If
 * so, its memory has been reserved. */
bool hr_pacing_make_room(hr_pacing *pacing, size_t queued, size_t ready_bytes);

/* The most threads whose scratch memory and outputs the budget has room for. */
size_t hr_pacing_affordable_threads(const hr_pacing *pacing);

void hr_pacing_set_threads(hr_pacing *pacing, size_t threads);

/* Doubles the depth, unless it is fixed or the outputs would take too much memory. */
void hr_pacing_deepen(hr_pacing *pacing);

#endif
