#include "command.h"
#include "npy.h"
#include "print.h"
#include "terminal.h"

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

static hr_status print_rows(const arguments *args, hr_iter *iter, bool *all_printed, hr_error *err) {
    uint64_t limit = flag_count(args, "limit", UINT64_MAX), epochs = flag_count(args, "epochs", 1);
    const char *npy_folder = flag_text(args, "npy");
    if (hr_iter_length(iter) == 0 && limit > 0 && hr_iter_epoch(iter) < epochs) hr_iter_seek(iter, epochs, 0);
    hr_status status = HR_OK;
    for (uint64_t line = 0;
         status == HR_OK && line < limit && hr_iter_epoch(iter) < epochs && !ferror(stdout);) {
        if (is_interrupted()) return fail(err, HR_ERR_CANCELLED, "interrupted");
        hr_row *row;
        status = hr_iter_next(iter, &row, err);
        if (row) status = hr_row_to_host(row, err);
        if (row && status == HR_OK) status = print_row(iter, row, npy_folder, line++, err);
        *all_printed = !row || status == HR_OK;
        hr_row_free(row);
    }
    return status;
}

static hr_status run(const arguments *args, hr_error *err) {
    const char *resumed = flag_text(args, "resume"), *saved = flag_text(args, "save-state");
    hr_iter *iter;
    hr_status status = open_input(args, &iter, err);
    if (status != HR_OK) return status;
    hr_iter_set_epochs(iter, 0, flag_count(args, "epochs", 1));
    if (resumed) status = hr_iter_resume(iter, resumed, err);
    if (status == HR_OK && flag_text(args, "npy")) status = make_folders(flag_text(args, "npy"), err);
    if (status == HR_OK && saved) catch_interrupts();
    bool all_printed = status == HR_OK;
    if (status == HR_OK) status = print_rows(args, iter, &all_printed, err);

    /* Even after a bad row or Ctrl-C, but never past a row that did not reach the output. */
    if (saved && all_printed && fflush(stdout) == 0 && !ferror(stdout)) {
        hr_error cause;
        hr_status saving = hr_iter_save(iter, saved, &cause);
        if (saving != HR_OK && status != HR_OK) terminal_observer.notice(NULL, cause.message);
        if (saving != HR_OK && status == HR_OK) status = fail(err, saving, "%s", cause.message);
    }
    hr_iter_free(iter);
    return status;
}

static const flag flags[] = {
    {"limit", FLAG_COUNT, "N", NULL, "Stops after this many lines."},
    {"epochs", FLAG_COUNT, "N", NULL, "The epochs to print, counted from the very start; 1 by default."},
    {"resume", FLAG_TEXT, "FILE", NULL, "Goes on from a saved state."},
    {"save-state", FLAG_TEXT, "FILE", NULL, "Saves the position after the last line printed."},
    {"npy", FLAG_TEXT, "DIR", NULL, "Also saves bytes and arrays as DIR/LINE.COLUMN.npy."},
    SHARD_FLAG,
    USAGE_FLAG,
    BAD_ROWS_FLAG,
    RUN_FLAGS,
};

const command cat_command = {"cat", "INPUT",        1,  1, "Prints each row or batch as a line of JSON.",
                             flags, COUNTOF(flags), run};
