/* The records and fields of delimited text. */
#ifndef HR_DATASET_TABLES_CSV_SYNTAX_H
#define HR_DATASET_TABLES_CSV_SYNTAX_H

#include "dataset/tables/lines.h"

typedef struct {
    hr_text_form form;
    char delimiter;
    bool has_quotes;
    bool doubts_quotes; /* quotes that join lines which are each a whole row are taken for stray ones */
    bool is_spaced;     /* spaces around fields are layout */
} hr_csv_dialect;

typedef struct {
    hr_span text;
    bool is_quoted;
} hr_csv_field;

/* An hr_measure_fn. A quote that is not properly closed takes no further lines with it. */
size_t hr_csv_measure(const hr_text_form *form, hr_span bytes, bool is_last);

/* Decodes a record, and stores up to `capacity` of its fields. *count is how many it has, without empty ones
 * at the end that are beyond `capacity`. */
HR_MUST_USE hr_status hr_csv_split(const hr_csv_dialect *dialect, hr_span record, hr_arena *arena,
                                   hr_csv_field *fields, size_t capacity, size_t *count, hr_error *err);

/* What an empty row is made of, for hr_record_is_blank(). */
#define HR_CSV_BLANKS(dialect) ((const char[]){(dialect)->delimiter, ' ', '\t', '\x1A', '\0'})

#endif
