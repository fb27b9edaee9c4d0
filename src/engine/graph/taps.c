#include "engine/graph/taps.h"

#include "engine/graph/graph.h"
#include "ops/backend.h"

typedef struct {
    hr_body_fn change;
    void *context;
} hook_params;

static hr_status infer_hook(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    *out = *in[0];
    return ((const hook_params *)params)->change ? HR_OK
                                                 : hr_fail(err, HR_ERR_INVALID, "the function is NULL");
}

static hr_ref hook_gradient(const hr_backward *use, size_t input) {
    (void)input;
    const hook_params *params = use->params;
    hr_graph *graph = (hr_graph *)use->builder;
    hr_ref changed = HR_NO_REF;
    params->change(params->context, graph, use->out_gradient, &changed);
    return hr_graph_owns(graph, &changed, 1) ? changed : HR_NO_REF;
}

const hr_op hr_op_hook = {
    {.name = "hook", .params_size = sizeof(hook_params)},
    .inputs = "x",
    .storage = HR_STORAGE_VIEW,
    .infer = infer_hook,
    .gradient = hook_gradient,
};

hr_ref hr_graph_hook(hr_graph *graph, hr_ref ref, hr_body_fn change, void *context) {
    return graph ? HR_APPLY(&graph->builder, &hr_op_hook, (&(hook_params){change, context}), ref) : HR_NO_REF;
}

typedef struct {
    hr_tap_fn look;
    void *context;
} tap_params;

static hr_status infer_tap(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)in;
    *out = (hr_type){HR_BOOL, {1, {0}}};
    return ((const tap_params *)params)->look ? HR_OK : hr_fail(err, HR_ERR_INVALID, "the function is NULL");
}

static hr_status run_tap(const hr_kernel_call *call) {
    const tap_params *params = call->params;
    hr_error cause = {"it failed and gave no message"};
    hr_status status = params->look(params->context, call->in[0], &cause);
    return status == HR_OK ? HR_OK : hr_fail(call->err, status, "%s", cause.message);
}

const hr_op hr_op_tap = {
    {.name = "tap", .params_size = sizeof(tap_params)},
    .inputs = "x",
    .has_effect = true,
    .infer = infer_tap,
    .kernel = &(const hr_kernel){.run = run_tap, .takes_halves = true},
};

void hr_graph_tap(hr_graph *graph, hr_ref ref, hr_tap_fn look, void *context) {
    if (graph) HR_APPLY(&graph->builder, &hr_op_tap, (&(tap_params){look, context}), ref);
}
