/* The operators of hr_register_operator(). */
#ifndef HR_ENGINE_GRAPH_USERS_OPS_H
#define HR_ENGINE_GRAPH_USERS_OPS_H

#include "ops/op.h"

/* NULL if there is none. Safe from any thread. */
const hr_op *hr_find_users_op(const char *name);

#endif
