/* Small helpers that every folder uses. */
#ifndef HR_CORE_COMMON_H
#define HR_CORE_COMMON_H

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HR_COUNTOF(array) (sizeof(array) / sizeof((array)[0]))
#define HR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HR_CLAMP(value, low, high) HR_MIN(HR_MAX(value, low), high)
#define HR_CEIL_DIV(value, divisor) (((value) + (divisor)-1) / (divisor))
#define HR_ROUND_UP(value, multiple) (HR_CEIL_DIV(value, multiple) * (multiple))

#define HR_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define HR_ALWAYS_INLINE static inline __attribute__((always_inline))
#define HR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Bytewise order for qsort() and bsearch(), of elements that are or begin with a pointer to text. */
static inline int hr_compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are read as they lie in memory");
static_assert(sizeof(size_t) == 8, "file sizes and row counts are kept in size_t");

#endif
