/* Opening and checking everything that a run needs, before its first step. */
#include "headrace/train.h"

#include "core/cpu.h"
#include "core/json.h"
#include "dataset/description.h"
#include "engine/pipeline/options.h"
#include "train/loop.h"
#include "train/registries.h"

#include <math.h>

typedef struct {
    const char *data, *eval_data, *out, *from, *bad_rows;
    int64_t epochs, seed; /* reach the run as overrides of the recipe */
    int64_t threads, memory;
    int device;
    bool seek_index;
} train_options;

static const hr_param params[] = {
    {HR_PARAM(train_options, data, TEXT), .fallback = "null",
     .doc = "The data set to train on: its train split, if it has splits."},
    {HR_PARAM(train_options, eval_data, TEXT), .fallback = "null",
     .doc = "Held-out data: its test split, if it has one. By default the test split of \"data\", if any."},
    {HR_PARAM(train_options, out, TEXT), .fallback = "null",
     .doc = "The folder for checkpoint.safetensors. One from an earlier run is kept under a number."},
    {HR_PARAM(train_options, from, TEXT), .fallback = "null",
     .doc = "A checkpoint, or its folder, to take the first weights from."},
    {HR_PARAM(train_options, epochs, INT), .fallback = "null", .max = 1e6,
     .doc = "Replaces the recipe's. With 0, the checkpoint in \"from\" is only evaluated."},
    {HR_PARAM(train_options, seed, INT), .fallback = "null", .max = INFINITY,
     .doc = "Replaces the recipe's."},
    {HR_PARAM(train_options, threads, INT), .fallback = "null", .min = 1, .max = 1024,
     .doc = "By default, the cores that the process may use. The weights do not depend on it."},
    {HR_PARAM(train_options, device, CHOICE), .fallback = "\"cpu\"", .choices = hr_device_names,
     .doc = "Where the pipelines and the model run."},
    {HR_PARAM(train_options, seek_index, BOOL), .fallback = "true",
     .doc = "Whether the pipelines may use a JPEG seek index."},
    {HR_PARAM(train_options, memory, INT), .fallback = "null", .min = 1, .max = 1e9,
     .doc = "The megabytes that each pipeline's queues, buffers and caches share."},
    {HR_PARAM(train_options, bad_rows, TEXT), .fallback = "null",
     .doc = "A file that lists the rows that the pipelines skip or replace."},
};

const hr_descriptor hr_train_options_descriptor = {
    .name = "training", .doc = "The options of hr_train().", HR_PARAMS(train_options, params)};

typedef struct {
    train_options options;
    hr_recipe recipe;
    hr_checkpoint start;
    hr_device *device;
    hr_loop loop;
    hr_arena arena;
} run;

static hr_status read_recipe(run *r, const char *path, const hr_arg *args, hr_error *err) {
    json_t *options;
    HR_TRY(hr_json_from_args(NULL, args, &options, err));
    hr_status status = hr_params_bind(&hr_train_options_descriptor, options, &r->arena, &r->options, err);
    if (status == HR_OK) status = hr_recipe_load(&r->recipe, path, options, err);
    json_decref(options);
    return status;
}

static hr_status check_options(const train_options *options, bool trains, hr_error *err) {
    if (trains && !options->data) return hr_fail(err, HR_ERR_INVALID, "training needs \"data\"");
    if (trains && !options->out)
        return hr_fail(err, HR_ERR_INVALID, "training needs \"out\", a folder to save in");
    if (!trains && !options->from)
        return hr_fail(err, HR_ERR_INVALID, "a run of 0 epochs needs \"from\", a checkpoint to evaluate");
    if (options->device != HR_DEVICE_CPU)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the trainer has no backend for the device \"%s\"",
                       hr_device_names[options->device]);
    return HR_OK;
}

static hr_arg unless_zero(const char *name, int64_t value) {
    return value ? hr_int(name, value) : hr_text(name, NULL);
}

static hr_status open_feeds(run *r, bool trains, hr_error *err) {
    const train_options *options = &r->options;
    const char *held_out = options->eval_data;
    bool picks_own_rows = json_object_get(r->recipe.keys.eval_pipeline, "source") != NULL;
    if (!held_out && options->data && (picks_own_rows || hr_source_has_split(options->data, "test")))
        held_out = options->data;
    if (!trains && !held_out)
        return hr_fail(err, HR_ERR_INVALID,
                       "a run of 0 epochs needs \"eval_data\", or \"data\" with a test split");
    const hr_arg *passed_on =
        HR_ARGS(unless_zero("threads", options->threads), hr_text("device", hr_device_names[options->device]),
                hr_bool("seek_index", options->seek_index), hr_text("bad_rows", options->bad_rows),
                unless_zero("memory", options->memory));
    hr_loop *loop = &r->loop;
    if (trains)
        HR_TRY(hr_feed_open(&loop->training, &r->recipe, HR_TRAINING, options->data, passed_on,
                            loop->observer, err));
    if (!held_out) return HR_OK;
    return hr_feed_open(&loop->held_out, &r->recipe, HR_EVALUATING, held_out, passed_on, loop->observer, err);
}

/* The model's classes are those of its checkpoint, or failing that of its training data. */
static hr_status agree_on_classes(const run *r, const hr_classes **out, hr_error *err) {
    const hr_loop *loop = &r->loop;
    const hr_classes *known = r->options.from ? &r->start.classes : NULL;
    if (loop->training.iter) {
        if (known) HR_TRY(hr_classes_compare(known, &loop->training.classes, loop->observer, err));
        if (!known || known->count == 0) known = &loop->training.classes;
    }
    *out = known;
    return loop->held_out.iter ? hr_classes_compare(known, &loop->held_out.classes, loop->observer, err)
                               : HR_OK;
}

static hr_status check_all_weights_used(const run *r, hr_error *err) {
    hr_safetensors used = hr_variables_weights(&r->loop.model.variables);
    for (size_t i = 0; i < r->start.weights.tensor_count; i++) {
        const char *name = r->start.weights.tensors[i].name;
        if (!hr_safetensors_find(&used, name))
            return hr_fail(err, HR_ERR_TYPE, "%s: no layer of %s takes \"%s\"", r->options.from,
                           r->recipe.path, name);
    }
    return HR_OK;
}

static hr_status build_model(run *r, hr_error *err) {
    hr_loop *loop = &r->loop;
    int threads = r->options.threads ? (int)r->options.threads : hr_cpu_count();
    HR_TRY(hr_device_open(HR_ARGS(hr_int("threads", threads)), &r->device, err));
    loop->model = (hr_model){
        .recipe = &r->recipe,
        .device = r->device,
        .variables = {.seed = r->recipe.keys.seed, .start = r->options.from ? &r->start.weights : NULL},
    };
    if (loop->training.iter) HR_TRY(hr_loop_rehearse(loop, &loop->training, err));
    if (loop->held_out.iter) HR_TRY(hr_loop_rehearse(loop, &loop->held_out, err));
    return check_all_weights_used(r, err);
}

static hr_status open_run(run *r, const char *recipe, const hr_arg *args, hr_error *err) {
    const train_options *options = &r->options;
    HR_TRY(read_recipe(r, recipe, args, err));
    bool trains = r->recipe.keys.epochs > 0;
    HR_TRY(check_options(options, trains, err));
    if (options->from) HR_TRY(hr_checkpoint_read(options->from, &r->arena, &r->start, err));
    HR_TRY(open_feeds(r, trains, err));
    const hr_classes *classes;
    HR_TRY(agree_on_classes(r, &classes, err));
    HR_TRY(build_model(r, err));
    if (!trains) return HR_OK;
    return hr_run_folder_open(options->out, &r->recipe, classes, r->loop.observer, &r->loop.folder, err);
}

static void close_run(run *r) {
    hr_run_folder_close(r->loop.folder);
    hr_feed_close(&r->loop.training);
    hr_feed_close(&r->loop.held_out);
    hr_model_free(&r->loop.model);
    hr_device_free(r->device);
    hr_recipe_free(&r->recipe);
    hr_arena_free(&r->arena);
}

hr_status hr_train(const char *recipe, const hr_arg *options, const hr_observer *observer,
                   hr_report_fn report, void *context, hr_error *err) {
    if (!recipe) return hr_fail(err, HR_ERR_INVALID, "training needs the path of a recipe");
    run r = {.loop = {.observer = observer, .report = report, .report_context = context}};
    hr_status status = open_run(&r, recipe, options, err);
    if (status == HR_OK) status = hr_loop_run(&r.loop, err);
    close_run(&r);
    return status;
}
