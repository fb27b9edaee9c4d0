/* Asking a cold disk for the bytes that later samples will need. The order and the crops are known in
 * advance, so the hints name exactly the rows of blocks that will be decoded. */
#ifndef HR_ENGINE_PIPELINE_READ_AHEAD_H
#define HR_ENGINE_PIPELINE_READ_AHEAD_H

#include "engine/pipeline/plan.h"

/* The outputs whose bytes are asked for while one is being made. A crop's bytes are found through its seek
 * entry, so the entries are asked for earlier still. */
typedef struct {
    hr_item pictures, entries;
} hr_lookahead;

/* For output number `item` of `count`, counted from the start of `first_epoch`. Empty where there is nothing
 * to do. */
hr_lookahead hr_look_ahead(const hr_row_plan *plan, uint64_t first_epoch, uint64_t item, uint64_t count);

/* Gives the hints for one column of sample number `sample` of both outputs. It overwrites `keys`. */
void hr_read_ahead(const hr_row_plan *plan, const hr_lookahead *ahead, size_t sample, size_t column,
                   hr_position *keys, hr_workspace *work);

#endif
