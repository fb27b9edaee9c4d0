#include "command.h"
#include "sample_text.h"

#include <stdio.h>

static void print_lines(const json_t *report) {
    size_t index;
    const json_t *line;
    json_array_foreach(json_object_get(report, "lines"), index, line) {
        printf("line %zu: ", index);
        print_sample(line);
    }
}

static hr_status write_sheet(const arguments *args, hr_iter *iter, char **report, hr_error *err) {
    static const char *const names[] = {"rows", "versions", "cell", "column", "force"};
    hr_arg options[COUNTOF(names) + 1] = {0}, *next = options;
    for (size_t i = 0; i < COUNTOF(names); i++)
        if (flag_value(args, names[i])) *next++ = *flag_value(args, names[i]);
    hr_iter_seek(iter, flag_count(args, "epoch", 0), 0);
    hr_status status = hr_preview(iter, args->operands[1], options, report, err);
    if (status == HR_ERR_EXISTS) suggest_force(err);
    return status;
}

static hr_status run(const arguments *args, hr_error *err) {
    hr_iter *iter;
    char *report = NULL;
    hr_status status = open_input(args, &iter, err);
    if (status == HR_OK) status = write_sheet(args, iter, &report, err);
    hr_iter_free(iter);
    return status == HR_OK ? print_report(report, flag_value(args, "json"), print_lines, err) : status;
}

static const flag flags[] = {
    {"rows", FLAG_COUNT, "N", NULL, "The samples to show, a line each; 8 by default."},
    {"versions", FLAG_COUNT, "K", NULL,
     "The pipeline's own version of each, and further draws; 4 in all by default."},
    {"cell", FLAG_COUNT, "PIXELS", NULL, "The side of each picture's room; 224 by default."},
    {"column", FLAG_TEXT, "NAME", NULL, "The column to show; by default, the first that holds pictures."},
    {"epoch", FLAG_COUNT, "E", NULL, "The epoch whose first samples are shown; 0 by default."},
    {"force", FLAG_ON, NULL, NULL, "Replaces OUT.png."},
    JSON_FLAG,
    USAGE_FLAG,
    RUN_FLAGS,
};

const command preview_command = {
    "preview", "INPUT OUT.png", 2,  2, "Draws a sheet of originals beside their augmented versions.",
    flags,     COUNTOF(flags),  run};
