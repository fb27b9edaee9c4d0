/* Counting bad rows, and telling the user of each. */
#ifndef HR_ENGINE_PIPELINE_BAD_ROWS_H
#define HR_ENGINE_PIPELINE_BAD_ROWS_H

#include "engine/pipeline/plan.h"

/* One of a list, in the order of the rows. */
typedef struct hr_bad_row {
    struct hr_bad_row *next;
    size_t sample;
    hr_status status;
    bool replaced;
    char message[]; /* the file, the row and the cause */
} hr_bad_row;

HR_MUST_USE hr_status hr_bad_row_create(hr_status status, const char *message, hr_bad_row **out,
                                        hr_error *err);
void hr_bad_rows_free(hr_bad_row *list);

typedef struct {
    uint64_t rows, bad;
} hr_bad_tally;

/* Counts one more bad row among `rows`, out of `expected`. If that is one too many, the tally stays as it
 * was, and the result is the row's own failure. */
HR_MUST_USE hr_status hr_bad_tally_add(hr_bad_tally *tally, const hr_bad_row *row, uint64_t expected,
                                       const hr_row_plan *plan, hr_error *err);

/* Gives a notice, and adds a line to the file of the option "bad_rows". */
HR_MUST_USE hr_status hr_bad_row_report(const hr_bad_row *row, uint64_t epoch, const hr_row_plan *plan,
                                        hr_error *err);

/* Puts a row of the first epoch aside, as bytes that another rank can report. */
HR_MUST_USE hr_status hr_bad_row_keep(const hr_bad_row *row, hr_buffer *kept, hr_error *err);
HR_MUST_USE hr_status hr_bad_rows_report_kept(const hr_buffer *kept, const hr_row_plan *plan, hr_error *err);

#endif
