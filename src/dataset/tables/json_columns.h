/* Finding the columns of JSON Lines from all of their objects, and giving a member as its column's value. */
#ifndef HR_DATASET_TABLES_JSON_COLUMNS_H
#define HR_DATASET_TABLES_JSON_COLUMNS_H

#include "dataset/tables/evidence.h"
#include "dataset/tables/json_line.h"

/* Starts as {0}. Saved indexes hold it as it lies in memory. */
typedef struct {
    hr_evidence cells;
    uint64_t rows;      /* that have a value, other than null or [] */
    uint64_t last_row;  /* that had the key, counting from 1 */
    uint64_t has_value; /* other than {} */
    uint64_t has_shape, has_empty_list, is_irregular;
    int64_t rank, dims[HR_MAX_RANK]; /* -1 where they differ */
} hr_json_evidence;

void hr_json_evidence_add(hr_json_evidence *evidence, const hr_json_value *value, uint64_t row);
void hr_json_evidence_merge(hr_json_evidence *total, const hr_json_evidence *part, size_t file);

typedef struct {
    hr_column column;
    bool is_verbatim; /* its values fit no tensor, so they are given as JSON text */
} hr_json_column;

/* Fills in all but the name. `rows` counts every object; `given` is NULL unless the type was asked for. */
void hr_json_column_settle(hr_json_column *out, hr_json_evidence *evidence, uint64_t rows,
                           const hr_dtype *given);

/* `value` is NULL where the object lacks the member. `fill` is what a missing string becomes, or NULL. */
HR_MUST_USE hr_status hr_json_column_read(const hr_json_column *column, const hr_json_value *value,
                                          const char *fill, hr_arena *arena, hr_tensor *out, hr_error *err);

#endif
