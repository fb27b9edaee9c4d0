#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <stdio.h>

enum { CLASSES_SHOWN = 5 };

static void print_count(uint64_t count, const char *if_endless) {
    if (count == HR_ENDLESS)
        fputs(if_endless, stdout);
    else
        printf("%" PRIu64, count);
}

/* Bytes are uint8 of a length that varies, as in `cat`. */
static void print_column_json(const hr_column *column) {
    bool is_bytes = column->dtype == HR_BYTES;
    hr_shape shape = column->shape;
    if (is_bytes && shape.rank < HR_MAX_RANK) shape.dims[shape.rank++] = -1;
    fputs("{\"name\": ", stdout);
    print_text(column->name);
    printf(", \"dtype\": \"%s\", \"shape\": ", hr_dtype_name(is_bytes ? HR_U8 : column->dtype));
    print_shape(&shape);
    fputs(is_bytes ? ", \"bytes\": true}" : "}", stdout);
}

static void print_json(const hr_iter *iter) {
    fputs("{\"rows\": ", stdout);
    print_count(hr_iter_samples(iter), "null");
    if (hr_iter_batched(iter)) {
        fputs(", \"batches\": ", stdout);
        print_count(hr_iter_length(iter), "null");
    }
    size_t count;
    const hr_column *columns = hr_iter_columns(iter, &count);
    fputs(", \"columns\": [", stdout);
    for (size_t i = 0; i < count; i++) {
        if (i) fputs(", ", stdout);
        print_column_json(&columns[i]);
    }
    const char *const *classes = hr_iter_classes(iter, &count);
    fputs("], \"classes\": [", stdout);
    for (size_t i = 0; i < count; i++) {
        if (i) fputs(", ", stdout);
        print_text(classes[i]);
    }
    puts("]}");
}

static void print_summary(const hr_iter *iter) {
    fputs("rows     ", stdout);
    print_count(hr_iter_samples(iter), "endless");
    if (hr_iter_batched(iter)) {
        fputs("\nbatches  ", stdout);
        print_count(hr_iter_length(iter), "endless");
    }
    size_t count;
    const hr_column *columns = hr_iter_columns(iter, &count);
    for (size_t i = 0; i < count; i++) {
        printf("\n%-8s ", i ? "" : "columns");
        print_text(columns[i].name);
        printf(": %s%s", hr_dtype_name(columns[i].dtype), columns[i].shape.rank ? " " : "");
        if (columns[i].shape.rank) print_shape(&columns[i].shape);
    }
    const char *const *classes = hr_iter_classes(iter, &count);
    if (count) printf("\nclasses  %zu: ", count);
    for (size_t i = 0; i < count && i < CLASSES_SHOWN; i++) {
        if (i) fputs(", ", stdout);
        print_text(classes[i]);
    }
    puts(count > CLASSES_SHOWN ? ", ..." : "");
}

static hr_status run(const arguments *args, hr_error *err) {
    hr_iter *iter;
    hr_status status = open_input(args, &iter, err);
    if (status == HR_OK) status = hr_iter_count(iter, err);
    if (status == HR_OK && flag_value(args, "json"))
        print_json(iter);
    else if (status == HR_OK)
        print_summary(iter);
    hr_iter_free(iter);
    return status;
}

static const flag flags[] = {JSON_FLAG, USAGE_FLAG, RUN_FLAGS};

const command inspect_command = {
    "inspect", "INPUT",        1,  1, "Shows the number of rows, the columns and the classes.",
    flags,     COUNTOF(flags), run};
