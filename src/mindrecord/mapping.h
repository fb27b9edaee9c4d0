/* How the columns of any schema are stored in the few kinds of field that MindRecord has. */
#ifndef HR_MINDRECORD_MAPPING_H
#define HR_MINDRECORD_MAPPING_H

#include "core/schema.h"

/* A column as MindSpore sees it. */
typedef struct {
    const char *name;
    hr_dtype type; /* int32, int64, float32, float64, string or bytes */
    hr_shape shape;
    size_t column;
    bool in_blob;
    bool has_row_shape; /* a value's size does not tell its shape, so the raw record does */
} hr_record_field;

typedef struct {
    hr_schema schema;
    const hr_record_field *fields; /* one for each column, in bytewise order of their names */
    size_t field_count, blob_field_count;
    const size_t *field_of_column;
} hr_record_mapping;

bool hr_record_is_field_name(const char *name);

/* Copies the schema, and makes up a field name for each column whose own is not allowed. */
HR_MUST_USE hr_status hr_record_map_schema(const hr_schema *schema, hr_arena *arena, hr_record_mapping *out,
                                           hr_error *err);

/* The same, with a field name given for each column. */
HR_MUST_USE hr_status hr_record_map_to_names(const hr_schema *schema, const char *const *names,
                                             hr_arena *arena, hr_record_mapping *out, hr_error *err);

/* The position of a field, or -1. */
int hr_record_find_field(const hr_record_mapping *mapping, hr_span name);

/* Whether MindSpore would see the same fields in both. */
bool hr_record_same_fields(const hr_record_mapping *a, const hr_record_mapping *b);

/* HR_ERR_TYPE, with the first difference, unless both have the same columns, fields and classes. */
HR_MUST_USE hr_status hr_record_check_same_mapping(const hr_record_mapping *found,
                                                   const hr_record_mapping *expected, hr_error *err);

#endif
