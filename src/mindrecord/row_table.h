/* Where each record of a run starts, found by following the lengths in the page itself. */
#ifndef HR_MINDRECORD_ROW_TABLE_H
#define HR_MINDRECORD_ROW_TABLE_H

#include "core/file.h"
#include "core/limits.h"
#include "mindrecord/format.h"

typedef struct {
    hr_extent run;
    const uint8_t *kept; /* the bytes of the whole run, or NULL */
    bool is_from_index;  /* so each record's length is still to be compared */
    uint32_t starts[];   /* of each record's length within the run; then the run's size */
} hr_row_table;

/* The records must fill the run exactly. With `keep`, the table holds their bytes. Release it with free(). */
HR_MUST_USE hr_status hr_row_table_build(hr_file *file, const hr_record_geometry *geometry,
                                         const hr_record_group *group, hr_record_kind kind, bool keep,
                                         hr_row_table **out, hr_error *err);

/* The same for blob records, from a remote shard's index, because following their lengths would download the
 * whole page. NULL if the index does not fit the group. */
hr_row_table *hr_row_table_from_index(hr_file *file, hr_file *index, const hr_record_geometry *geometry,
                                      const hr_record_group *group);

/* Before a record of such a table is believed. */
HR_MUST_USE hr_status hr_row_table_confirm(const hr_row_table *table, size_t index, hr_error *err);

static inline hr_extent hr_run_extent(hr_file *file, const hr_record_geometry *geometry,
                                      const hr_record_run *run) {
    return (hr_extent){file, hr_record_page_start(geometry, run->page) + run->offset, run->size};
}

/* `index` counts from the group's first row. */
static inline hr_extent hr_row_table_locate(const hr_row_table *table, size_t index) {
    uint32_t start = table->starts[index] + HR_RECORD_PREFIX;
    return (hr_extent){table->run.file, table->run.offset + start, table->starts[index + 1] - start};
}

/* The payload of a record: in the table if it keeps its bytes, otherwise read into `arena`. */
HR_MUST_USE hr_status hr_row_table_read(const hr_row_table *table, size_t index, hr_arena *arena,
                                        hr_span *out, hr_error *err);

HR_MUST_USE hr_status hr_extent_read(hr_extent extent, hr_arena *arena, hr_span *out, hr_error *err);

/* Both tables of a group, for going through all of its rows once. */
typedef struct {
    hr_row_table *tables[HR_RECORD_KINDS];
} hr_group_rows;

/* Free `*out` even after a failure. Messages name the file. */
HR_MUST_USE hr_status hr_group_rows_load(hr_file *file, const hr_record_geometry *geometry,
                                         const hr_record_group *group, hr_group_rows *out, hr_error *err);
void hr_group_rows_free(hr_group_rows *rows);

#endif
