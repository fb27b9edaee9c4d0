/* What is recorded once for a run: its recipe, its data and its graph. */
#include "core/json_building.h"
#include "engine/pipeline/options.h"
#include "engine/pipeline/provenance.h"
#include "engine/pipeline/replay/report.h"
#include "train/recording/lineage.h"
#include "train/recording/recorder_state.h"

static const hr_feed *first_feed(const hr_loop *loop) {
    return loop->training.iter ? &loop->training : &loop->held_out;
}

static json_t *describe_hyperparameters(const hr_loop *loop) {
    const hr_recipe *recipe = loop->model.recipe;
    size_t batch_size = hr_figures_of(first_feed(loop)->iter).batch_size;
    json_t *flat = hr_flat_hyperparameters(recipe->json);
    hr_set_or_drop(&flat, "seed", json_integer(recipe->keys.seed));
    hr_set_or_drop(&flat, "precision", json_string(hr_dtype_name(recipe->precision)));
    if (batch_size) hr_set_or_drop(&flat, "batch_size", hr_report_count(batch_size));
    return flat;
}

static json_t *count_parameters(const hr_loop *loop) {
    hr_safetensors trained = hr_model_trained(&loop->model);
    uint64_t count = 0;
    for (size_t i = 0; i < trained.tensor_count; i++)
        count += hr_shape_count(&trained.tensors[i].tensor.shape);
    return loop->training.iter ? hr_report_count(count) : json_null();
}

hr_status hr_describe_plans(hr_recorder *recorder, const hr_train_options *options, hr_error *err) {
    const hr_loop *loop = recorder->loop;
    const hr_recipe *recipe = loop->model.recipe;
    const hr_progress_record *progress = &loop->progress;
    json_t *run = recorder->summary->run, *environment = json_object_get(run, "environment");
    HR_TRY(hr_report_set(environment, "device", json_string(hr_device_names[options->device]), err));
    HR_TRY(
        hr_report_set(environment, "world", json_integer(hr_figures_of(first_feed(loop)->iter).world), err));
    if (options->from || !json_object_get(run, "from"))
        HR_TRY(hr_report_set(run, "from", hr_absolute_path_json(options->from), err));

    json_t *keys = json_pack("{s:o, s:O, s:I}", "recipe_path",
                             hr_absolute_path_json(loop->model.parts.build ? NULL : recipe->path), "recipe",
                             recipe->json, "seed", (json_int_t)recipe->keys.seed);
    hr_set_or_drop(&keys, "hyperparameters", describe_hyperparameters(loop));
    hr_set_or_drop(&keys, "parameters", count_parameters(loop));
    hr_set_or_drop(&keys, "steps", hr_report_count(progress->steps));
    hr_set_or_drop(&keys, "epochs", hr_report_count(progress->epochs));
    hr_set_or_drop(&keys, "epoch", hr_report_count(recorder->recorded_epoch));
    hr_set_or_drop(&keys, "checkpoint",
                   recorder->has_saved ? json_string(HR_CHECKPOINT_NAME ".safetensors") : json_null());
    return hr_summary_update(recorder->summary, keys, err);
}

const char *hr_name_of_memory(hr_safetensors tensors, const void *data) {
    for (size_t i = 0; i < tensors.tensor_count; i++)
        if (tensors.tensors[i].tensor.data == data) return tensors.tensors[i].name;
    return NULL;
}

static const char **name_tensors(const hr_loop *loop, const hr_graph *graph, hr_arena *arena) {
    const hr_training *parts = &loop->model.parts;
    const hr_feed *feed = first_feed(loop);
    size_t column_count, inputs = 0;
    const hr_column *columns = hr_iter_columns(feed->iter, &column_count);
    const char **names = hr_arena_array(arena, graph->ref_count, sizeof *names);
    for (size_t ref = 0; names && ref < graph->ref_count; ref++) {
        const hr_ref_info *info = &graph->refs[ref];
        if (info->origin == HR_FROM_INPUT && inputs < feed->batch.count)
            names[ref] = columns[feed->columns[inputs++]].name;
        if (info->origin != HR_FROM_VARIABLE) continue;
        names[ref] = hr_name_of_memory(hr_variables_weights(parts->variables), info->data);
        if (!names[ref] && parts->optimizer)
            names[ref] = hr_name_of_memory(hr_optimizer_states(parts->optimizer), info->data);
    }
    return names;
}

static hr_status write_graphs(hr_recorder *recorder, hr_arena *arena, hr_error *err) {
    const hr_loop *loop = recorder->loop;
    hr_summary *summary = recorder->summary;
    const hr_graph *built = loop->model.first_built, *compiled = loop->model.first_compiled;
    const char **built_names = name_tensors(loop, built, arena);
    const char **compiled_names = name_tensors(loop, compiled, arena);
    if (!built_names || !compiled_names) return hr_fail_memory(err);

    hr_buffer graph_def = {0};
    hr_graph_to_graph_def(built, built_names, &graph_def);
    summary->events.pending.failed |= graph_def.failed;
    hr_events_graph(&summary->events, (hr_span){graph_def.data, graph_def.size});
    hr_buffer_free(&graph_def);
    json_t *file = json_pack("{s:o, s:o}", "built", hr_graph_to_json(built, built_names), "compiled",
                             hr_graph_to_json(compiled, compiled_names));
    return hr_recording_write_json(summary->folder, HR_GRAPH_FILE, file, err);
}

hr_status hr_describe_run(hr_recorder *recorder, hr_error *err) {
    if (recorder->is_described) return HR_OK;
    recorder->is_described = true;
    const hr_loop *loop = recorder->loop;
    json_t *data = json_array();
    if (loop->training.iter) hr_append_or_drop(&data, hr_lineage_of_data(loop->training.iter, "training"));
    if (loop->held_out.iter) hr_append_or_drop(&data, hr_lineage_of_data(loop->held_out.iter, "held_out"));
    HR_TRY(hr_report_set(recorder->summary->run, "data", data, err));
    hr_arena arena = {0};
    hr_status status = write_graphs(recorder, &arena, err);
    hr_arena_free(&arena);
    return status == HR_OK ? hr_summary_flush(recorder->summary, err) : status;
}
