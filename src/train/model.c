/* Running a model's graphs, compiled or eagerly. */
#include "train/model.h"

#include "train/recording/graph.h"

static hr_status compile(hr_model *model, const hr_batch *batch, const hr_compile_options *options,
                         bool updates, hr_plan **out, hr_error *err) {
    hr_graph *graph = hr_graph_new(NULL);
    hr_model_trace(model, graph, batch, updates);
    if (!model->first_built) {
        model->first_built = hr_graph_snapshot(graph);
        model->first_compiled = graph;
    }
    HR_TRY(hr_graph_compile_with(graph, model->parts.device, options, out, err));
    const hr_observer *observer = model->observer;
    if (options->show.count && observer && observer->notice)
        observer->notice(observer->context, hr_plan_text(*out));
    return HR_OK;
}

/* Brings the batch's plan to the front, compiling it in place of the least recently used if need be. */
hr_status hr_model_prepare(hr_model *model, const hr_batch *batch, hr_error *err) {
    hr_plan **plans = model->plans[batch->mode];
    size_t slot = 0;
    while (slot + 1 < HR_KEPT_PLANS && plans[slot] && !hr_model_plan_fits(plans[slot], batch)) slot++;
    if (!plans[slot] || !hr_model_plan_fits(plans[slot], batch)) {
        hr_plan_free(plans[slot]);
        plans[slot] = NULL;
        HR_TRY(compile(model, batch, &model->compile, true, &plans[slot], err));
    }
    hr_plan *plan = plans[slot];
    for (; slot > 0; slot--) plans[slot] = plans[slot - 1];
    plans[0] = plan;
    return HR_OK;
}

typedef struct {
    hr_tensor tensors[HR_COUNTED_OUTPUT + 1];
    size_t count;
} outputs;

static hr_status take(const hr_model *model, const outputs *made, hr_loss_sum *out, hr_scores *scores,
                      hr_error *err) {
    const hr_tensor *tensors = made->tensors;
    out->terms = hr_tensor_number(&tensors[HR_TERMS_OUTPUT], 0);
    out->loss = hr_tensor_number(&tensors[HR_LOSS_OUTPUT], 0) * out->terms;
    if (made->count <= HR_LABELS_OUTPUT) return HR_OK;
    return hr_scores_add(scores, model->predicts, &tensors[HR_PREDICTION_OUTPUT], &tensors[HR_LABELS_OUTPUT],
                         made->count > HR_COUNTED_OUTPUT ? &tensors[HR_COUNTED_OUTPUT] : NULL, err);
}

static hr_status run_compiled(hr_model *model, const hr_batch *batch, hr_loss_sum *out, hr_scores *scores,
                              hr_error *err) {
    HR_TRY(hr_model_prepare(model, batch, err));
    hr_plan *plan = model->plans[batch->mode][0];
    plan->watcher = model->watcher;
    HR_TRY(hr_plan_run(plan, batch->tensors, batch->count, err));
    outputs made = {0};
    for (; hr_plan_output(plan, made.count); made.count++)
        made.tensors[made.count] = *hr_plan_output(plan, made.count);
    return take(model, &made, out, scores, err);
}

static hr_status run_eagerly(hr_model *model, const hr_batch *batch, hr_loss_sum *out, hr_scores *scores,
                             hr_error *err) {
    hr_graph *graph = hr_graph_new(model->parts.device);
    hr_model_trace(model, graph, batch, true);
    hr_status status = hr_graph_status(graph, err);
    outputs made = {0};
    for (; status == HR_OK && made.count < graph->output_count; made.count++)
        made.tensors[made.count] = hr_graph_tensor(graph, graph->outputs[made.count]);
    if (status == HR_OK) status = take(model, &made, out, scores, err);
    hr_graph_free(graph);
    return status;
}

static bool is_finite(const hr_tensor *tensor) {
    const float *values = tensor->data;
    size_t count = tensor->dtype == HR_F32 ? hr_shape_count(&tensor->shape) : 0;
    int faults = 0;
    for (size_t i = 0; i < count; i++) faults |= !isfinite(values[i]);
    return !faults;
}

hr_status hr_check_finite(hr_safetensors tensors, hr_error *err) {
    for (size_t i = 0; i < tensors.tensor_count; i++)
        if (!is_finite(&tensors.tensors[i].tensor))
            return hr_fail(err, HR_ERR_TYPE, "\"%s\" is no longer finite; lower \"learning_rate\"",
                           tensors.tensors[i].name);
    return HR_OK;
}

/* The weights are as they were before the batch, so it can run again: unfused, and looking at every result.
 */
static void append_first_nan(hr_model *model, const hr_batch *batch, hr_error *err) {
    static const char *const all = "all";
    const hr_compile_options checked = {.without = {&all, 1}, .check_nan = true};
    hr_plan *plan;
    hr_error found;
    if (compile(model, batch, &checked, false, &plan, NULL) != HR_OK) return;
    if (hr_plan_run(plan, batch->tensors, batch->count, &found) == HR_ERR_TYPE)
        hr_error_append(err, "; it begins at %s", found.message);
    hr_plan_free(plan);
}

static hr_status fail_not_finite(hr_model *model, const hr_batch *batch, const char *what, hr_error *err) {
    HR_TRY(hr_device_bring_home(model->parts.device, err));
    HR_TRY(hr_check_finite(hr_model_trained(model), err));
    hr_error_set(err, "the %s is not finite; %s", what,
                 batch->mode == HR_TRAINING ? "lower \"learning_rate\", or look for NaN in the data"
                                            : "look for NaN in the data or the weights");
    append_first_nan(model, batch, err);
    return HR_ERR_TYPE;
}

hr_status hr_model_step(hr_model *model, const hr_batch *batch, hr_loss_sum *out, hr_scores *scores,
                        hr_error *err) {
    hr_optimizer *optimizer = batch->mode == HR_TRAINING ? model->parts.optimizer : NULL;
    if (optimizer) optimizer->finiteness = HR_ALL_FINITE;
    hr_status status = (model->is_eager ? run_eagerly : run_compiled)(model, batch, out, scores, err);
    if (optimizer && optimizer->finiteness != HR_ALL_FINITE)
        return fail_not_finite(model, batch,
                               optimizer->finiteness == HR_LOSS_NOT_FINITE ? "loss" : "gradient", err);
    return status == HR_OK && !isfinite(out->loss) ? fail_not_finite(model, batch, "loss", err) : status;
}

hr_status hr_model_flush(hr_model *model, hr_error *err) {
    hr_safetensors trained = hr_model_trained(model);
    hr_graph *graph = hr_graph_new(NULL);
    hr_weight *weights = graph ? hr_graph_array(graph, trained.tensor_count, sizeof *weights) : NULL;
    for (size_t i = 0; weights && i < trained.tensor_count; i++)
        weights[i] = (hr_weight){trained.tensors[i].name,
                                 hr_graph_variable(graph, &trained.tensors[i].tensor), HR_NO_REF};
    hr_optimizer_flush(model->parts.optimizer, graph, weights, trained.tensor_count);
    hr_plan *plan;
    HR_TRY(hr_graph_compile(graph, model->parts.device, NULL, &plan, err));
    hr_status status = hr_plan_run(plan, NULL, 0, err);
    hr_plan_free(plan);
    return status;
}

void hr_model_free(hr_model *model) {
    for (size_t mode = 0; mode < HR_COUNTOF(model->plans); mode++)
        for (size_t slot = 0; slot < HR_KEPT_PLANS; slot++) hr_plan_free(model->plans[mode][slot]);
    hr_buffer_free(&model->trained);
    hr_placement_free(&model->placement);
}
