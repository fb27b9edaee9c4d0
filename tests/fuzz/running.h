/* What the fuzz targets do with a pipeline: take its first rows, unless that is slow. */
#ifndef TESTS_FUZZ_RUNNING_H
#define TESTS_FUZZ_RUNNING_H

#include "fuzz.h"
#include "headrace/iter.h"

#include <stdlib.h>

/* A pipeline may rightly ask for a billion rows to be skipped. */
static inline bool is_short_work(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context, (void)task;
    return total != 0 && done < 1000;
}

/* Numbers, lists, text and boxes. Gives the name within fuzz_folder(). */
static inline const char *write_rows(void) {
    static const char rows[] =
        "{\"label\":0,\"x\":0.5,\"ids\":[1,2,3],\"text\":\"A b, c\",\"boxes\":[[0.0,1,2,3]]}\n"
        "{\"label\":1,\"x\":-2,\"ids\":[4],\"text\":\"12\",\"boxes\":[[1,1,9,9],[2,0,1,1]]}\n"
        "{\"label\":2,\"x\":null,\"ids\":[],\"text\":\"\",\"boxes\":[[0,0,0,0]]}\n"
        "{\"label\":1,\"x\":1e9,\"ids\":[5,6,7,8,9],\"text\":\"\\u4e2d \\u00c9\",\"boxes\":[[3,3,1,1]]}\n";
    fuzz_write("rows.jsonl", (hr_span){(const uint8_t *)rows, sizeof rows - 1});
    return "rows.jsonl";
}

static inline bool has_gone_well(hr_status status, const hr_error *err) {
    if (status != HR_OK && !err->message[0]) abort();
    return status == HR_OK;
}

/* The end of an epoch counts as a row. */
static inline bool take_rows(hr_iter *iter, int count) {
    size_t columns;
    hr_iter_columns(iter, &columns);
    for (int i = 0; i < count; i++) {
        hr_row *row;
        hr_error err = {0};
        if (!has_gone_well(hr_iter_next(iter, &row, &err), &err)) return false;
        for (size_t column = 0; row && column < columns; column++) fuzz_touch(hr_row_at(row, column));
        hr_row_free(row);
    }
    return true;
}

#endif
