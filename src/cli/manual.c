#include "manual.h"

#include "command.h"
#include "descriptors.h"

#include <stdio.h>
#include <string.h>

/* Prints text so that roff shows exactly these characters. */
static void print_plain(const char *text) {
    fputs("\\&", stdout); /* a dot at the start of a line would be a request */
    for (; *text; text++) {
        switch (*text) {
        case '\\': fputs("\\(rs", stdout); break;
        case '-': fputs("\\-", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '`': fputs("\\(ga", stdout); break;
        case '^': fputs("\\(ha", stdout); break;
        case '~': fputs("\\(ti", stdout); break;
        case '\n': putchar(' '); break;
        default: putchar(*text);
        }
    }
}

static void print_line(const char *text) {
    print_plain(text);
    putchar('\n');
}

/* `value` may be NULL. */
static void print_item(const char *dashes, const char *name, const char *value, const char *doc) {
    fputs(".TP\n\\fB", stdout);
    print_plain(dashes);
    print_plain(name);
    if (value) {
        fputs("\\fR \\fI", stdout);
        print_plain(value);
    }
    puts("\\fR");
    print_line(doc);
}

static void print_command(const command *chosen) {
    printf(".SS\nheadrace %s ", chosen->name);
    print_line(chosen->operands);
    print_line(chosen->doc);
    for (const flag *spec = chosen->flags; spec < chosen->flags + chosen->flag_count; spec++)
        print_item("--", spec->name, spec->placeholder, spec->doc);
}

static void print_catalog(const json_t *catalog) {
    puts(".SH NAMES IN PIPELINE FILES, RECIPES AND GRAPHS");
    print_line("`headrace help NAME` lists the parameters of each.");
    const char *kind = "";
    size_t index;
    const json_t *entry;
    json_array_foreach(catalog, index, entry) {
        if (strcmp(kind, text_of(entry, "kind")) != 0) printf(".SS %s\n", text_of(entry, "kind"));
        kind = text_of(entry, "kind");
        print_item("", text_of(entry, "name"), NULL, text_of(entry, "doc"));
    }
}

void print_manual(const json_t *catalog) {
    printf(".TH HEADRACE 1 \"\" \"Headrace %s\"\n.nh\n.ad l\n", hr_version());
    puts(".SH NAME\nheadrace \\- convert, inspect, measure and train on data sets");
    puts(".SH SYNOPSIS\n.B headrace\n.I COMMAND\n.RI [ OPERANDS ]\n.RI [ FLAGS ]");
    puts(".SH DESCRIPTION");
    print_line("INPUT is a pipeline file or the path of a data set. Results go to standard output; progress "
               "and messages go to standard error.");
    puts(".SH COMMANDS");
    for (size_t i = 0; i < command_count; i++) print_command(commands[i]);
    print_catalog(catalog);
    puts(".SH EXIT STATUS");
    print_item("", "0", NULL, "Success.");
    print_item("", "1", NULL, "A failure of the data or the run.");
    print_item("", "2", NULL, "Wrong usage, or an invalid pipeline file.");
    print_item("", "130", NULL, "Interrupted.");
}
