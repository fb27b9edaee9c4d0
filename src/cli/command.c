#include "command.h"

#include "terminal.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPERAND = 1, FIRST_FLAG = 256 }; /* what getopt_long() returns */

void set_message(hr_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void suggest_force(hr_error *err) {
    hr_error cause = *err;
    if (!strstr(cause.message, "not a file")) set_message(err, "%.1000s; --force replaces it", cause.message);
}

const char *word_within_group(const command *chosen) {
    const char *space = strchr(chosen->name, ' ');
    return space ? space + 1 : NULL;
}

/* Reads digits up to `end`, and returns what follows that; NULL if the text is anything else. */
static const char *parse_count(const char *text, char end, int64_t *out) {
    char *rest;
    errno = 0;
    *out = strtoll(text, &rest, 10);
    return isdigit((unsigned char)text[0]) && errno == 0 && *rest == end ? rest + 1 : NULL;
}

/* Adds to those that an earlier use of the flag left in `out`. */
static hr_status parse_names(const flag *spec, char *text, hr_arg *out, hr_error *err) {
    size_t count = (size_t)out->integer;
    const char **names = realloc((void *)out->pointer, (count + strlen(text) + 1) * sizeof *names);
    if (!names) return fail(err, HR_ERR_MEMORY, "out of memory");
    char *rest;
    for (char *name = strtok_r(text, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        names[count++] = name;
    *out = hr_texts(spec->name, names, count);
    return HR_OK;
}

static hr_status parse_counts(const flag *spec, const char *text, hr_arg *out, hr_error *err) {
    double *counts = calloc(strlen(text) + 1, sizeof *counts);
    if (!counts) return fail(err, HR_ERR_MEMORY, "out of memory");
    *out = hr_numbers(spec->name, counts, 0);
    for (const char *rest = text; rest;) {
        int64_t count;
        bool is_last = !strchr(rest, ',');
        rest = parse_count(rest, is_last ? '\0' : ',', &count);
        counts[out->integer++] = (double)count;
        if (rest && is_last) return HR_OK;
    }
    return fail(err, HR_ERR_INVALID, "--%s takes whole numbers with commas between, not \"%s\"", spec->name,
                text);
}

static void free_value(const hr_arg *value) {
    if (value->kind == HR_ARG_TEXTS || value->kind == HR_ARG_NUMBERS) free((void *)value->pointer);
}

static hr_status parse_value(const flag *spec, char *text, hr_arg *out, int64_t *world, hr_error *err) {
    const char *rest;
    char *end;
    if (spec->kind == FLAG_NAMES) return parse_names(spec, text, out, err);
    free_value(out);
    *out = hr_int(spec->name, 0);
    switch (spec->kind) {
    case FLAG_ON:
    case FLAG_OFF: *out = hr_bool(spec->name, spec->kind == FLAG_ON); return HR_OK;
    case FLAG_TEXT:
        *out = hr_text(spec->name, text);
        /* An unset shell variable must not turn --npy into the root folder. */
        return text[0] ? HR_OK : fail(err, HR_ERR_INVALID, "--%s needs a value", spec->name);
    case FLAG_COUNTS: return parse_counts(spec, text, out, err);
    case FLAG_COUNT:
        if (parse_count(text, '\0', &out->integer)) return HR_OK;
        return fail(err, HR_ERR_INVALID, "--%s takes a whole number, not \"%s\"", spec->name, text);
    case FLAG_NUMBER:
        *out = hr_number(spec->name, strtod(text, &end));
        if (*end == '\0' && out->number > 0 && isfinite(out->number)) return HR_OK;
        return fail(err, HR_ERR_INVALID, "--%s takes a number above 0, not \"%s\"", spec->name, text);
    default:
        rest = parse_count(text, '/', &out->integer);
        if (rest && parse_count(rest, '\0', world)) return HR_OK;
        return fail(err, HR_ERR_INVALID, "--%s takes RANK/WORLD, such as 0/4, not \"%s\"", spec->name, text);
    }
}

static void collect_options(arguments *args, int64_t world) {
    hr_arg *next = args->options;
    for (size_t i = 0; i < args->command->flag_count; i++) {
        const flag *spec = &args->command->flags[i];
        if (!args->values[i].name || !spec->option) continue;
        *next = args->values[i];
        next++->name = spec->option;
        if (spec->kind == FLAG_SHARD) *next++ = hr_int("world", world);
    }
}

static hr_status refuse_flag(const command *chosen, int problem, const char *word, hr_error *err) {
    if (problem == ':') return fail(err, HR_ERR_INVALID, "%s needs a value", word);
    return fail(err, HR_ERR_INVALID, "%s does not take \"%s\"; see headrace help %s", chosen->name, word,
                chosen->name);
}

static void add_operand(arguments *args, int *count, const char *word) {
    if (*count < MOST_OPERANDS) args->operands[*count] = word;
    ++*count;
}

synopsis synopsis_of(const command *chosen) {
    synopsis out;
    snprintf(out.text, sizeof out.text, "%s%s%s", chosen->name, *chosen->operands ? " " : "",
             chosen->operands);
    return out;
}

hr_status parse_arguments(const command *chosen, int argc, char **argv, arguments *out, hr_error *err) {
    *out = (arguments){.command = chosen};
    struct option known[MOST_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < chosen->flag_count; i++)
        known[i + 1] = (struct option){chosen->flags[i].name, chosen->flags[i].placeholder != NULL, NULL,
                                       FIRST_FLAG + (int)i};

    int operands = 0;
    int64_t world = 1;
    for (int found, word = 1; (found = getopt_long(argc, argv, "-:h", known, NULL)) != -1; word = optind) {
        if (found == OPERAND) add_operand(out, &operands, optarg);
        out->wants_help |= found == 'h';
        if (found == '?' || found == ':') return refuse_flag(chosen, found, argv[word], err);
        if (found < FIRST_FLAG) continue;
        const flag *spec = &chosen->flags[found - FIRST_FLAG];
        hr_arg *value = &out->values[found - FIRST_FLAG];
        /* Abbreviations are refused, because a later flag could change what one means. */
        if (strcspn(argv[word] + 2, "=") != strlen(spec->name))
            return refuse_flag(chosen, '?', argv[word], err);
        hr_status status = parse_value(spec, optarg, value, &world, err);
        if (status != HR_OK) return status;
    }
    while (optind < argc) add_operand(out, &operands, argv[optind++]);
    collect_options(out, world);
    if (out->wants_help || (operands >= chosen->least_operands && operands <= chosen->most_operands))
        return HR_OK;
    return fail(err, HR_ERR_INVALID, "usage: headrace %s; see headrace help %s", synopsis_of(chosen).text,
                chosen->name);
}

void free_arguments(arguments *args) {
    for (size_t i = 0; i < MOST_FLAGS; i++) free_value(&args->values[i]);
}

const hr_arg *flag_value(const arguments *args, const char *name) {
    for (size_t i = 0; i < args->command->flag_count; i++)
        if (args->values[i].name && strcmp(args->values[i].name, name) == 0) return &args->values[i];
    return NULL;
}

const char *flag_text(const arguments *args, const char *name) {
    const hr_arg *value = flag_value(args, name);
    return value ? value->pointer : NULL;
}

uint64_t flag_count(const arguments *args, const char *name, uint64_t fallback) {
    const hr_arg *value = flag_value(args, name);
    return value ? (uint64_t)value->integer : fallback;
}

double flag_number(const arguments *args, const char *name, double fallback) {
    const hr_arg *value = flag_value(args, name);
    return value ? value->number : fallback;
}

option_list options_with(const arguments *args, const hr_arg *own) {
    option_list all = {0};
    size_t count = 0;
    for (; own[count].name; count++) {
        assert(count < MOST_OWN_OPTIONS);
        all.list[count] = own[count];
    }
    memcpy(all.list + count, args->options, sizeof args->options);
    return all;
}

hr_status load_input(const arguments *args, hr_pipeline **out, hr_error *err) {
    hr_status status =
        hr_pipeline_load(args->operands[0], HR_ARGS(hr_text("usage", flag_text(args, "usage"))), out, err);
    hr_pipeline_observe(*out, &terminal_observer);
    return status;
}

hr_status open_input(const arguments *args, hr_iter **out, hr_error *err) {
    hr_pipeline *pipeline;
    *out = NULL;
    hr_status status = load_input(args, &pipeline, err);
    if (status == HR_OK) status = hr_iter_open(pipeline, args->options, out, err);
    hr_pipeline_free(pipeline);
    return status;
}
