/* One batch's graph: the network, the loss, the gradients and the update. */
#include "engine/graph/passes.h"
#include "train/model.h"
#include "train/ranks/gradients.h"

static hr_ref in_precision(hr_builder *builder, hr_ref x, hr_dtype precision) {
    return hr_dtype_is_float(hr_type_of(builder, x).dtype) ? hr_cast_to(builder, x, precision) : x;
}

static void trace_callers(const hr_model *model, hr_network_call *call, hr_ref *inputs) {
    hr_graph *graph = call->graph;
    for (size_t i = 0; i < call->input_count; i++)
        inputs[i] = in_precision(&graph->builder, inputs[i], call->precision);
    hr_error cause = {"the network failed"};
    hr_status status = model->parts.build(model->parts.context, call, &cause);
    graph->scope = NULL;
    if (!hr_require(&graph->builder, status, &cause)) return;
    if (call->prediction == HR_NO_REF) hr_refuse(&graph->builder, "the network gave no prediction");
    if (!model->recipe->criterion.loss && call->losses == HR_NO_REF)
        hr_refuse(&graph->builder, "there is no \"loss\", and the network gave none");
}

static hr_status keep_adopted(hr_variables *variables, const char *name, const hr_tensor *tensor,
                              hr_error *err) {
    hr_safetensors weights = hr_variables_weights(variables);
    const hr_tensor *known = hr_safetensors_find(&weights, name);
    if (known && known->data != tensor->data)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" names two different variables", name);
    if (known) return HR_OK;
    hr_named_tensor entry = {hr_arena_text(&variables->arena, name), *tensor};
    if (entry.name) hr_buffer_append(&variables->weights, &entry, sizeof entry);
    return entry.name && !variables->weights.failed ? HR_OK : hr_fail_memory(err);
}

void hr_network_adopt(hr_network_call *call, const char *name, hr_ref variable, hr_role role) {
    hr_graph *graph = call->graph;
    hr_trace *trace = call->trace;
    if (!hr_graph_owns(graph, &variable, 1)) return;
    if (!name || graph->refs[variable].origin != HR_FROM_VARIABLE) {
        hr_refuse(&graph->builder, "only a variable with a name can be adopted");
        return;
    }
    hr_error cause;
    hr_tensor tensor = hr_graph_tensor(graph, variable);
    if (!hr_require(&graph->builder, keep_adopted(trace->variables, name, &tensor, &cause), &cause)) return;
    hr_trace_bind(trace, name, variable);
    for (size_t i = 0; i < trace->named_count; i++)
        if (strcmp(trace->named[i].name, name) == 0) trace->named[i].role = role;
}

static void remember_trained(hr_model *model, hr_graph *graph, const char *name) {
    hr_safetensors trained = hr_model_trained(model), all = hr_variables_weights(model->parts.variables);
    if (hr_safetensors_find(&trained, name)) return;
    for (size_t i = 0; i < all.tensor_count; i++)
        if (strcmp(all.tensors[i].name, name) == 0)
            hr_buffer_append(&model->trained, &all.tensors[i], sizeof all.tensors[i]);
    if (model->trained.failed) hr_graph_fail_memory(graph);
}

static void trace_backward(hr_model *model, const hr_trace *trace, hr_ref own_loss, hr_batch_loss whole,
                           bool updates) {
    hr_graph *graph = trace->graph;
    hr_optimizer *optimizer = model->parts.optimizer;
    hr_weight *weights = hr_graph_array(graph, trace->named_count, sizeof *weights);
    hr_ref *values = hr_graph_array(graph, trace->named_count, sizeof *values);
    hr_ref *gradients = hr_graph_array(graph, trace->named_count, sizeof *gradients);
    if (!gradients) return;
    size_t count = 0;
    for (size_t i = 0; i < trace->named_count; i++) {
        if (trace->named[i].role != HR_ROLE_WEIGHT || hr_name_is_chosen(trace->frozen, trace->named[i].name))
            continue;
        values[count] = trace->named[i].value;
        weights[count++] = (hr_weight){trace->named[i].name, trace->named[i].value, HR_NO_REF};
        remember_trained(model, graph, trace->named[i].name);
    }
    hr_ref scaled = hr_optimizer_scale_loss(optimizer, graph, own_loss);
    hr_graph_differentiate(graph, &scaled, &whole.share, 1, values, count, gradients);
    for (size_t i = 0; i < count; i++) {
        weights[i].gradient = gradients[i];
        if (!updates && gradients[i] != HR_NO_REF) hr_graph_output(graph, gradients[i]);
    }
    if (!updates) return;
    hr_sum_gradients(graph, &model->placement, weights, count);
    hr_optimizer_update_checked(optimizer, graph, weights, count, whole.terms, whole.loss);
}

static void check_metric(hr_builder *builder, hr_metric metric, const hr_objective *objective) {
    if (objective->labels == HR_NO_REF)
        hr_refuse(builder, "the metric \"%s\" needs labels that fit the prediction", metric.name);
    else if (!hr_metric_suits(metric, objective->predicts))
        hr_refuse(builder, "the metric \"%s\" does not suit this loss", metric.name);
}

static void trace_scoring(const hr_recipe *recipe, hr_graph *graph, const hr_objective *objective) {
    for (size_t i = 0; i < recipe->keys.metrics.count; i++)
        check_metric(&graph->builder, recipe->metrics[i], objective);
    const char *watched = recipe->early_stopping.metric;
    if (watched && strcmp(watched, "accuracy") == 0)
        check_metric(&graph->builder, (hr_metric){watched, HR_METRIC_ACCURACY, 0}, objective);
    if (objective->labels == HR_NO_REF || graph->slice.is_stand_in) return;
    hr_graph_output(graph, objective->prediction);
    hr_graph_output(graph, objective->labels);
    if (objective->counted != HR_NO_REF) hr_graph_output(graph, objective->counted);
}

bool hr_model_plan_fits(const hr_plan *plan, const hr_batch *batch) {
    hr_batch_slice slice = plan->graph->slice;
    return slice.most_rows == batch->slice.most_rows && slice.is_stand_in == batch->slice.is_stand_in &&
           hr_plan_accepts(plan, batch->tensors);
}

static void take_slice(hr_model *model, hr_trace *trace, const hr_batch *batch) {
    hr_graph *graph = trace->graph;
    graph->slice = batch->slice;
    if (batch->slice.rows == 0) return;
    graph->first_row =
        hr_graph_variable(graph, &(hr_tensor){.dtype = HR_I64, .data = (void *)&batch->first_row});
    if (!model->parts.build) trace->placement = &model->placement;
}

/* A pass renames tensors, but keeps track of the outputs. An eager graph has gathered the whole weights. */
static hr_ref shard(const hr_model *model, hr_graph *graph, hr_ref prediction) {
    if (graph->device || model->parts.build || hr_placement_is_empty(&model->placement) ||
        graph->status != HR_OK)
        return prediction;
    hr_graph_output(graph, prediction);
    hr_pass_sharding(graph);
    hr_pass_dead_code(graph, NULL);
    return graph->status == HR_OK ? graph->outputs[--graph->output_count] : HR_NO_REF;
}

void hr_model_trace(hr_model *model, hr_graph *graph, const hr_batch *batch, bool updates) {
    const hr_recipe *recipe = model->recipe;
    bool is_training = batch->mode == HR_TRAINING;
    hr_trace *trace = hr_trace_new(graph, model->parts.variables, is_training);
    hr_ref *columns = trace ? hr_graph_array(graph, batch->count, sizeof *columns) : NULL;
    if (!columns) return;
    for (size_t i = 0; i < batch->count; i++) columns[i] = hr_graph_input(graph, &batch->tensors[i]);
    trace->compute = recipe->precision;
    trace->frozen = recipe->keys.freeze;
    trace->key = hr_graph_variable(graph, &(hr_tensor){.dtype = HR_I64, .data = &model->key});
    take_slice(model, trace, batch);
    if (graph->status != HR_OK) return;

    hr_ref labels = columns[batch->count - 1 - batch->has_mask];
    hr_ref mask = batch->has_mask ? columns[batch->count - 1] : HR_NO_REF;
    hr_network_call call = {
        graph,  trace,      is_training, recipe->precision, columns, recipe->keys.input_column.count,
        labels, trace->key, HR_NO_REF,   HR_NO_REF};
    if (model->parts.build)
        trace_callers(model, &call, columns);
    else
        call.prediction = hr_trace_columns(trace, &recipe->network, columns, call.input_count);
    call.prediction = shard(model, graph, call.prediction);
    if (graph->status != HR_OK) return;

    hr_objective objective =
        hr_objective_build(&graph->builder, recipe->criterion, call.prediction, labels, mask, call.losses);
    model->predicts = objective.predicts;
    hr_batch_loss whole = hr_loss_over_ranks(graph, objective.loss, objective.terms);
    hr_graph_output(graph, whole.loss);
    hr_graph_output(graph, whole.terms);
    if (is_training)
        trace_backward(model, trace, objective.loss, whole, updates);
    else
        trace_scoring(recipe, graph, &objective);
}
