/* Asking a cold disk for the bytes that later samples will need. The order and the crops are known in
 * advance, so the hints name exactly the rows of blocks that will be decoded. */
#ifndef HR_ENGINE_PIPELINE_READ_AHEAD_H
#define HR_ENGINE_PIPELINE_READ_AHEAD_H

#include "engine/pipeline/dealer.h"

/* The outputs whose bytes are asked for while one is being made. A crop's bytes are found through its seek
 * entry, so the entries are asked for earlier still. */
typedef struct {
    hr_item pictures, entries;
} hr_lookahead;

/* For the item that was just dealt, whose ticket it borrows. */
hr_lookahead hr_look_ahead(const hr_dealer *dealer, const hr_item *item);

/* Gives the hints for this rank's sample number `sample` of both outputs. It overwrites the evaluator's
 * place. */
void hr_read_ahead(hr_evaluator *evaluator, const hr_lookahead *ahead, size_t sample);

#endif
