/* What the rows of a data set look like. */
#ifndef HR_CORE_SCHEMA_H
#define HR_CORE_SCHEMA_H

#include "core/tensor.h"

/* A view: whoever hands one out owns what it points at. */
typedef struct {
    const hr_column *columns;
    size_t column_count;
    const char *const *classes; /* names by label */
    size_t class_count;
    const char *picture_column; /* the bytes column whose every value should be a picture, or NULL */
    bool batched;               /* each row is a batch: the first axis of every column counts its samples */
} hr_schema;

/* The position of a column, or -1. */
int hr_schema_find(const hr_schema *schema, const char *name);

/* The same, but a missing column is HR_ERR_INVALID, with the nearest name offered. */
HR_MUST_USE hr_status hr_schema_require(const hr_schema *schema, const char *name, size_t *out,
                                        hr_error *err);

/* Refuses a schema without columns, or with a nameless, repeated or impossible one. */
HR_MUST_USE hr_status hr_schema_check(const hr_schema *schema, hr_error *err);

HR_MUST_USE hr_status hr_schema_clone(hr_schema *out, const hr_schema *in, hr_arena *arena, hr_error *err);

/* Makes the axes unknown in which `other` differs. Returns false, leaving `column` alone, if the type or the
 * rank does. */
bool hr_column_widen(hr_column *column, const hr_column *other);

/* HR_ERR_TYPE, naming the column and both forms, unless `value` fits `column`. */
HR_MUST_USE hr_status hr_column_check_value(const hr_column *column, const hr_tensor *value, hr_error *err);

#endif
