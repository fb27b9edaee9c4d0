/* Working out from the start of a file how its table is laid out. */
#ifndef HR_DATASET_TABLES_CSV_LAYOUT_H
#define HR_DATASET_TABLES_CSV_LAYOUT_H

#include "dataset/tables/csv.h"
#include "dataset/tables/csv_syntax.h"

typedef struct {
    hr_csv_dialect dialect; /* its form starts after the header */
    size_t width;           /* of the header, or of most rows; 0 for an empty file */
    hr_span header;         /* the record; empty if there is none */
    size_t title_lines;     /* that were found above the header */
    bool doubts_header;     /* it was taken to have none */
    bool doubts_quotes;     /* they were taken to be plain text */
} hr_csv_layout;

/* Finds what `params` leave open. An ambiguous file is an error that names the option that settles it. The
 * header is copied to `arena`. */
HR_MUST_USE hr_status hr_csv_find_layout(hr_input *input, const hr_csv_params *params, hr_arena *arena,
                                         hr_csv_layout *out, hr_error *err);

#endif
