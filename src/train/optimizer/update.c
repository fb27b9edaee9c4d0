/* Adding an optimizer's step to a graph. */
#include "core/digest.h"
#include "ops/ranks/collectives.h"
#include "ops/variable.h"
#include "train/optimizer/optimizer.h"
#include "train/ranks/placement.h"

static hr_ref counter(hr_graph *graph, hr_dtype dtype, void *value) {
    return hr_graph_variable(graph, &(hr_tensor){.dtype = dtype, .data = value});
}

hr_ref hr_optimizer_scale_loss(hr_optimizer *optimizer, hr_graph *graph, hr_ref loss) {
    if (!hr_graph_owns(graph, &loss, 1)) return HR_NO_REF;
    if (optimizer->scaling == HR_SCALING_NONE) return loss;
    hr_builder *builder = &graph->builder;
    return HR_OP(builder, mul, hr_cast_to(builder, loss, HR_F32),
                 counter(graph, HR_F32, &optimizer->loss_scale));
}

/* `role` need not end after its `length`. */
static hr_ref state_of(hr_optimizer *optimizer, hr_graph *graph, const hr_weight *weight, const char *role,
                       size_t length) {
    const char *name = hr_arena_printf(&graph->arena, "%s.%.*s", weight->name, (int)length, role);
    if (!name) return hr_graph_fail_memory(graph);
    hr_type type = hr_type_of(&graph->builder, weight->value);
    hr_tensor state;
    hr_error cause;
    hr_status status = hr_optimizer_get_state(optimizer, name, &type, &state, &cause);
    return status == HR_OK ? hr_graph_variable(graph, &state) : hr_graph_fail(graph, status, &cause);
}

static hr_ref accumulated(hr_optimizer *optimizer, hr_graph *graph, const hr_weight *weight) {
    return state_of(optimizer, graph, weight, "accumulated", strlen("accumulated"));
}

/* The first batch of a step overwrites the sum, so nothing has to clear it. */
static hr_ref accumulate(hr_optimizer *optimizer, hr_graph *graph, const hr_weight *weight, hr_ref share,
                         hr_ref has_pending) {
    hr_builder *builder = &graph->builder;
    hr_ref sum = accumulated(optimizer, graph, weight);
    hr_ref term =
        HR_OP(builder, mul, weight->gradient, hr_cast_to(builder, share, hr_type_of(builder, sum).dtype));
    return HR_OP(builder, assign, sum, HR_OP(builder, add, hr_keep_where(builder, has_pending, sum), term));
}

static hr_ref clip(hr_builder *builder, hr_ref gradient, hr_ref scale, double limit) {
    hr_ref scaled =
        HR_OP(builder, mul, gradient, hr_cast_to(builder, scale, hr_type_of(builder, gradient).dtype));
    hr_ref above = HR_OP(builder, maximum, scaled, hr_scalar_like(builder, scaled, -limit));
    return HR_OP(builder, minimum, above, hr_scalar_like(builder, scaled, limit));
}

static void apply_rule(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weight, hr_ref gradient,
                       const hr_ref *decided) {
    hr_builder *builder = &graph->builder;
    const hr_update_rule *rule = optimizer->rule;
    hr_ref inputs[HR_MOST_UPDATE_STATES + 6] = {weight->value}, *next = inputs + 1;
    for (const char *role = rule->states; *role;) {
        size_t length = strcspn(++role, " ");
        *next++ = state_of(optimizer, graph, weight, role, length);
        role += length;
    }
    hr_ref scale = decided[HR_DECIDED_SCALE];
    if (optimizer->options.clip_value > 0) {
        gradient = clip(builder, gradient, scale, optimizer->options.clip_value);
        scale = hr_scalar(builder, HR_F32, 1);
    }
    *next++ = gradient;
    *next++ = decided[HR_DECIDED_RATE];
    if (rule->takes_step) *next++ = decided[HR_DECIDED_STEP];
    *next++ = scale;
    *next++ = decided[HR_DECIDED_PROCEED];
    hr_update_params params = *optimizer->params;
    if (!params.decay_biases && hr_type_of(builder, weight->value).shape.rank < 2) params.weight_decay = 0;
    weight->value = hr_result(builder->apply(builder, rule->op, &params, inputs, (size_t)(next - inputs)), 0);
}

/* Of the gradients that the ranks divide among them, or else of those that all have. */
static hr_ref norm_of(const hr_optimizer *optimizer, hr_graph *graph, const hr_weight *weights,
                      const hr_ref *gradients, size_t count, bool are_divided) {
    hr_builder *builder = &graph->builder;
    hr_ref *chosen = hr_graph_array(graph, count, sizeof *chosen);
    size_t chosen_count = 0;
    for (size_t i = 0; chosen && i < count; i++)
        if (gradients[i] != HR_NO_REF &&
            (hr_placement_find(optimizer->placement, weights[i].name) != NULL) == are_divided)
            chosen[chosen_count++] = gradients[i];
    if (chosen_count == 0) return hr_scalar(builder, HR_F32, 0);
    return hr_result(builder->apply(builder, &hr_op_global_norm, NULL, chosen, chosen_count), 0);
}

/* Each owner gives the other ranks the weights that it has changed. */
static void fetch_weights(const hr_optimizer *optimizer, hr_builder *builder, hr_weight *weights,
                          size_t count, hr_ref proceed) {
    bool scales_by_norm = optimizer->rule->op == &hr_op_lamb || optimizer->rule->op == &hr_op_lars;
    for (size_t i = 0; i < count; i++) {
        const hr_placed_weight *placed = hr_placement_find(optimizer->placement, weights[i].name);
        if (placed && placed->owner != HR_EVERY_RANK)
            weights[i].value =
                HR_APPLY(builder, &hr_op_fetch_variable, &(hr_collective_params){.root = placed->owner},
                         weights[i].value, proceed);
        else if (placed && scales_by_norm)
            hr_refuse(builder, "%s needs the norm of the whole of \"%s\", which is sharded",
                      optimizer->rule->descriptor.name, weights[i].name);
    }
}

/* The same in any order. */
static uint64_t mark_of(const hr_weight *weights, const hr_ref *gradients, size_t count) {
    uint64_t mark = 0;
    for (size_t i = 0; i < count; i++) {
        hr_digest digest = {0};
        if (gradients[i] != HR_NO_REF) hr_digest_add_text(&digest, weights[i].name);
        mark += digest.low;
    }
    return mark;
}

/* `gradients` has one for each weight, or HR_NO_REF. */
static void add_step(hr_decision_params params, hr_graph *graph, hr_weight *weights, const hr_ref *gradients,
                     size_t count, hr_ref share, hr_ref loss) {
    hr_builder *builder = &graph->builder;
    hr_ref norm = norm_of(params.optimizer, graph, weights, gradients, count, false);
    if (!hr_placement_is_empty(params.optimizer->placement)) {
        hr_ref own = norm_of(params.optimizer, graph, weights, gradients, count, true);
        hr_ref squares = hr_sum_over_ranks(builder, HR_OP(builder, square, own));
        norm = HR_OP(builder, sqrt, HR_OP(builder, add, squares, HR_OP(builder, square, norm)));
    }
    params.weights = mark_of(weights, gradients, count);
    const hr_ref inputs[] = {norm, share, loss};
    const hr_ref *decided =
        builder->apply(builder, &hr_op_decide_step, &params, inputs, loss == HR_NO_REF ? 2 : 3);
    for (size_t i = 0; decided && i < count; i++)
        if (gradients[i] != HR_NO_REF)
            apply_rule(params.optimizer, graph, &weights[i], gradients[i], decided);
    if (decided) fetch_weights(params.optimizer, builder, weights, count, decided[HR_DECIDED_PROCEED]);
}

static hr_status check_weights(const hr_optimizer *optimizer, const hr_weight *weights, size_t count,
                               hr_error *err) {
    if (optimizer->schedule && optimizer->planned_steps == 0)
        return hr_fail(err, HR_ERR_INVALID, "a schedule needs \"steps\", the length of the run");
    for (size_t i = 0; i < count; i++) {
        if (!weights[i].name) return hr_fail(err, HR_ERR_INVALID, "weight %zu has no name", i);
        for (size_t k = 0; k < i; k++)
            if (strcmp(weights[k].name, weights[i].name) == 0)
                return hr_fail(err, HR_ERR_INVALID, "two weights are named \"%s\"", weights[i].name);
    }
    return HR_OK;
}

/* Gives room for a gradient of each weight, or NULL on failure. The caller restores the scope. */
static hr_ref *begin(const hr_optimizer *optimizer, hr_graph *graph, const hr_weight *weights, size_t count) {
    graph->scope = "optimizer";
    hr_error cause = {0};
    if (!hr_require(&graph->builder, check_weights(optimizer, weights, count, &cause), &cause)) return NULL;
    for (size_t i = 0; i < count; i++) hr_graph_owns(graph, &weights[i].value, 1);
    return hr_graph_array(graph, count, sizeof(hr_ref));
}

static bool fits(hr_graph *graph, const hr_weight *weight) {
    if (!hr_graph_owns(graph, &weight->gradient, 1)) return false;
    const hr_type *expected = &graph->refs[weight->value].type, *given = &graph->refs[weight->gradient].type;
    if (hr_type_equal(given, expected)) return true;
    hr_refuse(&graph->builder, "\"%s\" is %s, but its gradient is %s", weight->name,
              hr_type_format(expected).text, hr_type_format(given).text);
    return false;
}

void hr_optimizer_update_checked(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weights, size_t count,
                                 hr_ref share, hr_ref loss) {
    if (hr_graph_status(graph, NULL) != HR_OK) return;
    hr_builder *builder = &graph->builder;
    const char *outer = graph->scope;
    hr_ref *gradients = begin(optimizer, graph, weights, count), has_pending = HR_NO_REF;
    share = share == HR_NO_REF ? hr_scalar(builder, HR_F32, 1) : hr_cast_to(builder, share, HR_F32);
    bool accumulates = optimizer->options.accumulate > 1;
    if (accumulates)
        has_pending = HR_OP(builder, greater, counter(graph, HR_I64, &optimizer->pending_batches),
                            hr_scalar(builder, HR_I64, 0));
    for (size_t i = 0; gradients && i < count; i++) {
        gradients[i] = weights[i].gradient;
        if (gradients[i] != HR_NO_REF && fits(graph, &weights[i]) && accumulates)
            gradients[i] = accumulate(optimizer, graph, &weights[i], share, has_pending);
    }
    if (gradients)
        add_step((hr_decision_params){.optimizer = optimizer}, graph, weights, gradients, count, share, loss);
    graph->scope = outer;
}

void hr_optimizer_update(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weights, size_t count,
                         hr_ref share) {
    hr_optimizer_update_checked(optimizer, graph, weights, count, share, HR_NO_REF);
}

static bool has_accumulated(const hr_optimizer *optimizer, hr_graph *graph, const hr_weight *weight) {
    hr_safetensors states = hr_optimizer_states(optimizer);
    const char *name = hr_arena_printf(&graph->arena, "%s.accumulated", weight->name);
    if (!name) hr_graph_fail_memory(graph);
    return name && hr_safetensors_find(&states, name);
}

void hr_optimizer_flush(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weights, size_t count) {
    if (hr_graph_status(graph, NULL) != HR_OK) return;
    const char *outer = graph->scope;
    hr_ref *sums = begin(optimizer, graph, weights, count);
    for (size_t i = 0; sums && i < count; i++)
        sums[i] = has_accumulated(optimizer, graph, &weights[i]) ? accumulated(optimizer, graph, &weights[i])
                                                                 : HR_NO_REF;
    if (sums)
        add_step((hr_decision_params){optimizer, .flushes = true}, graph, weights, sums, count,
                 hr_scalar(&graph->builder, HR_F32, 0), HR_NO_REF);
    graph->scope = outer;
}
