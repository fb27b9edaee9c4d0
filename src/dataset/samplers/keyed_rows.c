#include "dataset/samplers/keyed_rows.h"

#include <stdlib.h>

static int compare(const void *first, const void *second) {
    const hr_keyed_row *a = first, *b = second;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

void hr_keyed_rows_sort(hr_keyed_row *rows, size_t count) {
    qsort(rows, count, sizeof *rows, compare);
}
