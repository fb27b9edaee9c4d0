/* What an operator can do, found by building small graphs with it, so that the answer cannot go stale. */
#ifndef HR_CATALOG_PROBE_H
#define HR_CATALOG_PROBE_H

#include "ops/op.h"

/* Adds "types", "gradient" and "backends" to `entry`, as hr_describe() gives them. */
HR_MUST_USE hr_status hr_probe_op(const hr_op *op, json_t *entry, hr_error *err);

#endif
