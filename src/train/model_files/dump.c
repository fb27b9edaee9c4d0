/* Saving every value that a net makes on the way to its outputs. */
#include "train/model_files/dump.h"

#include "core/buffer.h"
#include "engine/graph/graph.h"
#include "engine/graph/net/net.h"
#include "headrace/unstable.h"

typedef struct {
    hr_graph *graph;
    hr_buffer names;       /* of const char *, by output of the graph */
    hr_buffer from_inputs; /* of bool, by ref: whether it depends on an input */
    size_t nodes_seen;
} dump;

static bool depends_on_input(dump *d, hr_ref ref) {
    const hr_graph *graph = d->graph;
    for (size_t next = d->from_inputs.size; next < graph->ref_count; next++)
        hr_buffer_append(&d->from_inputs, &(bool){graph->refs[next].origin == HR_FROM_INPUT}, sizeof(bool));
    if (d->from_inputs.failed) return false;
    bool *flags = (bool *)d->from_inputs.data;
    for (; d->nodes_seen < graph->node_count; d->nodes_seen++) {
        const hr_graph_node *node = &graph->nodes[d->nodes_seen];
        for (size_t i = 0; i < node->input_count; i++)
            for (size_t k = 0; k < node->output_count; k++) flags[node->out[k]] |= flags[node->in[i]];
    }
    return flags[ref];
}

static void keep(void *context, const hr_net_node *node, const char *name, hr_ref ref) {
    (void)node;
    dump *d = context;
    if (!hr_dtype_is_float(d->graph->refs[ref].type.dtype) || !depends_on_input(d, ref)) return;
    hr_buffer_append(&d->names, &name, sizeof name);
    /* All of one type, so that the file has them in this order. */
    hr_graph_output(d->graph, hr_cast_to(&d->graph->builder, ref, HR_F32));
}

static hr_status save(const dump *d, const hr_plan *plan, const char *path, hr_arena *arena, hr_error *err) {
    size_t count = d->names.size / sizeof(const char *);
    hr_named_tensor *tensors = hr_arena_array(arena, count, sizeof *tensors);
    if (!tensors || d->names.failed || d->from_inputs.failed) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        tensors[i] = (hr_named_tensor){((const char **)d->names.data)[i], *hr_plan_output(plan, i)};
    hr_staged_file *file;
    HR_TRY(hr_staged_create(path, &file, err));
    const hr_metadata_entry version = {HR_DUMP_VERSION_KEY, HR_DUMP_VERSION};
    hr_status status = hr_safetensors_write(&(hr_safetensors){tensors, count, &version, 1}, file, err);
    if (status == HR_OK) status = hr_staged_finish(file, err);
    if (status == HR_OK) status = hr_staged_publish(file, true, err);
    hr_staged_free(file);
    return status;
}

static hr_status run(const hr_net *net, hr_device *device, const hr_tensor *inputs, const char *path,
                     hr_arena *arena, hr_error *err) {
    dump d = {.graph = hr_graph_new(NULL)};
    if (d.graph) hr_net_apply_to_examples(net, d.graph, inputs, &(hr_net_hooks){.made = keep, .context = &d});
    hr_plan *plan;
    hr_status status = hr_graph_compile(d.graph, device, NULL, &plan, err);
    if (status == HR_OK) status = hr_plan_run(plan, inputs, net->input_count, err);
    if (status == HR_OK) status = save(&d, plan, path, arena, err);
    hr_plan_free(plan);
    hr_buffer_free(&d.names);
    hr_buffer_free(&d.from_inputs);
    return status;
}

hr_status hr_net_dump(const hr_net *net, const hr_tensor *inputs, size_t count, const char *path,
                      const hr_arg *options, hr_error *err) {
    hr_arena arena = {0};
    hr_tensor *converted;
    hr_device *device = NULL;
    hr_status status = hr_net_convert_inputs(net, inputs, count, &arena, &converted, err);
    if (status == HR_OK) status = hr_device_open(options, &device, err);
    if (status == HR_OK) status = run(net, device, converted, path, &arena, err);
    hr_device_free(device);
    hr_arena_free(&arena);
    return status;
}
