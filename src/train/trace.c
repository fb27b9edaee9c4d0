#include "train/trace.h"

#include "core/random.h"

#include <string.h>

void hr_variables_free(hr_variables *variables) {
    hr_buffer_free(&variables->weights);
    hr_buffer_free(&variables->states);
    hr_arena_free(&variables->arena);
}

static hr_safetensors view_of(const hr_buffer *list) {
    return (hr_safetensors){(const hr_named_tensor *)list->data, list->size / sizeof(hr_named_tensor), NULL,
                            0};
}

hr_safetensors hr_variables_weights(const hr_variables *variables) {
    return view_of(&variables->weights);
}

static const hr_tensor *find(const hr_buffer *list, const char *name) {
    hr_safetensors view = view_of(list);
    return hr_safetensors_find(&view, name);
}

static hr_status add_zeros(hr_buffer *list, const char *name, const hr_type *type, hr_arena *arena,
                           hr_tensor *out, hr_error *err) {
    HR_TRY(hr_tensor_alloc(out, type->dtype, &type->shape, arena, err));
    memset(out->data, 0, hr_tensor_bytes(out));
    hr_named_tensor entry = {hr_arena_text(arena, name), *out};
    if (entry.name) hr_buffer_append(list, &entry, sizeof entry);
    return entry.name && !list->failed ? HR_OK : hr_fail_memory(err);
}

static hr_status expect_fit(const char *name, const char *whose, const hr_tensor *weight,
                            const hr_type *needed, hr_error *err) {
    hr_type type = {weight->dtype, weight->shape};
    if (hr_type_equal(&type, needed)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "\"%s\" is %s in the %s, but this input needs %s", name,
                   hr_type_format(&type).text, whose, hr_type_format(needed).text);
}

static hr_status copy_saved(const hr_safetensors *start, const char *name, hr_tensor *weight, hr_error *err) {
    const hr_tensor *saved = hr_safetensors_find(start, name);
    if (!saved) return hr_fail(err, HR_ERR_TYPE, "the checkpoint has no \"%s\"", name);
    HR_TRY(expect_fit(name, "checkpoint", saved, &(hr_type){weight->dtype, weight->shape}, err));
    memcpy(weight->data, saved->data, hr_tensor_bytes(weight));
    return HR_OK;
}

static hr_status get_weight(hr_variables *variables, const char *name, const hr_type *type, double bound,
                            hr_tensor *out, hr_error *err) {
    const hr_tensor *known = find(&variables->weights, name);
    if (known) {
        *out = *known;
        return expect_fit(name, "model", known, type, err);
    }
    size_t ordinal = hr_variables_weights(variables).tensor_count;
    HR_TRY(add_zeros(&variables->weights, name, type, &variables->arena, out, err));
    if (variables->start) return copy_saved(variables->start, name, out, err);
    hr_rng rng = hr_rng_derive(variables->seed, 0, HR_STREAM_WEIGHTS + ordinal, 0);
    float *values = out->data;
    for (size_t i = 0, count = hr_shape_count(&out->shape); bound > 0 && i < count; i++)
        values[i] = (float)hr_rng_uniform(&rng, -bound, bound);
    return HR_OK;
}

hr_ref hr_trace_weight(hr_trace *trace, const char *role, hr_shape shape, double bound) {
    hr_error cause;
    hr_tensor tensor;
    const char *name = hr_arena_printf(&trace->graph->arena, "%zu.%s", trace->layer, role);
    hr_traced_weight *weight = name ? hr_buffer_extend(&trace->weights, sizeof *weight) : NULL;
    if (!weight) return hr_graph_fail_memory(trace->graph);
    hr_status status = get_weight(trace->variables, name, &(hr_type){HR_F32, shape}, bound, &tensor, &cause);
    weight->name = name;
    weight->value = status == HR_OK ? hr_graph_variable(trace->graph, &tensor)
                                    : hr_graph_fail(trace->graph, status, &cause);
    return weight->value;
}

hr_ref hr_trace_state(hr_trace *trace, const hr_traced_weight *weight, const char *role) {
    hr_graph *graph = trace->graph;
    hr_variables *variables = trace->variables;
    const char *name = hr_arena_printf(&graph->arena, "%s.%s", weight->name, role);
    if (!name) return hr_graph_fail_memory(graph);
    const hr_tensor *known = find(&variables->states, name);
    if (known) return hr_graph_variable(graph, known);
    hr_error cause;
    hr_tensor state;
    const hr_type *type = &graph->refs[weight->value].type;
    hr_status status = add_zeros(&variables->states, name, type, &variables->arena, &state, &cause);
    return status == HR_OK ? hr_graph_variable(graph, &state) : hr_graph_fail(graph, status, &cause);
}
