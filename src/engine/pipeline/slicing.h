/* Which rank's share of the data an iterator gives. */
#ifndef HR_ENGINE_PIPELINE_SLICING_H
#define HR_ENGINE_PIPELINE_SLICING_H

#include "headrace/iter.h"

bool hr_iter_is_of_rank(const hr_iter *iter, int rank, int world);

#endif
