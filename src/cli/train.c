#include "command.h"
#include "print.h"
#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    bool as_json;
    uint64_t log_every;
} printer;

static void print_figure(const char *name, double value) {
    printf(", \"%s\": ", name);
    print_double(value);
}

/* The accuracy is always printed. */
static bool is_further(const hr_epoch_report *report, size_t metric) {
    return strcmp(report->metric_names[metric], "accuracy") != 0;
}

static void print_as_json(const hr_epoch_report *report) {
    printf("{\"epoch\": %" PRIu64 ", \"epochs\": %" PRIu64, report->epoch, report->epochs);
    print_figure("loss", report->loss);
    print_figure("samples_per_second", report->samples_per_second);
    print_figure("eval_loss", report->eval_loss);
    print_figure("accuracy", report->accuracy);
    for (size_t i = 0; i < report->metric_count; i++)
        if (is_further(report, i)) print_figure(report->metric_names[i], report->metrics[i]);
    printf(", \"steps\": %" PRIu64 ", \"skipped_steps\": %" PRIu64, report->steps, report->skipped_steps);
    if (report->best_epoch) printf(", \"best_epoch\": %" PRIu64, report->best_epoch);
    puts("}");
}

static void print_as_text(const hr_epoch_report *report) {
    bool trained = report->epoch > 0, evaluated = !isnan(report->eval_loss);
    if (trained)
        printf("epoch %" PRIu64 "/%" PRIu64 ": loss %.4f", report->epoch, report->epochs, report->loss);
    if (!isnan(report->samples_per_second)) printf(", %.0f samples/s", report->samples_per_second);
    if (report->skipped_steps) printf(", %" PRIu64 " steps skipped so far", report->skipped_steps);
    if (evaluated) printf("%sheld out: loss %.4f", trained ? "; " : "", report->eval_loss);
    if (!isnan(report->accuracy)) printf(", accuracy %.2f%%", 100 * report->accuracy);
    for (size_t i = 0; i < report->metric_count; i++)
        if (is_further(report, i)) printf(", %s %.4g", report->metric_names[i], report->metrics[i]);
    putchar('\n');
}

static bool print_epoch(void *context, const hr_epoch_report *report) {
    const printer *style = context;
    clear_progress();
    if (style->as_json)
        print_as_json(report);
    else
        print_as_text(report);
    fflush(stdout); /* a pipe should not have to wait for the end of the run */
    return true;
}

static bool print_step(void *context, const hr_step_report *report) {
    const printer *style = context;
    if (!style->log_every || report->step % style->log_every != 0) return true;
    clear_progress();
    if (style->as_json) {
        printf("{\"step\": %" PRIu64, report->step);
        print_figure("loss", report->loss);
        print_figure("learning_rate", report->learning_rate);
        print_figure("gradient_norm", report->gradient_norm);
        print_figure("loss_scale", report->loss_scale);
        puts("}");
    } else {
        printf("step %" PRIu64 "/%" PRIu64 ": loss %.4f, learning rate %.3g, gradient norm %.3g\n",
               report->step, report->steps, report->loss, report->learning_rate, report->gradient_norm);
    }
    fflush(stdout);
    return true;
}

static hr_status run_recipe(const arguments *args, const char *recipe, const hr_arg *options, hr_error *err) {
    catch_interrupts();
    printer style = {flag_value(args, "json") != NULL, flag_count(args, "log-every", 0)};
    int rank;
    hr_status status = hr_group_join(&rank, NULL, err);
    if (status != HR_OK) return status;
    if (rank == 0)
        return hr_train_with(recipe, options, &terminal_observer,
                             &(hr_callbacks){print_step, print_epoch, &style}, err);
    status = hr_train_with(recipe, options, &barless_observer, NULL, err);
    err->message[0] = '\0'; /* rank 0 has the same failure, and prints it */
    return status;
}

static hr_status train(const arguments *args, hr_error *err) {
    return run_recipe(args, args->operands[0], args->options, err);
}

static hr_status evaluate(const arguments *args, hr_error *err) {
    if (!flag_text(args, "data")) return fail(err, HR_ERR_INVALID, "eval needs --data");
    option_list options =
        options_with(args, HR_ARGS(hr_text("from", args->operands[0]), hr_int("epochs", 0)));
    return run_recipe(args, flag_text(args, "recipe"), options.list, err);
}

/* clang-format off */
#define COMPUTING_FLAGS \
    {"rename", FLAG_NAMES, "OLD=NEW,...", "rename", "Renames layers in the file of weights; * is any text."}, \
    {"ignore", FLAG_NAMES, "LAYERS", "ignore", "Leaves these layers of that file out."}, \
    {"precision", FLAG_TEXT, "float32|bfloat16|float16", "precision", "Replaces the recipe's."}, \
    {"without", FLAG_NAMES, "PASSES", "without", "Switches these passes of the compiler off, or all."}, \
    {"show", FLAG_NAMES, "PASSES", "show", "Prints each graph after these passes, or all."}, \
    {"eager", FLAG_ON, NULL, "eager", "Runs each operator as it is added, in place of compiling."}, \
    JSON_FLAG, \
    BAD_ROWS_FLAG, \
    RUN_FLAGS
/* clang-format on */

static const flag train_flags[] = {
    {"data", FLAG_TEXT, "PATH", "data", "The data set to train on: its train split, if it has splits."},
    {"eval-data", FLAG_TEXT, "PATH", "eval_data",
     "Held-out data; by default what --data holds out, if anything."},
    {"out", FLAG_TEXT, "DIR", "out", "The folder for the checkpoint. One from an earlier run is kept."},
    {"from", FLAG_TEXT, "CHECKPOINT", "from",
     "Starts from the weights in this file, or in this run's folder."},
    {"new", FLAG_NAMES, "LAYERS", "new", "Gives these layers first values of their own."},
    {"new-head", FLAG_COUNT, "UNITS", "new_head", "Does so for the last dense layer, with this many units."},
    {"freeze", FLAG_NAMES, "LAYERS", "freeze", "Leaves these layers as they are; '*,!fc' is all but fc."},
    {"resume", FLAG_ON, NULL, "resume", "Goes on from the checkpoint in --out, if there is one."},
    {"no-record", FLAG_OFF, NULL, "record", "Writes only the checkpoint to --out, and nothing for insight."},
    {"save-every", FLAG_COUNT, "STEPS", "save_every", "Also saves this often."},
    {"save-seconds", FLAG_NUMBER, "SECONDS", "save_seconds", "Also saves this often; by default 600."},
    {"log-every", FLAG_COUNT, "STEPS", NULL, "Also prints a line this often."},
    {"epochs", FLAG_COUNT, "N", "epochs", "Replaces the recipe's. With 0, only evaluates --from."},
    {"steps", FLAG_COUNT, "N", "steps", "Ends the run after this many steps."},
    {"seed", FLAG_COUNT, "N", "seed", "Replaces the recipe's."},
    {"learning-rate", FLAG_NUMBER, "RATE", "learning_rate", "Replaces the recipe's."},
    {"shard-optimizer", FLAG_ON, NULL, "shard_optimizer",
     "Divides the optimizer's states and steps among the ranks."},
    {"recompute", FLAG_ON, NULL, "recompute", "Saves memory by running most of the forward pass twice."},
    COMPUTING_FLAGS,
};

static const flag eval_flags[] = {
    {"data", FLAG_TEXT, "PATH", "eval_data",
     "The data set to evaluate on: its test split, if it has splits."},
    {"out", FLAG_TEXT, "DIR", "out", "Records the results in a new folder within this one."},
    {"recipe", FLAG_TEXT, "FILE", NULL, "Takes the place of the recipe that the checkpoint holds."},
    COMPUTING_FLAGS,
};

const command train_command = {
    "train",
    "RECIPE",
    1,
    1,
    "Trains the model that a recipe file describes, and evaluates it after each epoch.",
    train_flags,
    COUNTOF(train_flags),
    train};

const command eval_command = {"eval",
                              "CHECKPOINT",
                              1,
                              1,
                              "Evaluates a checkpoint, or that in a run's folder, on held-out data.",
                              eval_flags,
                              COUNTOF(eval_flags),
                              evaluate};
