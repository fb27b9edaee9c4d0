/* Values that depend only on their row, for the tests of this folder. Safe from several threads. */
#ifndef TESTS_DATASET_CACHE_VALUES_H
#define TESTS_DATASET_CACHE_VALUES_H

#include "dataset/cache/cache.h"
#include "support/test.h"

/* A gigabyte, for tests that are not about the budget. */
hr_budget *ample_budget(void);

/* `name` is a folder within the test's own, or NULL for memory. */
hr_cache *open_cache(const char *name, hr_budget *budget);

/* The bytes of a row's value, which do not compress. */
void fill_row(uint8_t *bytes, size_t size, uint64_t row);

void put_rows(hr_cache *cache, uint64_t first, uint64_t end, size_t size);

/* How many of the rows the cache has. A wrong value fails the test. */
uint64_t count_rows(hr_cache *cache, uint64_t first, uint64_t end, size_t size);

/* The same, through a handle of its own. */
uint64_t count_rows_in(const char *name, uint64_t first, uint64_t end, size_t size);

void fill_cache(const char *name, uint64_t rows, size_t size);

/* The database of the cache in the folder "cache". */
const char *database_path(void);
uint64_t database_size(void);

void assert_one_notice(const char *words);

#endif
