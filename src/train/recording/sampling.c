/* Timing batches, and taking histograms of some of them. The first of a start is left alone: it is slow with
 * cold caches, and somebody is waiting for it. */
#include "core/json_building.h"
#include "train/recording/lineage.h"
#include "train/recording/recorder_state.h"

#include <sys/resource.h>

enum { HISTOGRAMS_A_RUN = 40 };

static void record_histogram(hr_recorder *recorder, const char *group, const char *name, uint64_t step,
                             const hr_tensor *values, double scale) {
    double start = hr_seconds();
    char tag[512];
    snprintf(tag, sizeof tag, "%s/%s", group, name);
    hr_events_histogram(&recorder->summary->events, tag, step, hr_histogram_of(values, scale));
    recorder->histogram_seconds += hr_seconds() - start;
}

void hr_record_weights(hr_recorder *recorder) {
    const hr_progress_record *progress = &recorder->loop->progress;
    hr_safetensors trained = hr_model_trained(&recorder->loop->model);
    hr_recorder_note(recorder, hr_device_bring_home(recorder->loop->model.parts.device, &recorder->failure));
    for (size_t i = 0; i < trained.tensor_count; i++)
        record_histogram(recorder, "weights", trained.tensors[i].name, progress->step,
                         &trained.tensors[i].tensor, 1);
    hr_pace_charge(&recorder->histograms, recorder->histogram_seconds);
    recorder->histogram_seconds = 0;
    recorder->wants_histograms = false;
    recorder->last_histogram_step = progress->step;
    recorder->next_histogram_step = progress->step + progress->steps / HISTOGRAMS_A_RUN;
}

/* A gradient lasts only until the nodes after its update reuse its memory. The update's last two inputs are
 * the gradient's scale and whether the step is made. */
static void record_gradient(hr_recorder *recorder, const hr_plan *plan, const hr_graph_node *update) {
    const hr_model *model = &recorder->loop->model;
    const hr_tensor *tensors = plan->tensors;
    const hr_ref *last = &update->in[update->input_count - 1];
    const char *name = hr_name_of_memory(hr_model_trained(model), tensors[update->in[0]].data);
    if (!name || hr_tensor_number(&tensors[last[0]], 0) == 0) return;
    const hr_tensor *gradient = &tensors[update->in[update->output_count]];
    record_histogram(recorder, "gradients", name, recorder->loop->progress.step + 1, gradient,
                     hr_tensor_number(&tensors[last[-1]], 0));
}

static void look_at_plan(void *context, const hr_plan *plan, size_t finished) {
    hr_recorder *recorder = context;
    const hr_graph *graph = plan->graph;
    double now = hr_seconds();
    if (finished == 0) {
        recorder->intervals.size = 0;
        hr_buffer_extend(&recorder->intervals, (graph->node_count + 1) * sizeof(hr_interval));
    }
    if (recorder->intervals.failed) return;
    hr_interval *intervals = (hr_interval *)recorder->intervals.data;
    intervals[finished].start = now;
    if (finished == 0) return;
    intervals[finished - 1].end = now;
    if (finished == graph->node_count) recorder->watched = graph;

    const hr_graph_node *node = &graph->nodes[finished - 1];
    if (!recorder->wants_histograms || node->op != recorder->loop->model.parts.optimizer->rule->op) return;
    record_gradient(recorder, plan, node);
    intervals[finished].start = hr_seconds();
    recorder->times.excluded += intervals[finished].start - now;
}

static json_int_t bytes_of(hr_safetensors tensors) {
    size_t bytes = 0;
    for (size_t i = 0; i < tensors.tensor_count; i++) bytes += hr_tensor_bytes(&tensors.tensors[i].tensor);
    return (json_int_t)bytes;
}

static json_t *describe_memory(const hr_loop *loop) {
    const hr_training *parts = &loop->model.parts;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "weights_bytes",
                     bytes_of(hr_variables_weights(parts->variables)), "optimizer_bytes",
                     bytes_of(hr_optimizer_states(parts->optimizer)), "activations_bytes",
                     (json_int_t)parts->device->block_size, "pipeline_bytes",
                     (json_int_t)hr_figures_of(loop->training.iter).memory_bytes, "peak_resident_bytes",
                     (json_int_t)usage.ru_maxrss * 1024);
}

hr_status hr_write_profile(hr_recorder *recorder, hr_error *err) {
    const hr_profile *profile = &recorder->profile;
    if (profile->batches == 0) return HR_OK;
    double start = hr_seconds();
    const char *folder = recorder->summary->folder;
    json_t *file = hr_profile_describe(profile);
    hr_set_or_drop(&file, "step", json_integer((json_int_t)recorder->loop->progress.step));
    hr_set_or_drop(&file, "memory", describe_memory(recorder->loop));
    HR_TRY(hr_recording_write_json(folder, HR_PROFILE_FILE, file, err));
    if (profile->timed_batches > 0)
        HR_TRY(hr_recording_write_json(folder, HR_TRACE_FILE, hr_profile_trace(profile), err));
    hr_pace_charge(&recorder->profile_writing, hr_seconds() - start);
    return HR_OK;
}

static hr_status write_what_is_due(hr_recorder *recorder, hr_error *err) {
    hr_loop *loop = recorder->loop;
    if (recorder->batches == 1) hr_pace_charge(&recorder->profile_writing, 0);
    HR_TRY(hr_describe_run(recorder, err));
    HR_TRY(hr_watch_look(&recorder->summary->watch, loop->training.iter, loop->progress.step + 1, err));
    return hr_pace_is_due(&recorder->profile_writing, hr_seconds()) ? hr_write_profile(recorder, err) : HR_OK;
}

void hr_record_asking(hr_recorder *recorder) {
    if (!hr_is_recording(recorder) || recorder->batches == 0) return;
    hr_recorder_note(recorder, write_what_is_due(recorder, &recorder->failure));
    recorder->times = (hr_batch_times){.asked = hr_seconds()};
}

void hr_record_received(hr_recorder *recorder) {
    if (!hr_is_recording(recorder) || recorder->batches == 0) return;
    hr_loop *loop = recorder->loop;
    double now = recorder->times.received = hr_seconds();
    recorder->wants_histograms |= loop->progress.step + 1 >= recorder->next_histogram_step &&
                                  hr_pace_is_due(&recorder->histograms, now);
    recorder->watcher = (hr_plan_watcher){look_at_plan, recorder};
    recorder->watched = NULL;
    /* A GPU is timed by waiting for each node, which is too slow to do more often than the histograms. */
    bool is_cheap = !loop->model.parts.device->backend->accelerator;
    if (recorder->wants_histograms || (is_cheap && hr_pace_is_due(&recorder->timing, now)))
        loop->model.watcher = &recorder->watcher;
}

void hr_record_computed(hr_recorder *recorder) {
    if (!hr_is_recording(recorder) || recorder->batches++ == 0) return;
    hr_loop *loop = recorder->loop;
    double now = recorder->times.finished = hr_seconds();
    loop->model.watcher = NULL;
    hr_profile_add_batch(&recorder->profile, recorder->times);
    if (recorder->intervals.failed) hr_recorder_note(recorder, hr_fail_memory(&recorder->failure));
    if (!recorder->watched) return;
    hr_profile_add_nodes(&recorder->profile, loop->progress.step + 1, recorder->times, recorder->watched,
                         (const hr_interval *)recorder->intervals.data);
    /* Reading the clock between the nodes costs about as much again. */
    hr_pace_charge(&recorder->timing, 2 * (hr_seconds() - now));
}
