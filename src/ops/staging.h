/* Runs an operator's own kernel, which is the host's, on copies of an accelerator's tensors. */
#ifndef HR_OPS_STAGING_H
#define HR_OPS_STAGING_H

#include "ops/backend.h"

extern const hr_kernel hr_staging_kernel;

#endif
