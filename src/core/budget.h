/* One allowance of memory, shared by everything of a pipeline that could grow. Safe from any thread. */
#ifndef HR_CORE_BUDGET_H
#define HR_CORE_BUDGET_H

#include "core/common.h"

#include <stdatomic.h>

typedef struct {
    size_t limit;
    atomic_size_t used;
} hr_budget;

/* For memory that the pipeline can do without. Returns false, and takes nothing, if it does not fit. */
static inline bool hr_budget_try(hr_budget *budget, size_t bytes) {
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed);
    while (used <= budget->limit && bytes <= budget->limit - used)
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes)) return true;
    return false;
}

/* For memory that it cannot do without. This may pass the limit. */
static inline void hr_budget_take(hr_budget *budget, size_t bytes) {
    atomic_fetch_add(&budget->used, bytes);
}

static inline void hr_budget_return(hr_budget *budget, size_t bytes) {
    atomic_fetch_sub(&budget->used, bytes);
}

#endif
