#include "command.h"
#include "print.h"
#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_figure(const char *name, double value) {
    printf(", \"%s\": ", name);
    print_double(value);
}

static void print_as_json(const hr_epoch_report *report) {
    printf("{\"epoch\": %" PRIu64 ", \"epochs\": %" PRIu64, report->epoch, report->epochs);
    print_figure("loss", report->loss);
    print_figure("samples_per_second", report->samples_per_second);
    print_figure("eval_loss", report->eval_loss);
    print_figure("accuracy", report->accuracy);
    puts("}");
}

static void print_as_text(const hr_epoch_report *report) {
    bool trained = report->epoch > 0, evaluated = !isnan(report->eval_loss);
    if (trained)
        printf("epoch %" PRIu64 "/%" PRIu64 ": loss %.4f, %.0f samples/s", report->epoch, report->epochs,
               report->loss, report->samples_per_second);
    if (trained && evaluated) fputs("; ", stdout);
    if (evaluated) printf("held out: loss %.4f, accuracy %.2f%%", report->eval_loss, 100 * report->accuracy);
    putchar('\n');
}

static void print_report(void *context, const hr_epoch_report *report) {
    const bool *as_json = context;
    clear_progress();
    if (*as_json)
        print_as_json(report);
    else
        print_as_text(report);
    fflush(stdout); /* a pipe should not have to wait for the end of the run */
}

static hr_status run(const arguments *args, hr_error *err) {
    catch_interrupts();
    bool as_json = flag_value(args, "json") != NULL;
    return hr_train(args->operands[0], args->options, &terminal_observer, print_report, &as_json, err);
}

static const flag flags[] = {
    {"data", FLAG_TEXT, "PATH", "data", "The data set to train on: its train split, if it has splits."},
    {"eval-data", FLAG_TEXT, "PATH", "eval_data",
     "Held-out data; by default the test split of --data, if any."},
    {"out", FLAG_TEXT, "DIR", "out", "The folder for the checkpoint. One from an earlier run is kept."},
    {"from", FLAG_TEXT, "CHECKPOINT", "from",
     "Starts from the weights in this file, or in this run's folder."},
    {"epochs", FLAG_COUNT, "N", "epochs", "Replaces the recipe's. With 0, only evaluates --from."},
    {"seed", FLAG_COUNT, "N", "seed", "Replaces the recipe's."},
    JSON_FLAG,
    BAD_ROWS_FLAG,
    RUN_FLAGS,
};

const command train_command = {
    "train",
    "RECIPE",
    1,
    1,
    "Trains the model that a recipe file describes, and evaluates it after each epoch.",
    flags,
    COUNTOF(flags),
    run};
