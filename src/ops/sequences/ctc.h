/* Connectionist temporal classification: a loss over all the alignments of a target with a sequence. */
#ifndef HR_OPS_SEQUENCES_CTC_H
#define HR_OPS_SEQUENCES_CTC_H

#include "ops/loss.h"

typedef struct {
    int reduction; /* an hr_loss_reduction */
    int64_t blank;
    bool zero_infinity;
} hr_ctc_params;

/* (logits [batch, time, classes], targets [batch, longest], their two lengths [batch]) */
extern const hr_op hr_op_ctc_loss;

/* The same from logarithms of probabilities, to each sequence's loss and to its slope by those. */
extern const hr_op hr_op_ctc_alignments;

#endif
