#include "engine/pipeline/slicing.h"

#include "engine/pipeline/iter.h"

bool hr_iter_is_of_rank(const hr_iter *iter, int rank, int world) {
    return iter->plan->options.rank == rank && iter->plan->options.world == world;
}
