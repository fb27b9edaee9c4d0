/* What the text of one cell is, and its value in a column's type. */
#ifndef HR_DATASET_TABLES_CELL_H
#define HR_DATASET_TABLES_CELL_H

#include "core/tensor.h"

/* Bits, so that a column can collect them. Saved indexes hold them. */
typedef enum {
    HR_CELL_MISSING = 1 << 0,
    HR_CELL_BOOL = 1 << 1,
    HR_CELL_INTEGER = 1 << 2,
    HR_CELL_LARGE = 1 << 3,          /* an int64 that a float64 cannot hold */
    HR_CELL_HUGE = 1 << 4,           /* a whole number beyond int64 */
    HR_CELL_REAL = 1 << 5,           /* 1.5, 1e9, inf */
    HR_CELL_COMMA = 1 << 6,          /* 1,5 */
    HR_CELL_DOUBTFUL_POINT = 1 << 7, /* 1.234, which some write for a thousand and more */
    HR_CELL_DOUBTFUL_COMMA = 1 << 8, /* 1,234 */
    HR_CELL_PADDED = 1 << 9,         /* 007 */
    HR_CELL_FOREIGN = 1 << 10,       /* a number only with other marks for decimals or thousands */
    HR_CELL_TEXT = 1 << 11,

    HR_CELLS_WHOLE = HR_CELL_INTEGER | HR_CELL_LARGE | HR_CELL_HUGE,
    HR_CELLS_WITH_POINT = HR_CELL_REAL | HR_CELL_DOUBTFUL_POINT,
    HR_CELLS_WITH_COMMA = HR_CELL_COMMA | HR_CELL_DOUBTFUL_COMMA,
    HR_CELLS_NUMBER = HR_CELLS_WHOLE | HR_CELLS_WITH_POINT | HR_CELLS_WITH_COMMA,
} hr_cell_kind;

typedef struct {
    char decimal;   /* 0: a point or a comma */
    char thousands; /* 0: none */
} hr_number_style;

/* Without the spaces around it. */
hr_span hr_cell_trim(hr_span text);

/* Never HR_CELL_MISSING: the format knows what stands for that. */
hr_cell_kind hr_cell_classify(hr_span text, hr_number_style style);

/* Stores element `index` of a bool or number tensor. Text that the type cannot hold is HR_ERR_TYPE. */
HR_MUST_USE hr_status hr_cell_store(hr_span text, hr_number_style style, hr_tensor *tensor, size_t index,
                                    hr_error *err);

/* Stores NaN; or, as a string, `fill` unless that is NULL. The other types cannot be missing: HR_ERR_TYPE. */
HR_MUST_USE hr_status hr_cell_store_missing(const char *fill, hr_tensor *tensor, size_t index, hr_error *err);

/* A missing string is a lone NUL, which no text file gives. */
static inline bool hr_string_is_missing(hr_span text) {
    return text.size == 1 && text.data[0] == 0;
}

/* For messages: the start of a cell, as valid UTF-8 on one line. */
typedef struct {
    char text[48];
} hr_cell_excerpt;
hr_cell_excerpt hr_cell_quote(hr_span text);

#endif
