/* Going through one line of JSON without building a tree. Besides the standard it takes NaN and Infinity,
 * which Python writes, and whole numbers of any size. */
#ifndef HR_DATASET_TABLES_JSON_LINE_H
#define HR_DATASET_TABLES_JSON_LINE_H

#include "dataset/tables/cell.h"

/* An object with a longer name is handed over whole, since each of its members would repeat the name. */
enum { HR_LONGEST_OUTER_NAME = 256 };

typedef struct {
    hr_span text;   /* as written */
    unsigned kinds; /* of hr_cell_kind: its own, or those of an array's elements */
    hr_shape shape;
    bool is_irregular;    /* it is or holds an object, or its lists are uneven or too deep */
    bool is_empty_object; /* it would have been handed over by its members, but has none */
} hr_json_value;

typedef struct {
    /* Whether an object is handed over whole, rather than by its members, which are named "outer.inner". */
    bool (*keeps_whole)(void *context, hr_span name);
    hr_status (*member)(void *context, hr_span name, const hr_json_value *value, hr_error *err);
    void *context;
} hr_json_visitor;

/* `line` must be one object. Bad syntax is HR_ERR_CORRUPT, which may come after some members; and too
 * deep a value is HR_ERR_UNSUPPORTED. */
HR_MUST_USE hr_status hr_json_visit(hr_span line, const hr_json_visitor *visitor, hr_arena *arena,
                                    hr_error *err);

/* Takes the next element, as written, off the text of a value that is not irregular. */
hr_span hr_json_next_element(hr_span *rest);

/* From a string as written, with its quotes. */
HR_MUST_USE hr_status hr_json_unquote(hr_span written, hr_arena *arena, hr_span *out, hr_error *err);

#endif
