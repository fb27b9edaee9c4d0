/* Opening and checking everything that a run needs, before its first step. */
#include "core/failure_watch.h"
#include "core/json.h"
#include "engine/pipeline/options.h"
#include "train/held_out.h"
#include "train/loop.h"
#include "train/model_files/inputs.h"
#include "train/options.h"
#include "train/ranks/batches.h"
#include "train/ranks/run.h"
#include "train/recipe_data.h"
#include "train/registries.h"
#include "train/weights/start.h"

typedef struct {
    json_t *given; /* the options */
    hr_train_options options;
    hr_recipe recipe;
    hr_checkpoint start;
    hr_arena start_arena;
    hr_loop loop;
    const hr_observer *observer; /* the caller's, which hears of this rank's own rows */
    hr_observer without_notices;

    /* Each of these unless the caller has lent one. */
    hr_device *device;
    hr_optimizer *optimizer;
    hr_variables variables;
} run;

static hr_arg unless_zero(const char *name, int64_t value) {
    return value ? hr_int(name, value) : hr_text(name, NULL);
}

static hr_status read_options(run *r, const hr_arg *args, hr_error *err) {
    const hr_train_options *options = &r->options;
    HR_TRY(hr_group_join(NULL, NULL, err));
    r->observer = r->loop.model.observer;
    r->loop.model.observer = hr_observer_of_rank(r->observer, &r->without_notices);
    HR_TRY(hr_json_from_args(NULL, args, &r->given, err));
    HR_TRY(hr_params_bind(&hr_train_options_descriptor, r->given, &r->loop.arena, &r->options, err));
    if (options->resume && !options->out)
        return hr_fail(err, HR_ERR_INVALID, "\"resume\" needs \"out\", the folder of the run");
    return options->from ? hr_checkpoint_read(options->from, &r->start_arena, &r->start, err) : HR_OK;
}

static hr_status bind_compile_options(run *r, hr_error *err) {
    json_t *object = r->recipe.keys.compile ? json_copy(r->recipe.keys.compile) : json_object();
    if (!object) return hr_fail_memory(err);
    hr_status status = hr_override_params(&hr_compile_options_descriptor, object, r->given, err);
    if (status == HR_OK)
        status = hr_params_bind(&hr_compile_options_descriptor, object, &r->loop.arena,
                                &r->loop.model.compile, err);
    if (status != HR_OK) hr_error_prefix(err, "compile");
    json_decref(object);
    return status;
}

/* The model's classes are those of its checkpoint, or failing that of its training data. */
static hr_status agree_on_classes(run *r, const hr_classes **out, hr_error *err) {
    const hr_loop *loop = &r->loop;
    const hr_observer *observer = loop->model.observer;
    bool keeps_head = r->options.from && !hr_start_renews_head(&r->options, &r->recipe);
    const hr_classes *known = keeps_head ? &r->start.classes : NULL;
    if (loop->training.iter) {
        if (known) HR_TRY(hr_classes_compare(known, &loop->training.classes, observer, err));
        if (!known || known->count == 0) known = &loop->training.classes;
    }
    *out = known;
    return known && loop->held_out.iter ? hr_classes_compare(known, &loop->held_out.classes, observer, err)
                                        : HR_OK;
}

static hr_status build_model(run *r, hr_error *err) {
    hr_model *model = &r->loop.model;
    if (!model->parts.device) {
        HR_TRY(hr_device_open(HR_ARGS(unless_zero("threads", r->options.threads),
                                      hr_text("device", hr_device_names[r->options.device])),
                              &r->device, err));
        model->parts.device = r->device;
    }
    const hr_backend *backend = model->parts.device->backend;
    if (r->options.device == HR_DEVICE_CUDA && !backend->accelerator)
        return hr_fail(err, HR_ERR_INVALID, "\"device\" is cuda, but the device that was given is the CPU");
    if (backend->accelerator && !r->options.eager)
        r->loop.training.reader = r->loop.held_out.reader = backend;
    r->variables.seed = (uint64_t)r->recipe.keys.seed;
    if (!model->parts.variables) model->parts.variables = &r->variables;
    model->recipe = &r->recipe;
    model->is_eager = r->options.eager;
    model->placement.shards_optimizer = r->options.shard_optimizer;
    if (r->optimizer) r->optimizer->placement = &model->placement;
    HR_TRY(bind_compile_options(r, err));
    HR_TRY(hr_loop_rehearse(&r->loop, err));
    if (r->options.from) HR_TRY(hr_placement_cut(&model->placement, &r->start, &r->start_arena, err));
    HR_TRY(hr_start_model(&r->options, &r->recipe, &r->start, hr_variables_weights(model->parts.variables),
                          model->observer, err));
    bool is_all_frozen = r->loop.training.iter && r->recipe.keys.freeze.count && model->trained.size == 0;
    return is_all_frozen ? hr_fail(err, HR_ERR_INVALID, "freeze: no weight is left to train") : HR_OK;
}

static hr_status open_folder(run *r, const hr_classes *classes, hr_error *err) {
    hr_loop *loop = &r->loop;
    const char *out = r->options.out;
    HR_TRY(hr_run_folder_open(out, r->recipe.json, classes, loop->model.observer, &loop->folder, err));
    char *inputs = hr_describe_inputs(loop->held_out.iter ? &loop->held_out : &loop->training, &r->recipe);
    if (!inputs) return hr_fail_memory(err);
    hr_run_folder_take_inputs(loop->folder, inputs);
    if (!r->options.resume) return HR_OK;
    const char *checkpoint = hr_run_folder_take_over(loop->folder);
    if (checkpoint) return hr_loop_resume(loop, checkpoint, err);
    hr_notice(loop->model.observer, "%s holds no checkpoint to resume, so the run starts afresh", out);
    return HR_OK;
}

/* Weights stay on a GPU between saves, unless the caller has them and could read them after any step. */
static hr_status run_loop(hr_loop *loop, hr_error *err) {
    hr_device *device = loop->model.parts.device;
    device->keeps_variables = !loop->model.is_eager && !(loop->model.parts.build && loop->callbacks.on_step);
    hr_status status = hr_loop_run(loop, err);
    hr_status returned = hr_device_bring_home(device, status == HR_OK ? err : NULL);
    device->keeps_variables = false;
    return status == HR_OK ? returned : status;
}

/* Once the recipe is bound and the feeds are open. */
static hr_status get_ready(run *r, hr_error *err) {
    hr_loop *loop = &r->loop;
    const hr_classes *classes;
    HR_TRY(agree_on_classes(r, &classes, err));
    HR_TRY(build_model(r, err));
    HR_TRY(hr_loop_start_alike(loop, err));
    if (loop->training.iter && r->options.out) HR_TRY(open_folder(r, classes, err));
    hr_arena_free(&r->start_arena); /* it may be three times the size of the weights */
    r->start_arena = (hr_arena){0};
    loop->save_every = (uint64_t)r->options.save_every;
    loop->save_seconds = r->options.save_seconds;
    return HR_OK;
}

static hr_status carry_out(run *r, hr_error *err) {
    hr_loop *loop = &r->loop;
    HR_TRY(hr_recorder_open(loop, &r->options, err));
    return hr_recorder_close(loop->recorder, run_loop(loop, err), err);
}

static void close_run(run *r) {
    hr_run_folder_close(r->loop.folder);
    hr_feed_close(&r->loop.training);
    hr_feed_close(&r->loop.held_out);
    hr_model_free(&r->loop.model);
    hr_arena_free(&r->loop.arena);
    hr_variables_release(&r->variables);
    hr_optimizer_free(r->optimizer);
    hr_device_free(r->device);
    hr_recipe_free(&r->recipe);
    hr_arena_free(&r->start_arena);
    json_decref(r->given);
}

/* Follows the opening of the feeds, whose outcome is `status`, and ends the watch over the preparations. */
static hr_status finish_run(run *r, hr_failure_watch *watch, hr_status status, hr_error *err) {
    if (status == HR_OK) status = get_ready(r, err);
    hr_status watched = hr_end_watch(watch, status, err);
    status = status == HR_OK && watched == HR_OK ? carry_out(r, err) : watched;
    status = hr_group_agree(status, err);
    close_run(r);
    return status;
}

static hr_status read_recipe(run *r, const char *path, hr_error *err) {
    if (!path && !r->options.from) return hr_fail(err, HR_ERR_INVALID, "training needs the path of a recipe");
    json_t *json;
    HR_TRY(path ? hr_json_load_file(path, &json, err) : hr_checkpoint_recipe(&r->start, &json, err));
    path = hr_arena_text(&r->loop.arena, path ? path : r->start.path);
    r->recipe.json = json; /* which frees it */
    if (path && (json_object_get(json, "source") || json_object_get(json, "stages")) &&
        !json_object_get(json, "layers"))
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: this is a pipeline file; train takes a recipe, such as models/lenet.json", path);
    HR_TRY(path ? hr_start_new_head(&r->options, json, &r->loop.arena, err) : hr_fail_memory(err));
    HR_TRY(hr_recipe_bind(&r->recipe, &hr_recipe_descriptor, json, path, r->given, err));
    HR_TRY(hr_start_from_recipe(&r->options, &r->recipe, &r->start_arena, &r->start, err));
    hr_status status =
        hr_optimizer_create(r->recipe.keys.optimizer, &r->recipe.keys.optimizing, &r->optimizer, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    r->loop.model.parts.optimizer = r->optimizer;
    return status;
}

static hr_status check_options(const hr_train_options *options, bool trains, hr_error *err) {
    if (trains && !options->data) return hr_fail(err, HR_ERR_INVALID, "training needs \"data\"");
    if (trains && !options->out)
        return hr_fail(err, HR_ERR_INVALID, "training needs \"out\", a folder to save in");
    if (!trains && !options->from)
        return hr_fail(err, HR_ERR_INVALID, "a run of 0 epochs needs \"from\", a checkpoint to evaluate");
    return HR_OK;
}

static hr_status open_feeds(run *r, hr_error *err) {
    const hr_train_options *options = &r->options;
    bool trains = r->recipe.keys.epochs != 0, holds_out = false;
    HR_TRY(check_options(options, trains, err));
    if (!options->eval_data && options->data)
        HR_TRY(hr_recipe_holds_out(&r->recipe, options->data, &holds_out, err));
    const char *held_out = holds_out ? options->data : options->eval_data;
    if (!trains && !held_out)
        return hr_fail(err, HR_ERR_INVALID,
                       "a run of 0 epochs needs \"eval_data\", or \"data\" with a test split");
    bool is_whole = hr_ranks_read_whole_rows(&r->recipe);
    const hr_arg *passed_on =
        HR_ARGS(hr_int("rank", is_whole ? 0 : hr_group_rank()),
                hr_int("world", is_whole ? 1 : hr_group_size()), unless_zero("threads", options->threads),
                hr_text("device", options->eager ? NULL : hr_device_names[options->device]),
                hr_bool("seek_index", options->seek_index), hr_text("bad_rows", options->bad_rows),
                unless_zero("memory", options->memory), hr_bool("statistics", trains && options->record));
    hr_loop *loop = &r->loop;
    const hr_observer *observer = r->observer;
    if (trains)
        HR_TRY(hr_recipe_open_feed(&r->recipe, HR_TRAINING, options->data, passed_on, observer,
                                   &loop->training, err));
    if (!held_out) return HR_OK;
    return hr_recipe_open_feed(&r->recipe, HR_EVALUATING, held_out, passed_on, observer, &loop->held_out,
                               err);
}

hr_status hr_train_with(const char *recipe, const hr_arg *options, const hr_observer *observer,
                        const hr_callbacks *callbacks, hr_error *err) {
    run r = {.loop = {.model.observer = observer, .callbacks = callbacks ? *callbacks : (hr_callbacks){0}}};
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = read_options(&r, options, err);
    if (status == HR_OK) status = read_recipe(&r, recipe, err);
    if (status == HR_OK) status = open_feeds(&r, err);
    return finish_run(&r, &watch, status, err);
}

typedef struct {
    hr_report_fn report;
    void *context;
} reporter;

static bool report_and_go_on(void *context, const hr_epoch_report *report) {
    const reporter *to = context;
    if (to->report) to->report(to->context, report);
    return true;
}

hr_status hr_train(const char *recipe, const hr_arg *options, const hr_observer *observer,
                   hr_report_fn report, void *context, hr_error *err) {
    hr_callbacks callbacks = {.on_epoch = report_and_go_on, .context = &(reporter){report, context}};
    return hr_train_with(recipe, options, observer, &callbacks, err);
}

static hr_status check_parts(const hr_training *parts, const json_t *given, hr_error *err) {
    if (!parts || !parts->build)
        return hr_fail(err, HR_ERR_INVALID, "there is no function to build the network");
    if (!parts->training && !parts->held_out) return hr_fail(err, HR_ERR_INVALID, "there is no data");
    if (parts->training == parts->held_out)
        return hr_fail(err, HR_ERR_INVALID, "training and evaluation need an iterator each");
    if (parts->training && !parts->optimizer)
        return hr_fail(err, HR_ERR_INVALID, "training needs an optimizer");
    static const char *const for_files[] = {"new_head",   "data",   "eval_data", "learning_rate",
                                            "seek_index", "memory", "bad_rows",  "shard_optimizer"};
    for (size_t i = 0; i < HR_COUNTOF(for_files); i++)
        if (json_object_get(given, for_files[i]))
            return hr_fail(err, HR_ERR_INVALID, "only a recipe file takes the option \"%s\"", for_files[i]);
    return HR_OK;
}

static hr_status borrow_feed(run *r, hr_feed *feed, hr_mode mode, hr_iter *iter, hr_error *err) {
    *feed = (hr_feed){mode == HR_TRAINING ? "the training data" : "the held-out data", .mode = mode,
                      .iter = iter};
    return iter ? hr_feed_connect(feed, &r->recipe, feed->name, err) : HR_OK;
}

static hr_status take_parts(run *r, const hr_training *parts, const hr_arg *keys, hr_error *err) {
    HR_TRY(check_parts(parts, r->given, err));
    r->loop.model.parts = *parts;
    json_t *json;
    HR_TRY(hr_json_from_args(NULL, keys, &json, err));
    bool failed = !parts->training && json_object_set_new(json, "epochs", json_integer(0)) != 0;
    HR_TRY(hr_recipe_bind(&r->recipe, &hr_network_recipe_descriptor, json, "the network", r->given, err));
    /* So that a run with another optimizer does not resume. */
    failed |= parts->training && json_object_update(json, parts->optimizer->description) != 0;
    if (failed) return hr_fail_memory(err);
    if (parts->training && r->recipe.keys.epochs == 0)
        return hr_fail(err, HR_ERR_INVALID, "\"epochs\" is 0, but there is data to train on");
    HR_TRY(borrow_feed(r, &r->loop.training, HR_TRAINING, parts->training, err));
    return borrow_feed(r, &r->loop.held_out, HR_EVALUATING, parts->held_out, err);
}

hr_status hr_train_network(const hr_training *training, const hr_arg *keys, const hr_arg *options,
                           const hr_observer *observer, const hr_callbacks *callbacks, hr_error *err) {
    run r = {.loop = {.model.observer = observer, .callbacks = callbacks ? *callbacks : (hr_callbacks){0}}};
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = read_options(&r, options, err);
    if (status == HR_OK) status = take_parts(&r, training, keys, err);
    return finish_run(&r, &watch, status, err);
}
