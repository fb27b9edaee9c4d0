/* `headrace model quantize` and `headrace model prune`. */
#include "model.h"
#include "terminal.h"
#include "trial.h"

#include <headrace/unstable.h>
#include <stdio.h>
#include <string.h>

typedef hr_status (*compress_fn)(const arguments *args, hr_net *net, hr_error *err);

static hr_status load_rows(const hr_net *net, const char *input, hr_net_rows split, hr_pipeline **out,
                           hr_error *err) {
    const char *extension = strrchr(input, '.');
    bool is_pipeline = extension && strcmp(extension, ".json") == 0;
    hr_status status =
        is_pipeline ? hr_pipeline_load(input, NULL, out, err) : hr_net_pipeline(net, input, split, out, err);
    hr_pipeline_observe(*out, &terminal_observer);
    return status;
}

/* The report is made before the file is written, so that a failure leaves none. */
static hr_status compress(const arguments *args, compress_fn change, const char *scored, hr_error *err) {
    hr_net *nets[2] = {NULL, NULL};
    hr_pipeline *rows = NULL;
    json_t *report = NULL;
    hr_status status = open_model(args, args->operands[0], &nets[0], err);
    if (status == HR_OK) status = open_model(args, args->operands[0], &nets[1], err);
    if (status == HR_OK && scored) status = load_rows(nets[0], scored, HR_TEST_SPLIT, &rows, err);
    if (status == HR_OK) status = change(args, nets[1], err);
    if (status == HR_OK) status = try_models(args, (const hr_net *const *)nets, rows, &report, err);
    if (status == HR_OK) status = save_model(args, nets[1], args->operands[1], err);
    if (status == HR_OK) print_trial(args, report);
    json_decref(report);
    hr_pipeline_free(rows);
    hr_net_free(nets[0]);
    hr_net_free(nets[1]);
    return status;
}

static hr_status quantize_net(const arguments *args, hr_net *net, hr_error *err) {
    hr_pipeline *rows;
    hr_status status = load_rows(net, flag_text(args, "calibrate"), HR_TRAIN_SPLIT, &rows, err);
    if (status == HR_OK) status = hr_net_quantize(net, rows, args->options, err);
    hr_pipeline_free(rows);
    return status;
}

static hr_status quantize(const arguments *args, hr_error *err) {
    const char *calibrated = flag_text(args, "calibrate"), *scored = flag_text(args, "eval");
    if (!calibrated)
        return fail(err, HR_ERR_INVALID,
                    "model quantize needs --calibrate, for the ranges of the model's values");
    hr_status status = compress(args, quantize_net, scored ? scored : calibrated, err);
    if (status == HR_OK && (!scored || strcmp(scored, calibrated) == 0))
        fputs(
            "Unless the data has splits, the scored rows include those calibrated on; --eval takes others.\n",
            stderr);
    return status;
}

static hr_status prune_net(const arguments *args, hr_net *net, hr_error *err) {
    return hr_net_prune(net, flag_value(args, "sparsity")->number, err);
}

static hr_status prune(const arguments *args, hr_error *err) {
    if (!flag_value(args, "sparsity")) return fail(err, HR_ERR_INVALID, "model prune needs --sparsity");
    hr_status status = compress(args, prune_net, flag_text(args, "eval"), err);
    if (status == HR_OK)
        fputs("Zeros are stored and multiplied as other weights are, so only an archive of the file is "
              "smaller.\n",
              stderr);
    return status;
}

/* clang-format off */
#define SHARED_FLAGS \
    {"eval", FLAG_TEXT, "INPUT", NULL, "The rows to time and score: a pipeline file, or a data set's test split, with the model's own preprocessing."}, \
    {"threads", FLAG_COUNT, "N", "threads", "By default one for each core."}, \
    JSON_FLAG, FORCE_MODEL_FLAG, MODEL_FLAGS
/* clang-format on */

static const flag quantize_flags[] = {
    {"calibrate", FLAG_TEXT, "INPUT", NULL,
     "Typical rows: a pipeline file, or a data set's train split. It is also the default of --eval."},
    {"rows", FLAG_COUNT, "N", "rows", "How many of them to use; 256 by default."},
    SHARED_FLAGS,
};

static const flag prune_flags[] = {
    {"sparsity", FLAG_NUMBER, "SHARE", NULL, "The share of each layer's weights to set to zero, below 1."},
    SHARED_FLAGS,
};

const command model_quantize_command = {
    "model quantize",
    "MODEL OUT.onnx",
    2,
    2,
    "Writes a model in 8 bits, and reports its size, speed and accuracy before and after.",
    quantize_flags,
    COUNTOF(quantize_flags),
    quantize};

const command model_prune_command = {
    "model prune",
    "MODEL OUT",
    2,
    2,
    "Sets a model's smallest weights to zero, and reports its size, speed and accuracy before and after.",
    prune_flags,
    COUNTOF(prune_flags),
    prune};
