/* One layer and one direction of an LSTM, on [batch, time, features]. */
#ifndef HR_OPS_SEQUENCES_LSTM_H
#define HR_OPS_SEQUENCES_LSTM_H

#include "ops/op.h"

typedef struct {
    bool reverse;
} hr_lstm_params;

/* (x, h0, c0, weight_ih, weight_hh, bias?, lengths?) to y and the last h and c. States are [batch, hidden].
 * The rows of the weights and the bias are PyTorch's: the input, forget, candidate and output gates. */
extern const hr_op hr_op_lstm;

enum { HR_LSTM_GATES = 4 };

/* The part that must go step by step. (projected x, h0, c0, weight_hh, lengths?) to each step's gates, y, the
 * last h, the last c, and the c that each step started from. */
extern const hr_op hr_op_lstm_steps;

/* (gates, starting cs, weight_hh, h0, y, dy, dh, dc, lengths?) to the gradients of the projected x, h0 and
 * c0, and the h that each step started from. */
extern const hr_op hr_op_lstm_steps_grad;

#endif
