/* Joins operators on each element into programs. Going backwards, a node joins the group that holds all of
 * its readers, so no result is made twice, and none within a group is ever stored. */
#include "engine/graph/passes.h"

enum { UNREAD = -1, READ_ELSEWHERE = -2 };

typedef struct {
    size_t size, operand_count;
    hr_ref operands[HR_MOST_OPERANDS];
} group;

typedef struct {
    const hr_graph *graph;
    size_t known_refs;
    group *groups;          /* by the position of their last node */
    ptrdiff_t *reader;      /* by ref: the one group that reads it, or one of the two above */
    size_t *overwritten_at; /* by ref; 0 if it never is */
    bool *is_inner;         /* by ref: it is made within a group */
    bool *ends_group;       /* by ref: it is the result of a group of several */
} fusion;

static bool fits_float_lanes(hr_dtype dtype) {
    return hr_dtype_is_real(dtype) || dtype == HR_BOOL;
}

/* A program widens what it reads and narrows what it writes, so those casts cost no step. */
static bool may_be_fused(const hr_graph *graph, const hr_graph_node *node, bool as_last) {
    if (node->op != &hr_op_cast && hr_function_code_of(node->op) == HR_FUNCTION_COUNT) return false;
    hr_dtype result = graph->refs[node->out[0]].type.dtype;
    hr_dtype last_input = graph->refs[node->in[node->input_count - 1]].type.dtype;
    if (node->op != &hr_op_cast) return fits_float_lanes(last_input);
    if (result == HR_F32 || (last_input == HR_BOOL && hr_dtype_is_real(result))) return true;
    return as_last && fits_float_lanes(result) && fits_float_lanes(last_input);
}

static size_t position_of(const hr_ref *refs, size_t count, hr_ref ref) {
    size_t position = 0;
    while (position < count && refs[position] != ref) position++;
    return position;
}

/* Leaves the group as it was if the node does not fit. */
static bool take_in(group *g, const hr_graph_node *node) {
    group grown = *g;
    size_t own = position_of(grown.operands, grown.operand_count, node->out[0]);
    if (own < grown.operand_count) grown.operands[own] = grown.operands[--grown.operand_count];
    for (size_t i = 0; i < node->input_count; i++) {
        if (position_of(grown.operands, grown.operand_count, node->in[i]) < grown.operand_count) continue;
        if (grown.operand_count == HR_MOST_OPERANDS) return false;
        grown.operands[grown.operand_count++] = node->in[i];
    }
    if (grown.size++ == HR_MOST_STEPS) return false;
    *g = grown;
    return true;
}

/* One that is broadcast would be computed again for each copy. */
static bool can_wait_for(const fusion *f, const hr_graph_node *node, size_t last) {
    const hr_graph *graph = f->graph;
    for (size_t i = 0; i < node->input_count; i++) {
        size_t overwritten_at = f->overwritten_at[graph->refs[node->in[i]].owner];
        if (overwritten_at != 0 && overwritten_at < last) return false;
    }
    return hr_shape_count(&graph->refs[node->out[0]].type.shape) ==
           hr_shape_count(&graph->refs[graph->nodes[last].out[0]].type.shape);
}

/* Returns the node's group. */
static ptrdiff_t place(fusion *f, size_t position) {
    const hr_graph_node *node = &f->graph->nodes[position];
    if (!may_be_fused(f->graph, node, true)) return READ_ELSEWHERE;
    ptrdiff_t last = f->reader[node->out[0]];
    if (last >= 0 && may_be_fused(f->graph, node, false) && can_wait_for(f, node, (size_t)last) &&
        take_in(&f->groups[last], node)) {
        f->is_inner[node->out[0]] = f->ends_group[f->graph->nodes[last].out[0]] = true;
        return last;
    }
    take_in(&f->groups[position], node);
    return (ptrdiff_t)position;
}

static void find_groups(fusion *f) {
    const hr_graph *graph = f->graph;
    for (size_t ref = 0; ref < graph->ref_count; ref++) f->reader[ref] = UNREAD;
    for (size_t i = 0; i < graph->output_count; i++) f->reader[graph->outputs[i]] = READ_ELSEWHERE;
    for (size_t n = graph->node_count; n-- > 0;) {
        const hr_graph_node *node = &graph->nodes[n];
        ptrdiff_t home = place(f, n);
        for (size_t i = 0; i < node->input_count; i++) {
            ptrdiff_t *reader = &f->reader[node->in[i]];
            *reader = *reader == UNREAD || *reader == home ? home : READ_ELSEWHERE;
            if (node->op->storage == HR_STORAGE_UPDATE && i < node->output_count)
                f->overwritten_at[graph->refs[node->in[i]].owner] = n;
        }
    }
}

/* Registers are numbered once the operands are known, so until then a step's count from HR_MOST_OPERANDS. */
typedef struct {
    const fusion *fusion;
    hr_program program;
    hr_ref operands[HR_MOST_OPERANDS], results[HR_MOST_STEPS];
    size_t operand_count;
} assembly;

static uint8_t register_of(assembly *a, hr_ref ref);

static uint8_t add_step(assembly *a, const hr_graph_node *node) {
    if (node->op == &hr_op_cast) return register_of(a, node->in[0]);
    hr_program_step step = {.function = (uint8_t)hr_function_code_of(node->op)};
    for (size_t i = 0; i < node->input_count; i++) step.registers[i] = register_of(a, node->in[i]);
    a->results[a->program.step_count] = node->out[0];
    a->program.steps[a->program.step_count] = step;
    return (uint8_t)(HR_MOST_OPERANDS + a->program.step_count++);
}

static uint8_t register_of(assembly *a, hr_ref ref) {
    if ((size_t)ref < a->fusion->known_refs && a->fusion->is_inner[ref]) {
        size_t step = position_of(a->results, a->program.step_count, ref);
        if (step < a->program.step_count) return (uint8_t)(HR_MOST_OPERANDS + step);
        return add_step(a, hr_graph_producer(a->fusion->graph, ref));
    }
    size_t position = position_of(a->operands, a->operand_count, ref);
    if (position == a->operand_count) a->operands[a->operand_count++] = ref;
    return (uint8_t)position;
}

static bool fuse(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const fusion *f = rewrite->context;
    if (node->output_count == 0 || !f->ends_group[node->out[0]]) return false;
    hr_builder *builder = &rewrite->graph->builder;
    assembly a = {f, .program.result = hr_type_of(builder, node->out[0])};
    add_step(&a, node);
    for (hr_program_step *step = a.program.steps; step < a.program.steps + a.program.step_count; step++)
        for (size_t i = 0; i < HR_COUNTOF(step->registers); i++)
            if (step->registers[i] >= HR_MOST_OPERANDS)
                step->registers[i] -= HR_MOST_OPERANDS - a.operand_count;
    *out = hr_result(builder->apply(builder, &hr_op_fused, &a.program, a.operands, a.operand_count), 0);
    return true;
}

void hr_pass_elementwise_fusion(hr_graph *graph, hr_device *device) {
    (void)device;
    fusion f = {.graph = graph, .known_refs = graph->ref_count};
    f.groups = hr_graph_array(graph, graph->node_count, sizeof *f.groups);
    f.reader = hr_graph_array(graph, graph->ref_count, sizeof *f.reader);
    f.overwritten_at = hr_graph_array(graph, graph->ref_count, sizeof *f.overwritten_at);
    f.is_inner = hr_graph_array(graph, graph->ref_count, sizeof *f.is_inner);
    f.ends_group = hr_graph_array(graph, graph->ref_count, sizeof *f.ends_group);
    if (!f.ends_group) return;
    find_groups(&f);
    hr_graph_rewrite(graph, fuse, &f);
}
