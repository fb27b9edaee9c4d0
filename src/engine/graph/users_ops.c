#include "engine/graph/users_ops.h"

#include "engine/graph/graph.h"
#include "headrace/operator.h"
#include "ops/backend.h"

#include <pthread.h>

enum { MOST_TENSORS = 32, MOST_PARAMS = 32 };

typedef struct users_op {
    hr_op op;      /* what users name; it expands to the next */
    hr_op node_op; /* with node_params */
    hr_infer_fn infer;
    hr_compute_fn compute;
    hr_gradient_fn gradient;
    hr_operator_use use; /* without its params */
    struct users_op *next;
} users_op;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static users_op *registered;
static hr_arena arena;

static const hr_op *find_locked(const char *name) {
    const users_op *entry = registered;
    while (entry && strcmp(entry->op.descriptor.name, name) != 0) entry = entry->next;
    return entry ? &entry->op : NULL;
}

const hr_op *hr_find_users_op(const char *name) {
    pthread_mutex_lock(&lock);
    const hr_op *op = find_locked(name);
    pthread_mutex_unlock(&lock);
    return op;
}

static hr_operator_use use_of(const hr_op *op, const void *params) {
    hr_operator_use use = ((const users_op *)op)->use;
    use.params = params;
    return use;
}

static hr_status with_message(hr_status status, const hr_error *cause, hr_error *err) {
    if (status == HR_OK) return HR_OK;
    return hr_fail(err, status, "%s", cause->message[0] ? cause->message : "it failed and gave no message");
}

/* A shape rule is not told its operator, so the parameters say which it is. */
typedef struct {
    double values[MOST_PARAMS];
    const users_op *entry;
} node_params;

static hr_status infer(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const users_op *entry = ((const node_params *)params)->entry;
    hr_operator_use use = use_of(&entry->op, params);
    hr_tensor inputs[MOST_TENSORS], outputs[MOST_TENSORS];
    for (size_t i = 0; i < use.input_count; i++) inputs[i] = (hr_tensor){in[i]->dtype, in[i]->shape, NULL};
    for (size_t i = 0; i < use.output_count; i++)
        outputs[i] = (hr_tensor){.shape = {1, {-1}}}; /* refused if left */
    hr_error cause = {""};
    HR_TRY(with_message(entry->infer(&use, inputs, outputs, &cause), &cause, err));
    for (size_t i = 0; i < use.output_count; i++) out[i] = hr_type_of_tensor(&outputs[i]);
    return HR_OK;
}

static hr_status run(const hr_kernel_call *call) {
    const users_op *entry = ((const node_params *)call->params)->entry;
    hr_operator_use use = use_of(&entry->op, call->params);
    hr_tensor inputs[MOST_TENSORS], outputs[MOST_TENSORS];
    for (size_t i = 0; i < use.input_count; i++) inputs[i] = *call->in[i];
    for (size_t i = 0; i < use.output_count; i++) outputs[i] = *call->out[i];
    hr_error cause;
    cause.message[0] = '\0';
    return with_message(entry->compute(&use, inputs, outputs, &cause), &cause, call->err);
}

static hr_ref gradient(const hr_backward *backward, size_t input) {
    if (*backward->shared) return (*backward->shared)[input];
    hr_graph *graph = (hr_graph *)backward->builder;
    const users_op *entry = ((const node_params *)backward->params)->entry;
    hr_operator_use use = use_of(&entry->op, backward->params);
    hr_ref seeds[MOST_TENSORS], *gradients = hr_graph_array(graph, use.input_count, sizeof *gradients);
    if (!gradients) return HR_NO_REF;
    for (size_t i = 0; i < use.input_count; i++) gradients[i] = HR_NO_REF;
    for (size_t i = 0; i < use.output_count; i++)
        seeds[i] = hr_or_zeros(backward->builder, backward->out_gradient[i], backward->out[i]);
    entry->gradient(&use, graph, backward->in, backward->out, seeds, gradients);
    *backward->shared = gradients;
    return gradients[input];
}

static const hr_kernel kernel = {.run = run};

static void expand(const hr_use *use, hr_ref *out) {
    const users_op *entry = (const users_op *)use->op;
    node_params params = {.entry = entry};
    memcpy(params.values, use->params, use->op->descriptor.params_size);
    const hr_ref *results =
        use->builder->apply(use->builder, &entry->node_op, &params, use->in, use->input_count);
    for (size_t i = 0; i < use->output_count; i++) out[i] = hr_result(results, i);
}

static hr_status describe_params(hr_descriptor *descriptor, const hr_arg *args, hr_error *err) {
    size_t count = 0;
    while (args && args[count].name) count++;
    if (count > MOST_PARAMS)
        return hr_fail(err, HR_ERR_INVALID, "it may have at most %d parameters", MOST_PARAMS);
    hr_param *params = hr_arena_array(&arena, count, sizeof *params);
    if (!params) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        json_t *number = args[i].kind == HR_ARG_NUMBER ? json_real(args[i].number) : NULL;
        if (!number) return hr_fail(err, HR_ERR_INVALID, "\"%s\" must be a finite hr_number()", args[i].name);
        char text[64] = ""; /* by Jansson, which pays no heed to the locale */
        json_dumpb(number, text, sizeof text - 1, JSON_ENCODE_ANY);
        json_decref(number);
        params[i] =
            (hr_param){hr_arena_text(&arena, args[i].name), HR_PARAM_NUMBER, .offset = i * sizeof(double),
                       .fallback = hr_arena_text(&arena, text), .doc = ""};
        if (!params[i].name || !params[i].fallback) return hr_fail_memory(err);
    }
    descriptor->params = params;
    descriptor->param_count = count;
    descriptor->params_size = count * sizeof(double);
    return HR_OK;
}

static hr_status add(const char *name, users_op model, const hr_arg *params, hr_error *err) {
    const hr_descriptor *ours;
    if (find_locked(name) || hr_registry_find(hr_op_registry(), name, &ours, NULL) == HR_OK)
        return hr_fail(err, HR_ERR_EXISTS, "there is an operator of that name already");
    const char *inputs = "";
    for (size_t i = 0; inputs && i < model.use.input_count; i++)
        inputs = hr_arena_printf(&arena, "%s%sx%zu", inputs, i ? " " : "", i);
    model.op =
        (hr_op){{.name = hr_arena_text(&arena, name)}, inputs, model.use.output_count, .expand = expand};
    HR_TRY(describe_params(&model.op.descriptor, params, err));
    model.node_op = (hr_op){model.op.descriptor,
                            inputs,
                            model.use.output_count,
                            .infer = infer,
                            .gradient = model.gradient ? gradient : NULL,
                            .kernel = &kernel};
    model.node_op.descriptor.params_size = sizeof(node_params);
    model.next = registered;
    users_op *entry = hr_arena_copy(&arena, &model, sizeof model);
    if (!entry || !inputs || !model.op.descriptor.name) return hr_fail_memory(err);
    registered = entry;
    return HR_OK;
}

hr_status hr_register_operator(const char *name, size_t inputs, size_t outputs, const hr_arg *params,
                               hr_infer_fn infer_types, hr_compute_fn compute, hr_gradient_fn build_gradient,
                               void *context, hr_error *err) {
    if (!name || !*name || !infer_types || !compute)
        return hr_fail(err, HR_ERR_INVALID, "an operator needs a name, a shape rule and a function");
    if (inputs > MOST_TENSORS || outputs < 1 || outputs > MOST_TENSORS)
        return hr_fail(err, HR_ERR_INVALID, "%s: it may have up to %d inputs, and from 1 to %d outputs", name,
                       MOST_TENSORS, MOST_TENSORS);
    users_op model = {.infer = infer_types,
                      .compute = compute,
                      .gradient = build_gradient,
                      .use = {context, NULL, inputs, outputs}};
    pthread_mutex_lock(&lock);
    hr_status status = add(name, model, params, err);
    pthread_mutex_unlock(&lock);
    if (status != HR_OK) hr_error_prefix(err, "%s", name);
    return status;
}
