/* Finding many of a schema's columns by name, in less than the square of their number. */
#ifndef HR_CORE_COLUMN_FINDER_H
#define HR_CORE_COLUMN_FINDER_H

#include "core/schema.h"

/* Starts with the first two fields set. The schema must not change while it is in use. */
typedef struct {
    const hr_schema *schema;
    hr_arena *arena;
    size_t next, searches;
    const hr_column **by_name;
} hr_column_finder;

/* As hr_schema_find() and hr_schema_require(). */
int hr_find_column(hr_column_finder *finder, const char *name);
HR_MUST_USE hr_status hr_require_column(hr_column_finder *finder, const char *name, size_t *out,
                                        hr_error *err);

#endif
