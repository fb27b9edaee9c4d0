#include "catalog/probe.h"

#include "catalog/examples.h"
#include "engine/graph/graph.h"
#include "ops/backend.h"

/* Guessed axes and numbers. They differ, and exceed 1, so that few operators have nothing to do. */
enum { GUESSED_LENGTH = 4, GUESSED_NUMBER = 2, MOST_INPUTS = 16 };

/* Inputs whose name gives their type. The others hold the data. */
typedef struct {
    const char *name;
    hr_dtype dtype;
    int rank; /* HR_ANY_RANK for that of the data */
} role;

static const role roles[] = {
    {"indices", HR_I64, 1},
    {"ids", HR_I64, 1},
    {"labels", HR_I64, 1},
    {"targets", HR_I64, 2},
    {"input_lengths", HR_I64, 1},
    {"target_lengths", HR_I64, 1},
    {"key", HR_I64, 0},
    {"step", HR_I64, 0},
    {"condition", HR_BOOL, HR_ANY_RANK},
    {"mask", HR_BOOL, HR_ANY_RANK},
};

typedef struct {
    const hr_op *op;
    const hr_op_example *example;
    void *params;
    size_t count;
    const role *roles[MOST_INPUTS]; /* NULL for data */
    bool has_data;                  /* without any, the types are tried on the inputs that there are */
    hr_backend *cpu;
} subject;

/* The first `leading` inputs have `rank` axes and the type that is tried. The others, such as a bias or a
 * learning rate, have `lesser_rank`, and may stay in float32. */
typedef struct {
    int rank, lesser_rank;
    size_t leading;
    hr_dtype dtype;
    bool keeps_float32;
} guess;

typedef struct {
    bool is_accepted, has_gradient, runs_on_cpu;
} outcome;

static void find_roles(subject *s) {
    const char *name = s->op->inputs;
    for (size_t i = 0; i < s->count; i++) {
        size_t length = strcspn(name, " ");
        for (size_t k = 0; k < HR_COUNTOF(roles); k++)
            if (strlen(roles[k].name) == length && memcmp(name, roles[k].name, length) == 0)
                s->roles[i] = &roles[k];
        s->has_data |= !s->roles[i];
        name += length + strspn(name + length, " ");
    }
}

static hr_type type_of_input(const subject *s, const guess *g, size_t input) {
    const role *fixed = s->roles[input];
    bool leads = input < g->leading;
    hr_type type = {leads || !g->keeps_float32 ? g->dtype : HR_F32, {leads ? g->rank : g->lesser_rank, {0}}};
    if (fixed)
        type = (hr_type){s->has_data ? fixed->dtype : g->dtype,
                         {fixed->rank == HR_ANY_RANK ? g->rank : fixed->rank, {0}}};
    for (int axis = 0; axis < type.shape.rank; axis++) type.shape.dims[axis] = GUESSED_LENGTH;
    if (s->example->shapes[0].rank > 0 && input < HR_MOST_EXAMPLE_INPUTS)
        type.shape = s->example->shapes[input];
    return type;
}

static bool has_gradient(hr_graph *graph, const hr_ref *inputs, size_t count, const hr_ref *results,
                         size_t result_count) {
    hr_ref wanted[MOST_INPUTS], gradients[MOST_INPUTS];
    size_t floats = 0;
    for (size_t i = 0; i < count; i++)
        if (hr_dtype_is_real(graph->refs[inputs[i]].type.dtype)) wanted[floats++] = inputs[i];
    hr_graph_differentiate(graph, results, results, result_count, wanted, floats, gradients);
    for (size_t i = 0; graph->status == HR_OK && i < floats; i++)
        if (gradients[i] != HR_NO_REF) return true;
    return false;
}

/* The graph is only recorded, so nothing reads the variables. */
static hr_status attempt(const subject *s, const guess *g, outcome *out, hr_error *err) {
    *out = (outcome){0};
    hr_graph *graph = hr_graph_new(NULL);
    if (!graph) return hr_fail_memory(err);
    hr_ref inputs[MOST_INPUTS] = {0};
    for (size_t i = 0; i < s->count; i++) {
        hr_type type = type_of_input(s, g, i);
        inputs[i] = hr_graph_add_ref(graph, &type, HR_FROM_VARIABLE, graph);
    }
    const hr_ref *results = hr_graph_apply_op(&graph->builder, s->op, s->params, inputs, s->count);
    if (results) {
        out->is_accepted = out->runs_on_cpu = true;
        for (size_t i = 0; i < graph->node_count; i++)
            out->runs_on_cpu &= hr_backend_supports(s->cpu, graph->nodes[i].op);
        out->has_gradient =
            has_gradient(graph, inputs, s->count, results, hr_op_output_count(s->op, s->params, s->count));
    }
    bool lacks_memory = graph->status == HR_ERR_MEMORY;
    hr_graph_free(graph);
    return lacks_memory ? hr_fail_memory(err) : HR_OK;
}

/* The first use with data of this type that the operator accepts, if there is one. */
static hr_status search(const subject *s, hr_dtype dtype, outcome *out, hr_error *err) {
    static const int ranks[] = {2, 3, 4, 1};
    size_t first_data = 0;
    while (first_data < s->count && s->roles[first_data]) first_data++;
    for (size_t lesser = 0; lesser == 0 || first_data + lesser < s->count; lesser++) {
        for (size_t i = 0; i < HR_COUNTOF(ranks); i++) {
            for (int variant = 0; variant < (lesser ? 4 : 1); variant++) {
                guess g = {ranks[i], variant % 2, s->count - lesser, dtype, .keeps_float32 = variant >= 2};
                HR_TRY(attempt(s, &g, out, err));
                if (out->is_accepted) return HR_OK;
            }
        }
    }
    return HR_OK;
}

static hr_status guess_params(subject *s, hr_arena *arena, hr_error *err) {
    const hr_descriptor *descriptor = &s->op->descriptor;
    json_t *object = json_loads(s->example->params ? s->example->params : "{}", 0, NULL);
    s->params = hr_arena_alloc(arena, descriptor->params_size);
    bool is_made = object && s->params;
    for (size_t i = 0; is_made && i < descriptor->param_count; i++) {
        const hr_param *param = &descriptor->params[i];
        if (param->fallback || json_object_get(object, param->name)) continue;
        bool is_type = param->choices == hr_number_type_names;
        json_t *value = param->choices ? json_string(param->choices[is_type ? HR_BF16 : 0])
                                       : json_integer(GUESSED_NUMBER);
        is_made = json_object_set_new(object, param->name, value) == 0;
    }
    hr_status status =
        is_made ? hr_params_bind(descriptor, object, arena, s->params, err) : hr_fail_memory(err);
    json_decref(object);
    return status;
}

static hr_status try_every_type(const subject *s, json_t *types, outcome *overall, hr_error *err) {
    for (hr_dtype dtype = HR_BOOL; dtype <= HR_F64; dtype++) {
        outcome found;
        HR_TRY(search(s, dtype, &found, err));
        if (!found.is_accepted) continue;
        overall->is_accepted = true;
        overall->has_gradient |= found.has_gradient;
        overall->runs_on_cpu |= found.runs_on_cpu;
        if (s->count > 0 && json_array_append_new(types, json_string(hr_dtype_name(dtype))) != 0)
            return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status report(const subject *s, json_t *entry, hr_error *err) {
    json_t *types = json_array();
    outcome overall = {0};
    hr_status status = try_every_type(s, types, &overall, err);
    if (status == HR_OK && overall.is_accepted) {
        json_t *facts = json_pack("{s:O, s:b, s:[s*]}", "types", types, "gradient", overall.has_gradient,
                                  "backends", overall.runs_on_cpu ? s->cpu->name : NULL);
        if (json_object_update_new(entry, facts) != 0) status = hr_fail_memory(err);
    }
    json_decref(types);
    return status;
}

hr_status hr_probe_op(const hr_op *op, json_t *entry, hr_error *err) {
    hr_arity arity = hr_op_arity(op);
    subject s = {op, hr_op_example_for(op->descriptor.name), .count = arity.least + (arity.most == SIZE_MAX)};
    if (s.count > MOST_INPUTS) return HR_OK;
    find_roles(&s);
    HR_TRY(hr_cpu_backend_open(1, 0, &s.cpu, err));
    hr_arena arena = {0};
    hr_status status = guess_params(&s, &arena, err);
    if (status == HR_OK) status = report(&s, entry, err);
    hr_arena_free(&arena);
    hr_backend_free(s.cpu);
    return status == HR_ERR_INVALID ? HR_OK : status; /* a guess that was refused leaves the facts out */
}
