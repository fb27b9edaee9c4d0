/* The operators behind hr_graph_hook() and hr_graph_tap(). */
#ifndef HR_ENGINE_GRAPH_TAPS_H
#define HR_ENGINE_GRAPH_TAPS_H

#include "ops/op.h"

extern const hr_op hr_op_hook;
extern const hr_op hr_op_tap; /* its result is empty */

#endif
