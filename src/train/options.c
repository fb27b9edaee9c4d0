#include "train/options.h"

#include "engine/pipeline/options.h"
#include "train/recipe.h"
#include "train/registries.h"

static const hr_param params[] = {
    {HR_PARAM(hr_train_options, data, TEXT), .fallback = "null",
     .doc = "The data set to train on: its train split, if it has splits."},
    {HR_PARAM(hr_train_options, eval_data, TEXT), .fallback = "null",
     .doc = "Held-out data: its test split, if it has one. By default what \"data\" holds out, if anything."},
    {HR_PARAM(hr_train_options, out, TEXT), .fallback = "null",
     .doc = "The folder for checkpoint.safetensors. One from an earlier run is kept under a number."},
    {HR_PARAM(hr_train_options, from, TEXT), .fallback = "null",
     .doc = "A file of weights, or a folder with one, to start from. It replaces the recipe's \"start\"."},
    HR_FITTING_PARAMS,
    {HR_PARAM(hr_train_options, new_head, INT), .fallback = "null", .min = 1, .max = 1e9,
     .doc = "Gives the recipe's last dense layer this many units, and first values of its own."},
    {HR_PARAM(hr_train_options, freeze, TEXTS), .fallback = "null", .doc = "Replaces the recipe's."},
    {HR_PARAM(hr_train_options, resume, BOOL), .fallback = "false",
     .doc =
         "Goes on from the checkpoint in \"out\", if there is one, exactly as if the run had not stopped."},
    {HR_PARAM(hr_train_options, record, BOOL), .fallback = "true",
     .doc = "Whether \"out\" also gets the curves, graph, timings and lineage. The weights do not depend on "
            "it."},
    {HR_PARAM(hr_train_options, save_every, INT), .fallback = "null", .min = 1, .max = INFINITY,
     .doc = "Also saves every this many steps."},
    {HR_PARAM(hr_train_options, save_seconds, NUMBER), .fallback = "600", .max = INFINITY,
     .doc = "Also saves once the last checkpoint is this old."},
    {HR_PARAM(hr_train_options, epochs, INT), .fallback = "null", .max = 1e6,
     .doc = "Replaces the recipe's. With 0, the checkpoint in \"from\" is only evaluated."},
    {HR_PARAM(hr_train_options, steps, INT), .fallback = "null", .min = 1, .max = 1e15,
     .doc = "Replaces the recipe's."},
    {HR_PARAM(hr_train_options, seed, INT), .fallback = "null", .max = INFINITY,
     .doc = "Replaces the recipe's."},
    {HR_PARAM(hr_train_options, learning_rate, NUMBER), .fallback = "null", .max = INFINITY,
     .doc = "Replaces the recipe's."},
    {HR_PARAM(hr_train_options, precision, CHOICE), .fallback = "null", .choices = hr_precision_names,
     .doc = "Replaces the recipe's."},
    {HR_PARAM(hr_train_options, without, TEXTS), .fallback = "null",
     .doc = "The compiler's passes to switch off, or all."},
    {HR_PARAM(hr_train_options, show, TEXTS), .fallback = "null",
     .doc = "The passes after which each graph is given to the observer as a notice, or all."},
    {HR_PARAM(hr_train_options, recompute, BOOL), .fallback = "null",
     .doc = "Saves memory by running most of the forward pass twice."},
    {HR_PARAM(hr_train_options, eager, BOOL), .fallback = "false",
     .doc = "Runs each operator as it is added, in place of compiling."},
    {HR_PARAM(hr_train_options, shard_optimizer, BOOL), .fallback = "false",
     .doc = "Among several ranks, gives each weight's states and steps to one of them."},
    {HR_PARAM(hr_train_options, threads, INT), .fallback = "null", .min = 1, .max = 1024,
     .doc = "By default, the cores that the process may use. The weights do not depend on it."},
    {HR_PARAM(hr_train_options, device, CHOICE), .fallback = "\"cpu\"", .choices = hr_device_names,
     .doc = "Where the pipelines and the model run."},
    {HR_PARAM(hr_train_options, seek_index, BOOL), .fallback = "true",
     .doc = "Whether the pipelines may use a JPEG seek index."},
    {HR_PARAM(hr_train_options, memory, INT), .fallback = "null", .min = 1, .max = 1e9,
     .doc = "The megabytes that each pipeline's queues, buffers and caches share."},
    {HR_PARAM(hr_train_options, bad_rows, TEXT), .fallback = "null",
     .doc = "A file that lists the rows that the pipelines skip or replace."},
};

const hr_descriptor hr_train_options_descriptor = {
    .name = "training", .doc = "The options of hr_train().", HR_PARAMS(hr_train_options, params)};
