#include "engine/pipeline/row.h"

/* The planner refuses "cuda" so far, so every row is on the host. */
bool hr_row_is_on_device(const hr_row *row, size_t column) {
    (void)row, (void)column;
    return false;
}

hr_status hr_row_use_on_stream(hr_row *row, void *cuda_stream, hr_error *err) {
    (void)row, (void)cuda_stream, (void)err;
    return HR_OK;
}
