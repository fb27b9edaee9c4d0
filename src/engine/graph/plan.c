#include "engine/graph/plan.h"

#include "engine/graph/memory.h"
#include "engine/graph/passes.h"

typedef struct {
    const hr_kernel *kernel; /* NULL for a view */
    hr_kernel_call call;
} step;

/* Lies in the graph's arena. */
struct hr_plan {
    hr_graph *graph;
    hr_tensor *tensors; /* by value */
    step *steps;        /* by node */
    size_t block_size;
};

/* What compiling needs and running does not. */
typedef struct {
    hr_value *owners;     /* by value: the value whose memory it lies in */
    bool *is_overwritten; /* by value, as far as the steps have been traced */
    hr_lifetime *buffers; /* by value, and then by node for its scratch */
} memory_map;

static hr_status select_kernel(hr_plan *plan, size_t index, const hr_backend *backend, size_t *scratch_size,
                               hr_error *err) {
    const hr_node *node = &plan->graph->nodes[index];
    step *s = &plan->steps[index];
    s->call = (hr_kernel_call){.backend = backend, .params = node->params, .err = err};
    for (size_t i = 0; i < node->input_count; i++) s->call.in[i] = &plan->tensors[node->in[i]];
    for (size_t i = 0; i < node->op->outputs; i++) s->call.out[i] = &plan->tensors[node->out[i]];
    if (node->op->storage == HR_STORAGE_VIEW) return HR_OK;
    return hr_kernel_select(node->op, &s->call, &s->kernel, scratch_size);
}

/* Extends the lives of what a step reads, and begins those of what it writes. */
static hr_status trace_step(hr_plan *plan, size_t index, memory_map *map, hr_error *err) {
    const hr_node *node = &plan->graph->nodes[index];
    for (size_t i = 0; i < node->input_count; i++) {
        hr_value owner = map->owners[node->in[i]];
        if (map->is_overwritten[owner])
            return hr_fail(err, HR_ERR_INVALID, "input %zu is read after an update has overwritten it", i);
        map->buffers[owner].last = index;
    }
    for (size_t i = 0; i < node->op->outputs; i++) {
        hr_value in = node->in[i], out = node->out[i];
        switch (node->op->storage) {
        case HR_STORAGE_OWN:
            map->buffers[out] = (hr_lifetime){hr_tensor_bytes(&plan->tensors[out]), index, index, 0};
            break;
        case HR_STORAGE_VIEW: map->owners[out] = map->owners[in]; break;
        case HR_STORAGE_UPDATE:
            plan->tensors[out].data = plan->tensors[in].data;
            map->is_overwritten[in] = true;
            break;
        }
    }
    return HR_OK;
}

static hr_status allocate_block(hr_plan *plan, memory_map *map, hr_error *err) {
    hr_graph *graph = plan->graph;
    for (size_t i = 0; i < graph->output_count; i++)
        map->buffers[map->owners[graph->outputs[i]]].last = graph->node_count;
    if (!hr_place_buffers(map->buffers, graph->value_count + graph->node_count, &graph->arena,
                          &plan->block_size))
        return hr_fail_memory(err);
    uint8_t *block = hr_arena_alloc(&graph->arena, plan->block_size);
    if (!block) return hr_fail(err, HR_ERR_MEMORY, "out of memory: a step needs %zu bytes", plan->block_size);
    for (size_t n = 0; n < graph->node_count; n++) {
        const hr_node *node = &graph->nodes[n];
        plan->steps[n].call.scratch = block + map->buffers[graph->value_count + n].offset;
        for (size_t i = 0; node->op->storage == HR_STORAGE_OWN && i < node->op->outputs; i++)
            plan->tensors[node->out[i]].data = block + map->buffers[node->out[i]].offset;
    }
    return HR_OK;
}

static hr_status compile(hr_graph *graph, const hr_backend *backend, hr_plan **out, hr_error *err) {
    hr_graph_remove_dead_nodes(graph);
    HR_TRY(hr_graph_check(graph, err));
    hr_arena *arena = &graph->arena;
    size_t values = graph->value_count, nodes = graph->node_count;
    hr_plan plan = {
        .graph = graph,
        .tensors = hr_arena_array(arena, values, sizeof *plan.tensors),
        .steps = hr_arena_array(arena, nodes, sizeof *plan.steps),
    };
    memory_map map = {
        .owners = hr_arena_array(arena, values, sizeof *map.owners),
        .is_overwritten = hr_arena_array(arena, values, sizeof *map.is_overwritten),
        .buffers = hr_arena_array(arena, values + nodes, sizeof *map.buffers),
    };
    if (!plan.tensors || !plan.steps || !map.owners || !map.is_overwritten || !map.buffers)
        return hr_fail_memory(err);
    for (size_t v = 0; v < values; v++) {
        const hr_value_info *info = &graph->values[v];
        plan.tensors[v] = (hr_tensor){info->type.dtype, info->type.shape, info->data};
        map.owners[v] = (hr_value)v;
    }
    for (size_t n = 0; n < nodes; n++) {
        hr_lifetime *scratch = &map.buffers[values + n];
        scratch->first = scratch->last = n;
        hr_status status = select_kernel(&plan, n, backend, &scratch->size, err);
        if (status == HR_OK) status = trace_step(&plan, n, &map, err);
        if (status == HR_OK) continue;
        hr_node_prefix_error(&graph->nodes[n], err);
        return status;
    }
    HR_TRY(allocate_block(&plan, &map, err));
    *out = hr_arena_copy(arena, &plan, sizeof plan);
    return *out ? HR_OK : hr_fail_memory(err);
}

hr_status hr_plan_compile(hr_graph *graph, const hr_backend *backend, hr_plan **out, hr_error *err) {
    *out = NULL;
    hr_status status = compile(graph, backend, out, err);
    if (status != HR_OK) hr_graph_free(graph);
    return status;
}

void hr_plan_free(hr_plan *plan) {
    if (plan) hr_graph_free(plan->graph);
}

bool hr_plan_accepts(const hr_plan *plan, const hr_tensor *inputs) {
    for (size_t v = 0; v < plan->graph->value_count; v++) {
        const hr_value_info *info = &plan->graph->values[v];
        if (info->origin != HR_FROM_INPUT) continue;
        if (!hr_type_equal(&info->type, &(hr_type){inputs->dtype, inputs->shape})) return false;
        inputs++;
    }
    return true;
}

hr_status hr_plan_run(hr_plan *plan, const hr_tensor *inputs, hr_error *err) {
    const hr_graph *graph = plan->graph;
    assert(hr_plan_accepts(plan, inputs));
    for (size_t v = 0; v < graph->value_count; v++)
        if (graph->values[v].origin == HR_FROM_INPUT) plan->tensors[v].data = inputs++->data;
    for (size_t n = 0; n < graph->node_count; n++) {
        const hr_node *node = &graph->nodes[n];
        step *s = &plan->steps[n];
        if (!s->kernel) {
            plan->tensors[node->out[0]].data = plan->tensors[node->in[0]].data;
            continue;
        }
        s->call.err = err;
        hr_status status = s->kernel->run(&s->call);
        if (status == HR_OK) continue;
        hr_node_prefix_error(node, err);
        return status;
    }
    return HR_OK;
}

const hr_tensor *hr_plan_output(const hr_plan *plan, size_t index) {
    assert(index < plan->graph->output_count);
    return &plan->tensors[plan->graph->outputs[index]];
}

size_t hr_plan_block_size(const hr_plan *plan) {
    return plan->block_size;
}
