#include "core/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, LEAST_HUGE_PAGES = 2 };

void hr_ask_for_huge_pages(void *memory, size_t size) {
    size_t lead = (HUGE_PAGE - (uintptr_t)memory % HUGE_PAGE) % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise((uint8_t *)memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *hr_allocate_block(size_t size) {
    size_t alignment = size >= (size_t)LEAST_HUGE_PAGES * HUGE_PAGE ? HUGE_PAGE : HR_CACHE_LINE;
    void *memory = aligned_alloc(alignment, HR_ROUND_UP(HR_MAX(size, 1), alignment));
    if (memory && alignment == HUGE_PAGE) hr_ask_for_huge_pages(memory, size);
    return memory;
}
