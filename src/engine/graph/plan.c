/* Making a plan. */
#include "engine/graph/plan.h"

#include "engine/graph/accelerated/accelerated.h"
#include "engine/graph/memory.h"

/* What planning needs and running does not. */
typedef struct {
    size_t *last_reads;   /* by ref that owns memory: the last step that reads it or a view of it */
    hr_ref *homes;        /* by ref: the one whose buffer it lies in */
    hr_lifetime *buffers; /* by ref, and then by node for its scratch */
} memory_map;

static hr_status select_kernel(hr_plan *plan, size_t index, const hr_backend *backend, hr_arena *arena,
                               size_t *scratch_size, hr_error *err) {
    const hr_graph_node *node = &plan->graph->nodes[index];
    if (node->op->storage == HR_STORAGE_VIEW) return HR_OK;
    hr_node_call use;
    HR_TRY(hr_node_call_create(node, backend, arena, &use, err));
    for (size_t i = 0; i < node->input_count; i++) use.in[i] = &plan->tensors[node->in[i]];
    for (size_t i = 0; i < node->output_count; i++) use.out[i] = &plan->tensors[node->out[i]];
    hr_plan_step *step = &plan->steps[index];
    step->call = use.call;
    return hr_kernel_select(&step->call, &step->kernel, scratch_size);
}

static hr_status find_last_reads(const hr_graph *graph, size_t *last_reads, hr_error *err) {
    for (size_t n = 0; n < graph->node_count; n++) {
        const hr_graph_node *node = &graph->nodes[n];
        for (size_t i = 0; i < node->input_count; i++) last_reads[graph->refs[node->in[i]].owner] = n;
        for (size_t i = 0; i < node->output_count; i++) last_reads[node->out[i]] = n;
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        hr_ref owner = graph->refs[graph->outputs[i]].owner;
        if (graph->refs[owner].is_overwritten)
            return hr_fail(err, HR_ERR_INVALID, "output %zu is a variable that an update overwrites", i);
        last_reads[owner] = graph->node_count;
    }
    return HR_OK;
}

/* An input of the result's type whose memory nothing reads later, or reads here under another shape. */
static hr_ref find_donor(const hr_plan *plan, size_t index, const memory_map *map) {
    const hr_graph *graph = plan->graph;
    const hr_graph_node *node = &graph->nodes[index];
    const hr_type *type = &graph->refs[node->out[0]].type;
    for (size_t i = 0; plan->steps[index].kernel->works_in_place && i < node->input_count; i++) {
        hr_ref owner = graph->refs[node->in[i]].owner;
        const hr_ref_info *info = &graph->refs[owner];
        bool is_free = info->origin == HR_FROM_NODE && !info->is_variable && map->last_reads[owner] == index;
        for (size_t k = 0; k < node->input_count; k++)
            if (graph->refs[node->in[k]].owner == owner)
                is_free &= hr_type_equal(&graph->refs[node->in[k]].type, type);
        if (is_free) return owner;
    }
    return HR_NO_REF;
}

static void give_homes(const hr_plan *plan, size_t index, memory_map *map) {
    const hr_graph_node *node = &plan->graph->nodes[index];
    for (size_t i = 0; node->op->storage == HR_STORAGE_OWN && i < node->output_count; i++) {
        hr_ref out = node->out[i], donor = i == 0 ? find_donor(plan, index, map) : HR_NO_REF;
        map->homes[out] = donor == HR_NO_REF ? out : map->homes[donor];
        if (donor == HR_NO_REF)
            map->buffers[out] = (hr_lifetime){hr_tensor_bytes(&plan->tensors[out]), .first = index};
        map->buffers[map->homes[out]].last = map->last_reads[out];
    }
}

static hr_status lay_out(hr_plan *plan, const hr_backend *backend, hr_arena *arena, hr_arena *scratch,
                         hr_error *err) {
    const hr_graph *graph = plan->graph;
    size_t refs = graph->ref_count, nodes = graph->node_count;
    memory_map map = {
        .last_reads = hr_arena_array(scratch, refs, sizeof *map.last_reads),
        .homes = hr_arena_array(scratch, refs, sizeof *map.homes),
        .buffers = hr_arena_array(scratch, refs + nodes, sizeof *map.buffers),
    };
    if (!map.last_reads || !map.homes || !map.buffers) return hr_fail_memory(err);
    HR_TRY(find_last_reads(graph, map.last_reads, err));
    for (size_t n = 0; n < nodes; n++) {
        hr_lifetime *room = &map.buffers[refs + n];
        room->first = room->last = n;
        hr_status status = select_kernel(plan, n, backend, arena, &room->size, err);
        if (status != HR_OK) hr_node_prefix_error(&graph->nodes[n], err);
        HR_TRY(status);
        give_homes(plan, n, &map);
    }
    if (!hr_place_buffers(map.buffers, refs + nodes, scratch, &plan->block_size)) return hr_fail_memory(err);
    for (size_t ref = 0; ref < refs; ref++) plan->offsets[ref] = map.buffers[map.homes[ref]].offset;
    for (size_t n = 0; n < nodes; n++) plan->steps[n].scratch_offset = map.buffers[refs + n].offset;
    return HR_OK;
}

hr_status hr_plan_create(hr_graph *graph, const hr_backend *backend, hr_arena *arena, hr_plan **out,
                         hr_error *err) {
    hr_plan *plan = *out = hr_arena_alloc(arena, sizeof *plan);
    if (!plan) return hr_fail_memory(err);
    *plan = (hr_plan){
        .graph = graph,
        .tensors = hr_arena_array(arena, graph->ref_count, sizeof *plan->tensors),
        .offsets = hr_arena_array(arena, graph->ref_count, sizeof *plan->offsets),
        .steps = hr_arena_array(arena, graph->node_count, sizeof *plan->steps),
        .inputs = hr_arena_array(arena, graph->ref_count, sizeof *plan->inputs),
    };
    if (!plan->tensors || !plan->offsets || !plan->steps || !plan->inputs) return hr_fail_memory(err);
    for (hr_ref ref = 0; (size_t)ref < graph->ref_count; ref++) {
        plan->tensors[ref] = hr_graph_tensor(graph, ref);
        if (graph->refs[ref].origin == HR_FROM_INPUT) plan->inputs[plan->input_count++] = ref;
    }
    hr_arena scratch = {0};
    hr_status status = lay_out(plan, backend, arena, &scratch, err);
    hr_arena_free(&scratch);
    return status;
}

void hr_plan_free(hr_plan *plan) {
    if (!plan) return;
    hr_plan_move_out(plan);
    hr_graph_free(plan->graph);
}

const char *hr_plan_text(const hr_plan *plan) {
    return plan->text;
}

size_t hr_plan_memory_size(const hr_plan *plan) {
    return plan->block_size;
}
