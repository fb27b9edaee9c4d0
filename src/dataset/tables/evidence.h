/* Choosing a column's type from all of its cells. */
#ifndef HR_DATASET_TABLES_EVIDENCE_H
#define HR_DATASET_TABLES_EVIDENCE_H

#include "dataset/sequential/sequential.h"
#include "dataset/tables/cell.h"

typedef struct {
    uint64_t file, row;
    hr_cell_excerpt excerpt; /* empty if there is no such cell */
} hr_witness;

/* Starts as {0}. Saved indexes hold it as it lies in memory. */
typedef struct {
    uint64_t kinds; /* of hr_cell_kind */
    uint64_t numbers, texts;
    hr_witness text, marked; /* the first that is no number, and the first number whose mark is in doubt */
} hr_evidence;

void hr_evidence_add(hr_evidence *evidence, hr_cell_kind kind, hr_span text, uint64_t row);

/* Adds what was seen in file number `file`. */
void hr_evidence_merge(hr_evidence *total, const hr_evidence *part, size_t file);

/* The narrowest of bool, int64, float64 and string that holds every cell. */
hr_dtype hr_evidence_type(const hr_evidence *evidence);

/* Gives a notice if a column became text that a person would expect to be numbers, or is rounded. */
void hr_evidence_explain(const hr_evidence *evidence, const char *column, const hr_sequential *source);

/* "FILE: row N has "TEXT"". */
hr_error hr_witness_describe(const hr_witness *witness, const hr_sequential *source);

#endif
