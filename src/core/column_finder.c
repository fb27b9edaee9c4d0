#include "core/column_finder.h"

#include <stdlib.h>
#include <string.h>

enum { SEARCHES_BEFORE_SORTING = 16 };

static int compare_columns(const void *a, const void *b) {
    return strcmp((*(const hr_column *const *)a)->name, (*(const hr_column *const *)b)->name);
}

/* Without the memory, searches stay slow. */
static void sort_by_name(hr_column_finder *finder) {
    const hr_schema *schema = finder->schema;
    finder->by_name = hr_arena_array(finder->arena, schema->column_count, sizeof(hr_column *));
    if (!finder->by_name) return;
    for (size_t i = 0; i < schema->column_count; i++) finder->by_name[i] = &schema->columns[i];
    qsort(finder->by_name, schema->column_count, sizeof(hr_column *), compare_columns);
}

static int search(hr_column_finder *finder, const char *name) {
    const hr_schema *schema = finder->schema;
    if (finder->searches++ == SEARCHES_BEFORE_SORTING) sort_by_name(finder);
    if (!finder->by_name) return hr_schema_find(schema, name);
    const hr_column *wanted = &(hr_column){.name = name};
    const hr_column *const *found =
        bsearch(&wanted, finder->by_name, schema->column_count, sizeof(hr_column *), compare_columns);
    return found ? (int)(*found - schema->columns) : -1;
}

int hr_find_column(hr_column_finder *finder, const char *name) {
    const hr_schema *schema = finder->schema;
    bool is_next =
        finder->next < schema->column_count && strcmp(schema->columns[finder->next].name, name) == 0;
    int found = is_next ? (int)finder->next : search(finder, name);
    finder->next = (size_t)found + 1;
    return found;
}

hr_status hr_require_column(hr_column_finder *finder, const char *name, size_t *out, hr_error *err) {
    int found = hr_find_column(finder, name);
    if (found < 0) return hr_schema_require(finder->schema, name, out, err); /* for its message */
    *out = (size_t)found;
    return HR_OK;
}
