/* Finding which of several files, shards or pages holds a row. */
#ifndef HR_CORE_PARTS_H
#define HR_CORE_PARTS_H

#include "core/bytes.h"

/* Of `count` structs, at least one, with a rising uint64_t `first_row`: the position of the last that starts
 * at or before `row`, which passes over empty ones. */
#define HR_PART_OF_ROW(parts, count, row) hr_part_of_row(&(parts)->first_row, count, sizeof *(parts), row)

static inline size_t hr_part_of_row(const uint64_t *first_rows, size_t count, size_t stride, uint64_t row) {
    size_t found = 0;
    for (size_t left = count; left > 1; left -= left / 2)
        if (hr_load_u64le((const uint8_t *)first_rows + (found + left / 2) * stride) <= row)
            found += left / 2;
    return found;
}

#endif
