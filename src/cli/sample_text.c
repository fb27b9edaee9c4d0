#include "sample_text.h"

#include "command.h"
#include "print.h"
#include "terminal.h"

#include <stdio.h>
#include <string.h>

enum { INDENT = 4, LONGEST_STRING = 200 };

hr_status print_report(char *report, bool as_json, void (*print)(const json_t *report), hr_error *err) {
    json_t *parsed = as_json ? NULL : json_loads(report, JSON_ALLOW_NUL, NULL);
    clear_progress();
    if (as_json) puts(report);
    hr_free(report);
    if (as_json) return HR_OK;
    if (!parsed) return fail(err, HR_ERR_MEMORY, "out of memory");
    print(parsed);
    json_decref(parsed);
    return HR_OK;
}

void print_plain(const json_t *string) {
    print_visibly(json_string_value(string), json_string_length(string));
}

static void print_short_string(const json_t *string) {
    const char *text = json_string_value(string);
    size_t whole = json_string_length(string), shown = whole < LONGEST_STRING ? whole : LONGEST_STRING;
    while ((text[shown] & 0xC0) == 0x80) shown--; /* not within a character */
    print_string(text, shown);
    if (shown < whole) fputs("...", stdout);
}

static void print_item(const json_t *value) {
    if (json_is_string(value)) {
        print_short_string(value);
    } else if (json_is_object(value)) {
        print_plain(json_object_get(value, "dtype"));
        print_item(json_object_get(value, "shape"));
    } else {
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    }
}

static void print_pairs(json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        putchar(' ');
        print_visibly(key, strlen(key));
        putchar('=');
        print_item(value);
    }
}

static long long number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void print_turns(const json_t *via) {
    for (size_t i = 0; i < json_array_size(via); i++) {
        const json_t *turn = json_array_get(via, i);
        const char *choice = json_object_get(turn, "input") ? "input" : "piece";
        printf(", %s %s %lld", json_string_value(json_object_get(turn, "op")), choice,
               number_of(turn, choice));
    }
}

static void print_draws(const json_t *draws, int indent) {
    for (size_t i = 0; i < json_array_size(draws); i++) {
        const json_t *draw = json_array_get(draws, i);
        json_t *parameters = json_object_get(draw, "parameters");
        printf("%*s", indent, "");
        print_plain(json_object_get(draw, "column"));
        fputs(": ", stdout);
        print_plain(json_object_get(draw, "op"));
        print_pairs(parameters);
        puts(json_is_null(parameters) ? " drew nothing" : "");
    }
}

static void print_indented(const json_t *sample, int indent);

static void print_segments(const json_t *segments, int indent) {
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        long long start = number_of(segment, "start");
        printf("%*ssegment %zu: [%lld:%lld] of ", indent, "", i + 1, start,
               start + number_of(segment, "length"));
        print_indented(segment, indent + INDENT);
    }
}

static void print_source(const json_t *source, int indent) {
    const json_t *segments = json_object_get(source, "segments");
    if (segments) {
        fputs("a pack", stdout);
    } else {
        print_plain(json_object_get(source, "file"));
        printf(": row %lld", number_of(source, "file_row"));
        if (number_of(source, "row") != number_of(source, "file_row"))
            printf(" (row %lld of the source)", number_of(source, "row"));
    }
    print_turns(json_object_get(source, "via"));
    putchar('\n');
    print_segments(segments, indent);
}

static void print_values(const json_t *sample, int indent) {
    json_t *values = json_object_get(sample, "values");
    if (json_object_size(values) == 0) return;
    printf("%*s", indent - 1, "");
    print_pairs(values);
    if (json_object_get(sample, "class")) {
        fputs(" class=", stdout);
        print_item(json_object_get(sample, "class"));
    }
    putchar('\n');
}

static void print_fate(const json_t *sample, int indent) {
    const char *action = json_string_value(json_object_get(sample, "action"));
    if (!action) return;
    printf("%*sBAD: ", indent, "");
    print_plain(json_object_get(sample, "bad"));
    printf("\n%*s", indent, "");
    if (json_object_get(sample, "replacement")) {
        fputs("replaced by ", stdout);
        print_indented(json_object_get(sample, "replacement"), indent + INDENT);
    } else {
        puts(strcmp(action, "failed") == 0 ? "it ends the run" : action);
    }
}

static void print_indented(const json_t *sample, int indent) {
    const json_t *sources = json_object_get(sample, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        if (i > 0) printf("%*sand ", indent, "");
        print_source(json_array_get(sources, i), indent);
    }
    print_values(sample, indent);
    print_draws(json_object_get(sample, "draws"), indent);
    print_fate(sample, indent);
}

void print_sample(const json_t *sample) {
    print_indented(sample, INDENT);
}
