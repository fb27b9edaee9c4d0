/* Delimited text as a source, for the data sets that are made of it. */
#ifndef HR_DATASET_TABLES_CSV_H
#define HR_DATASET_TABLES_CSV_H

#include "dataset/tables/evidence.h"
#include "dataset/tables/table.h"

enum { HR_CSV_HEADER_AUTO, HR_CSV_HEADER_PRESENT, HR_CSV_HEADER_ABSENT };
enum { HR_CSV_QUOTES_AUTO, HR_CSV_QUOTES_SYNTAX, HR_CSV_QUOTES_TEXT };

typedef struct {
    hr_table_params table;
    const char *field_delim, *decimal, *thousands;
    int header, quotes;
    int64_t skip_lines; /* -1: a title is looked for */
    hr_text_list column_names, missing;
} hr_csv_params;

typedef struct {
    hr_table_source table;
    struct hr_csv_file *files;
    size_t width;          /* the fields of a row */
    hr_evidence *evidence; /* by field: of the file being surveyed, and at last of all */
    hr_column *columns;
    size_t *field_of, column_count; /* by column */
} hr_csv_source;

/* `source` is an hr_csv_source, and `params` are hr_csv_params that outlive it. */
HR_MUST_USE hr_status hr_csv_open(hr_source *source, const void *params, hr_error *err);

static inline bool hr_csv_is_missing(const hr_csv_params *params, hr_span text) {
    for (size_t i = 0; i < params->missing.count; i++) {
        const char *word = params->missing.values[i];
        if (text.size == 0
                ? word[0] == '\0'
                : text.data[0] == (uint8_t)word[0] && hr_span_equals(text, word, __builtin_strlen(word)))
            return true;
    }
    return false;
}

#endif
