#include "command.h"
#include "sample_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_heading(const json_t *report) {
    const char *unit = json_object_get(report, "batch") ? "batch" : "position";
    printf("epoch %lld, %s %lld", json_integer_value(json_object_get(report, "epoch")), unit,
           json_integer_value(json_object_get(report, unit)));
    json_int_t world = json_integer_value(json_object_get(report, "world"));
    if (world > 1) printf(", rank %lld of %lld", json_integer_value(json_object_get(report, "rank")), world);
    putchar('\n');
}

static void print_line(const char *opening, const json_t *text) {
    fputs(opening, stdout);
    print_plain(text);
    putchar('\n');
}

static void print_replay(const json_t *report) {
    print_heading(report);
    size_t index;
    const json_t *entry;
    json_array_foreach(json_object_get(report, "dropped"), index, entry) {
        print_line("dropped on the way: ", entry);
    }
    json_array_foreach(json_object_get(report, "slots"), index, entry) {
        printf("slot %lld: ", json_integer_value(json_object_get(entry, "slot")));
        const json_t *copied = json_object_get(entry, "copy_of");
        if (copied) printf("padding, a copy of slot %lld; ", json_integer_value(copied));
        print_sample(entry);
    }
    json_array_foreach(json_object_get(report, "random_batch_functions"), index, entry) {
        print_line("then the whole batch goes through the random function ", entry);
    }
    if (json_object_get(report, "failure"))
        print_line("the run ends before it: ", json_object_get(report, "failure"));
}

static hr_status refuse_past_end(const arguments *args, hr_iter *iter, hr_error *err) {
    hr_status status = hr_iter_count(iter, err);
    if (status != HR_OK) return status;
    bool batched = hr_iter_batched(iter);
    return fail(err, HR_ERR_INVALID,
                "there is no %s %" PRIu64 ": they count from 0, and epoch %" PRIu64 " has %" PRIu64 "%s",
                batched ? "batch" : "row", flag_count(args, "batch", 0), hr_iter_epoch(iter),
                hr_iter_length(iter), !batched && flag_value(args, "shard") ? " for this rank" : "");
}

static uint64_t world_size(const arguments *args) {
    for (const hr_arg *option = args->options; option->name; option++)
        if (strcmp(option->name, "world") == 0) return (uint64_t)option->integer;
    return 1;
}

/* Without a batch stage a position counts the rows of all ranks, and N is still line N of `cat`. */
static hr_status replay_numbered(const arguments *args, hr_iter *iter, char **report, hr_error *err) {
    uint64_t taken = flag_count(args, "batch", 0);
    if (!hr_iter_batched(iter) && __builtin_mul_overflow(taken, world_size(args), &taken)) taken = UINT64_MAX;
    hr_iter_seek(iter, flag_count(args, "epoch", 0), taken);
    hr_status status = hr_replay(iter, report, err);
    return status == HR_OK && !*report ? refuse_past_end(args, iter, err) : status;
}

static hr_status replay_resumed(const char *state, hr_iter *iter, char **report, hr_error *err) {
    hr_status status = hr_iter_resume(iter, state, err);
    if (status == HR_OK) status = hr_replay(iter, report, err);
    if (status != HR_OK || *report) return status;
    hr_iter_seek(iter, hr_iter_epoch(iter) + 1, 0); /* it was saved at the end of an epoch */
    status = hr_replay(iter, report, err);
    return status == HR_OK && !*report ? fail(err, HR_ERR_INVALID, "%s: no row follows this state", state)
                                       : status;
}

static hr_status run(const arguments *args, hr_error *err) {
    const char *state = flag_text(args, "resume");
    if (state && (flag_value(args, "batch") || flag_value(args, "epoch")))
        return fail(err, HR_ERR_INVALID, "--resume takes the place of --batch and --epoch");
    if (!state && !flag_value(args, "batch"))
        return fail(err, HR_ERR_INVALID, "replay needs --batch N or --resume FILE");
    hr_iter *iter;
    hr_status status = open_input(args, &iter, err);
    if (status != HR_OK) return status;
    char *report = NULL;
    status = state ? replay_resumed(state, iter, &report, err) : replay_numbered(args, iter, &report, err);
    hr_iter_free(iter);
    return status == HR_OK ? print_report(report, flag_value(args, "json"), print_replay, err) : status;
}

static const flag flags[] = {
    {"batch", FLAG_COUNT, "N", NULL,
     "The batch, or without a batch stage the row, counted from 0 in its epoch."},
    {"epoch", FLAG_COUNT, "E", NULL, "Its epoch; 0 by default."},
    {"resume", FLAG_TEXT, "FILE", NULL, "Instead, the batch that this saved state gives next."},
    SHARD_FLAG,
    JSON_FLAG,
    USAGE_FLAG,
    RUN_FLAGS,
};

const command replay_command = {
    "replay", "INPUT",        1,  1, "Shows the source rows and random parameters behind one batch.",
    flags,    COUNTOF(flags), run};
