/* What CSV and JSON Lines share: types by name, files that rows name, and labels. */
#ifndef HR_DATASET_TABLES_TABLE_H
#define HR_DATASET_TABLES_TABLE_H

#include "dataset/sequential/sequential.h"
#include "dataset/tables/encoding.h"

typedef struct {
    hr_source_files files;
    int encoding;
    hr_text_list types;
    const char *missing_text;
    const char *file_column, *file_root, *file_suffix, *file_as;
    const char *label_column;
    hr_text_list classes;
} hr_table_params;

/* clang-format off */
#define HR_TABLE_PARAMS \
    {HR_USAGE_PARAM, .doc = "Not used: a table has no splits."}, \
    {HR_ENCODING_PARAM(hr_table_params)}, \
    {HR_PARAM(hr_table_params, types, TEXTS), .fallback = "null", \
     .doc = "Each \"COLUMN:TYPE\", or a bare type for all other columns. A value that does not fit is a bad " \
            "row. By default bool, int64, float64 or string, as the whole of the files requires."}, \
    {HR_PARAM(hr_table_params, missing_text, TEXT), .fallback = "null", \
     .doc = "What a missing string becomes. By default a lone NUL, which prints as null."}, \
    {HR_PARAM(hr_table_params, file_column, TEXT), .fallback = "null", \
     .doc = "A column of paths, whose files are read into a further column of bytes."}, \
    {HR_PARAM(hr_table_params, file_root, TEXT), .fallback = "null", .is_path = true, \
     .doc = "Where those paths start; by default, the table's own folder."}, \
    {HR_PARAM(hr_table_params, file_suffix, TEXT), .fallback = "null", .doc = "Added to each, such as \".jpg\"."}, \
    {HR_PARAM(hr_table_params, file_as, TEXT), .fallback = "null", \
     .doc = "The name of that column. By default audio if the first path is of a sound, and otherwise image."}, \
    {HR_PARAM(hr_table_params, label_column, TEXT), .fallback = "null", \
     .doc = "A column to give as label (int32). Text is numbered by its class; whole numbers stay."}, \
    {HR_PARAM(hr_table_params, classes, TEXTS), .fallback = "null", .min_count = 1, \
     .doc = "The classes in label order. By default those that occur, sorted bytewise."}
/* clang-format on */

typedef struct hr_class_entry hr_class_entry;
typedef struct hr_given_type hr_given_type;

/* The first member of a table's own struct. */
typedef struct {
    hr_sequential records;
    const hr_table_params *params;
    const hr_given_type *given_types; /* by column name; one for each of the parameters' */
    hr_arena scratch;                 /* for opening; the format's `close` frees it */

    /* Those of hr_table_add_columns(). A column that is not there is -1. */
    hr_source_methods methods;
    const hr_source_methods *plain_methods;
    int path_at, bytes_at, class_at, label_at;
    const hr_class_entry *classes; /* by name */
    const char **roots;            /* by file */
} hr_table_source;

/* A descriptor's `check`. */
HR_MUST_USE hr_status hr_table_check_params(const void *params, hr_error *err);

/* A kind's `revision`. */
unsigned hr_table_revision(const hr_column *column);

/* The first step of opening. */
HR_MUST_USE hr_status hr_table_set_params(hr_table_source *table, const hr_table_params *params,
                                          hr_error *err);

/* Whether the parameters give a column's type, by its name or, with `or_default`, for all. */
bool hr_table_given_type(const hr_table_source *table, hr_span column, bool or_default, hr_dtype *out);

/* Checks the schema of an opened table, and adds the columns that "file_column" and "label_column" ask for.
 */
HR_MUST_USE hr_status hr_table_add_columns(hr_table_source *table, hr_error *err);

static inline hr_span hr_span_of_text(const char *text) {
    return (hr_span){(const uint8_t *)text, __builtin_strlen(text)};
}

static inline bool hr_span_equals(hr_span span, const char *text, size_t size) {
    return span.size == size && __builtin_memcmp(span.data, text, size) == 0;
}

static inline int hr_span_compare(hr_span a, hr_span b) {
    int order = __builtin_memcmp(a.data, b.data, HR_MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Refuses a name in "types" that is not a column's. */
HR_MUST_USE hr_status hr_table_check_type_names(const hr_table_params *params, const hr_schema *schema,
                                                hr_arena *arena, hr_error *err);

#endif
