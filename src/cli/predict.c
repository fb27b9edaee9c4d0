#include "model.h"
#include "predictions.h"
#include "terminal.h"

#include <headrace/unstable.h>

static hr_status predict_arrays(const arguments *args, hr_predictor *predictor, predictions *all,
                                hr_error *err) {
    arrays inputs;
    const hr_tensor *outputs;
    hr_status status = read_arrays(args, all->net, &inputs, err);
    if (status == HR_OK) status = hr_predictor_run(predictor, inputs.tensors, inputs.count, &outputs, err);
    if (status == HR_OK) status = add_predictions(all, outputs, NULL, err);
    free_arrays(&inputs);
    return status;
}

static hr_status predict_batch(hr_predictor *predictor, const hr_row *batch, predictions *all,
                               hr_error *err) {
    if (hr_row_samples(batch) == 0) return HR_OK; /* all were skipped */
    arrays inputs;
    const hr_tensor *outputs;
    hr_status status = arrays_of_batch(all->net, batch, &inputs, err);
    if (status == HR_OK) status = hr_predictor_run(predictor, inputs.tensors, inputs.count, &outputs, err);
    return status == HR_OK ? add_predictions(all, outputs, batch, err) : status;
}

static hr_status open_batches(const arguments *args, const hr_net *net, hr_iter **out, hr_error *err) {
    const char *pictures = flag_text(args, "pictures"), *data = flag_text(args, "data");
    hr_pipeline *pipeline;
    hr_status status = pictures || data
                           ? hr_net_pipeline(net, pictures ? pictures : data,
                                             pictures ? HR_PICTURE_FILES : HR_EVERY_ROW, &pipeline, err)
                           : hr_pipeline_load(flag_text(args, "pipeline"), NULL, &pipeline, err);
    hr_pipeline_observe(pipeline, &terminal_observer);
    const hr_arg *threads = flag_value(args, "threads");
    if (status == HR_OK) status = hr_iter_open(pipeline, threads ? HR_ARGS(*threads) : NULL, out, err);
    hr_pipeline_free(pipeline);
    if (status == HR_OK && hr_iter_length(*out) == HR_ENDLESS)
        return fail(err, HR_ERR_INVALID, "the pipeline repeats for ever");
    return status == HR_OK ? require_marked_padding(*out, err) : status;
}

static hr_status predict_batches(const arguments *args, hr_predictor *predictor, predictions *all,
                                 hr_error *err) {
    hr_iter *iter = NULL;
    hr_status status = open_batches(args, all->net, &iter, err);
    if (status == HR_OK) hr_iter_set_epochs(iter, 0, 1);
    for (bool has_more = true; status == HR_OK && has_more && !ferror(stdout);) {
        hr_row *batch;
        status = hr_iter_next(iter, &batch, err);
        has_more = batch != NULL;
        if (batch) status = predict_batch(predictor, batch, all, err);
        hr_row_free(batch);
    }
    hr_iter_free(iter);
    return status;
}

static hr_status run(const arguments *args, hr_error *err) {
    static const char *const ways[] = {"input", "pictures", "data", "pipeline"};
    int given = 0;
    for (size_t i = 0; i < COUNTOF(ways); i++) given += flag_value(args, ways[i]) != NULL;
    if (given != 1)
        return fail(err, HR_ERR_INVALID, "predict takes one of --input, --pictures, --data and --pipeline");
    if (flag_value(args, "top") && flag_value(args, "output"))
        return fail(err, HR_ERR_INVALID,
                    "--top is for printing, and --output saves every score; give one of them");
    hr_net *net;
    hr_predictor *predictor = NULL;
    predictions all = {0};
    hr_status status = open_model(args, args->operands[0], &net, err);
    if (status == HR_OK) status = hr_predictor_open(net, args->options, &predictor, err);
    if (status == HR_OK) status = begin_predictions(args, net, &all, err);
    if (status == HR_OK)
        status = (flag_value(args, "input") ? predict_arrays : predict_batches)(args, predictor, &all, err);
    if (status == HR_OK) status = save_predictions(&all, err);
    free_predictions(&all);
    hr_predictor_free(predictor);
    hr_net_free(net);
    return status;
}

static const flag flags[] = {
    ARRAYS_FLAG,
    {"pictures", FLAG_TEXT, "PATH", NULL,
     "A picture or a folder of them, for the model's own preprocessing."},
    {"data", FLAG_TEXT, "PATH", NULL, "A data set for that: its test split, if it has splits."},
    {"pipeline", FLAG_TEXT, "FILE", NULL, "A pipeline whose batches have the model's inputs."},
    {"output", FLAG_TEXT, "Y.npy", NULL,
     "Saves the output, or several with commas between, instead of printing."},
    {"top", FLAG_COUNT, "N", NULL, "The highest scores to print for each row; 5 by default."},
    RECIPE_FLAG,
    SHAPE_FLAG,
    MODEL_DEVICE_FLAGS,
};

const command predict_command = {
    "predict", "MODEL",        1,  1, "Runs a model file or a checkpoint on arrays, pictures or a pipeline.",
    flags,     COUNTOF(flags), run};
