/* Huge pages, which spare large blocks thousands of page faults and translation misses. */
#ifndef HR_CORE_PAGES_H
#define HR_CORE_PAGES_H

#include "core/common.h"

enum { HR_CACHE_LINE = 64 };

/* For those that lie wholly within the block. Only a hint. */
void hr_ask_for_huge_pages(void *memory, size_t size);

/* Aligned to a cache line, and on huge pages if it fills a few. Free it with free(). NULL when memory is
 * short. */
void *hr_allocate_block(size_t size);

#endif
