#include "command.h"
#include "npy.h"
#include "print.h"

#include <stdio.h>

static hr_status print_row(const hr_iter *iter, const hr_row *row, const char *npy_folder, uint64_t line,
                           hr_error *err) {
    size_t count;
    const hr_column *columns = hr_iter_columns(iter, &count);
    for (size_t i = 0; npy_folder && i < count; i++) {
        hr_status status =
            save_npy(npy_folder, line, columns[i].name, hr_row_at(row, i), hr_iter_batched(iter), err);
        if (status != HR_OK) return status;
    }
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "{", stdout);
        print_text(columns[i].name);
        fputs(": ", stdout);
        print_value(hr_row_at(row, i), hr_iter_batched(iter));
    }
    puts("}");
    return HR_OK;
}

static hr_status run(const arguments *args, hr_error *err) {
    uint64_t limit = flag_count(args, "limit", UINT64_MAX), epochs = flag_count(args, "epochs", 1);
    const char *npy_folder = flag_text(args, "npy");
    hr_iter *iter;
    hr_status status = open_input(args, &iter, err);
    if (status != HR_OK) return status;
    if (npy_folder) status = make_folders(npy_folder, err);
    if (hr_iter_length(iter) == 0) epochs = 0;
    hr_iter_set_epochs(iter, 0, epochs);
    for (uint64_t line = 0; status == HR_OK && line < limit && epochs > 0 && !ferror(stdout);) {
        hr_row *row;
        status = hr_iter_next(iter, &row, err);
        if (row) status = print_row(iter, row, npy_folder, line++, err);
        epochs -= !row;
        hr_row_free(row);
    }
    hr_iter_free(iter);
    return status;
}

static const flag flags[] = {
    {"limit", FLAG_COUNT, "N", NULL, "Stops after this many lines."},
    {"epochs", FLAG_COUNT, "N", NULL, "How many epochs to print; 1 by default."},
    {"npy", FLAG_TEXT, "DIR", NULL, "Also saves bytes and arrays as DIR/LINE.COLUMN.npy."},
    SHARD_FLAG,
    USAGE_FLAG,
    RUN_FLAGS,
};

const command cat_command = {"cat", "INPUT",        1,  1, "Prints each row or batch as a line of JSON.",
                             flags, COUNTOF(flags), run};
