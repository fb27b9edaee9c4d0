#include "train/model.h"

#include "train/parts.h"

enum { LOSS_OUTPUT, PREDICTION_OUTPUT };

static hr_ref scalar_variable(hr_graph *graph, float *value) {
    return hr_graph_variable(graph, &(hr_tensor){.dtype = HR_F32, .data = value});
}

static void trace_update(hr_trace *trace, hr_model *model, hr_ref loss) {
    hr_graph *graph = trace->graph;
    const hr_traced_weight *weights = trace->named;
    size_t count = trace->named_count;
    hr_ref *values = hr_arena_array(&graph->arena, count, sizeof *values);
    hr_ref *gradients = hr_arena_array(&graph->arena, count, sizeof *gradients);
    if (!values || !gradients) {
        hr_graph_fail_memory(graph);
        return;
    }
    for (size_t i = 0; i < count; i++) values[i] = weights[i].value;
    hr_ref seed = hr_scalar(&graph->builder, HR_F32, 1);
    hr_graph_differentiate(graph, &loss, &seed, 1, values, count, gradients);

    const hr_part *part = &model->recipe->optimizer;
    const hr_optimizer *optimizer = (const hr_optimizer *)part->descriptor;
    hr_ref learning_rate = scalar_variable(graph, &model->learning_rate);
    for (size_t i = 0; i < count; i++)
        if (weights[i].role == HR_ROLE_WEIGHT && gradients[i] != HR_NO_REF)
            optimizer->update(trace, part->params, &weights[i], gradients[i], learning_rate);
}

static hr_status compile(hr_model *model, hr_mode mode, const hr_batch *batch, hr_plan **out, hr_error *err) {
    hr_graph *graph = hr_graph_new(NULL);
    if (!graph) return hr_fail_memory(err);
    const hr_recipe *recipe = model->recipe;
    hr_trace *trace = hr_trace_new(graph, &model->variables, mode == HR_TRAINING);
    hr_ref input = hr_graph_input(graph, &batch->input);
    hr_ref labels = hr_graph_input(graph, &batch->labels);
    hr_ref prediction = hr_trace_network(trace, &recipe->network, input);
    const hr_loss *criterion = (const hr_loss *)recipe->loss.descriptor;
    hr_ref loss = criterion->build(&graph->builder, recipe->loss.params, prediction, labels);
    hr_graph_output(graph, loss);
    hr_graph_output(graph, prediction);
    if (trace && mode == HR_TRAINING) trace_update(trace, model, loss);
    return hr_graph_compile(graph, model->device, NULL, out, err);
}

/* Brings the batch's plan to the front, compiling it in place of the least recently used if need be. */
hr_status hr_model_prepare(hr_model *model, hr_mode mode, const hr_batch *batch, hr_error *err) {
    const hr_tensor inputs[] = {batch->input, batch->labels};
    hr_plan **plans = model->plans[mode];
    size_t slot = 0;
    while (slot + 1 < HR_KEPT_PLANS && plans[slot] && !hr_plan_accepts(plans[slot], inputs)) slot++;
    if (!plans[slot] || !hr_plan_accepts(plans[slot], inputs)) {
        hr_plan_free(plans[slot]);
        plans[slot] = NULL;
        HR_TRY(compile(model, mode, batch, &plans[slot], err));
    }
    hr_plan *plan = plans[slot];
    for (; slot > 0; slot--) plans[slot] = plans[slot - 1];
    plans[0] = plan;
    return HR_OK;
}

static uint64_t count_correct(const hr_tensor *prediction, const hr_tensor *labels) {
    const float *scores = prediction->data;
    int64_t samples = prediction->shape.dims[0], classes = prediction->shape.dims[1];
    uint64_t correct = 0;
    for (int64_t n = 0; n < samples; n++, scores += classes) {
        int64_t best = 0;
        for (int64_t c = 1; c < classes; c++)
            if (scores[c] > scores[best]) best = c;
        correct += best == hr_tensor_integer(labels, n);
    }
    return correct;
}

hr_status hr_model_step(hr_model *model, hr_mode mode, const hr_batch *batch, hr_tally *tally,
                        hr_error *err) {
    HR_TRY(hr_model_prepare(model, mode, batch, err));
    hr_plan *plan = model->plans[mode][0];
    HR_TRY(hr_plan_run(plan, (const hr_tensor[]){batch->input, batch->labels}, 2, err));
    int64_t samples = batch->labels.shape.dims[0];
    tally->samples += samples;
    tally->loss += hr_tensor_number(hr_plan_output(plan, LOSS_OUTPUT), 0) * (double)samples;
    tally->correct += count_correct(hr_plan_output(plan, PREDICTION_OUTPUT), &batch->labels);
    return HR_OK;
}

void hr_model_free(hr_model *model) {
    for (size_t mode = 0; mode < HR_COUNTOF(model->plans); mode++)
        for (size_t slot = 0; slot < HR_KEPT_PLANS; slot++) hr_plan_free(model->plans[mode][slot]);
    hr_variables_release(&model->variables);
}
