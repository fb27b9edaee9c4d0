#include "dataset/samplers/classes.h"

#include "dataset/samplers/counts.h"
#include "dataset/samplers/keyed_rows.h"

#include <math.h>
#include <stdlib.h>

static hr_status check_label(double label, hr_error *err) {
    if (!isfinite(label) || label != floor(label))
        return hr_fail(err, HR_ERR_INVALID, "the label is %.15g, but must be a whole number", label);
    /* From there on, different 64-bit labels may have become the same double. */
    if (fabs(label) >= 0x1p53)
        return hr_fail(err, HR_ERR_INVALID, "the label is %.15g, but must lie between -2^53 and 2^53", label);
    return HR_OK;
}

static bool starts_class(const hr_keyed_row *sorted, uint64_t place) {
    return place == 0 || sorted[place].key != sorted[place - 1].key;
}

static hr_status group(const hr_keyed_row *sorted, uint64_t row_count, hr_arena *arena, hr_row_classes *out,
                       hr_error *err) {
    uint64_t class_count = 0;
    for (uint64_t place = 0; place < row_count; place++) class_count += starts_class(sorted, place);
    uint64_t *rows = hr_arena_array(arena, row_count, sizeof *rows);
    out->classes = hr_arena_array(arena, class_count, sizeof *out->classes);
    if (!rows || !out->classes) return hr_fail_memory(err);
    for (uint64_t place = 0; place < row_count; place++) {
        if (starts_class(sorted, place)) out->classes[out->count++].rows = rows + place;
        out->classes[out->count - 1].row_count++;
        rows[place] = sorted[place].row;
    }
    return HR_OK;
}

hr_status hr_row_classes_prepare(hr_stage_context *context, const char *column, const double *labels,
                                 hr_arena *arena, hr_error *err) {
    HR_TRY(hr_sampler_need_end(context, err));
    uint64_t row_count = context->input_count;
    for (uint64_t row = 0; row < row_count; row++) {
        hr_status status = check_label(labels[row], err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "column \"%s\": row %" PRIu64, column, row);
        return status;
    }
    context->prepared = hr_arena_array(arena, 1, sizeof(hr_row_classes));
    if (!context->prepared) return hr_fail_memory(err);
    if (row_count == 0) return HR_OK;

    hr_keyed_row *sorted = calloc(row_count, sizeof *sorted);
    if (!sorted) return hr_fail_memory(err);
    for (uint64_t row = 0; row < row_count; row++) sorted[row] = (hr_keyed_row){labels[row], row};
    hr_keyed_rows_sort(sorted, row_count);
    hr_status status = group(sorted, row_count, arena, context->prepared, err);
    free(sorted);
    return status;
}
