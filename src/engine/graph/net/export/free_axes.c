/* A graph has fixed shapes, and a model file should take any batch. So the network is traced at several
 * lengths of each free axis, and every number that changes with them is computed from the inputs' shapes. */
#include "engine/graph/net/export/exporter.h"

#include <string.h>

enum { MOST_FREE_AXES = 4, MOST_INPUTS = 32, MOST_TRACES = MOST_FREE_AXES + 2 };

typedef struct {
    const char *name;
    size_t input; /* where it first appears */
    int axis;
    int64_t first, moved, checked; /* the lengths that it is traced at */
} free_axis;

/* offset + factor * the product of some free axes. */
typedef struct {
    int64_t offset, factor;
    unsigned axes;
} formula;

/* The traces: one at the first lengths; one for each axis, with only that one moved; and one that checks. */
typedef struct {
    const hr_net_source *source;
    free_axis axes[MOST_FREE_AXES];
    size_t axis_count;
    hr_net *traces[MOST_TRACES];
} study;

static size_t trace_count(const study *s) {
    return s->axis_count + 2;
}

static int64_t length_in(const study *s, size_t trace, size_t axis) {
    if (trace == trace_count(s) - 1) return s->axes[axis].checked;
    return trace == axis + 1 ? s->axes[axis].moved : s->axes[axis].first;
}

static size_t find_axis(const study *s, const char *name) {
    size_t axis = 0;
    while (axis < s->axis_count && !(name && strcmp(s->axes[axis].name, name) == 0)) axis++;
    return axis;
}

/* Lengths far apart, so that a rounded quotient does not pass for a constant, and none of them 1, at which
 * operators vanish. Beyond the batch they stay below the example's, which may be the most that is allowed.
 * The batch reaches the example's, so that what happens only to one so large is seen. */
static void list_axes(study *s) {
    for (size_t input = 0; input < s->source->input_count; input++) {
        const hr_net_port *port = &s->source->inputs[input];
        for (int axis = 0; axis < port->column.shape.rank; axis++) {
            const char *name = port->axis_names[axis];
            if (!name || find_axis(s, name) < s->axis_count || s->axis_count == MOST_FREE_AXES) continue;
            int64_t example = port->column.shape.dims[axis];
            s->axes[s->axis_count++] = axis > 0 && example >= 8
                                           ? (free_axis){name, input, axis, example - 1, example / 2, 3}
                                           : (free_axis){name, input, axis, HR_MAX(example, 37), 6, 19};
        }
    }
}

static void shapes_in(const study *s, size_t trace, hr_shape *out) {
    for (size_t input = 0; input < s->source->input_count; input++) {
        const hr_net_port *port = &s->source->inputs[input];
        out[input] = port->column.shape;
        for (int i = 0; i < port->column.shape.rank; i++) {
            size_t axis = find_axis(s, port->axis_names[i]);
            if (axis < s->axis_count) out[input].dims[i] = length_in(s, trace, axis);
        }
    }
}

static int64_t product_in(const study *s, size_t trace, unsigned axes) {
    int64_t product = 1;
    for (size_t axis = 0; axis < s->axis_count; axis++)
        if (axes >> axis & 1) product *= length_in(s, trace, axis);
    return product;
}

/* `seen` is by trace. */
static bool fit(const study *s, const int64_t *seen, formula *out) {
    *out = (formula){.offset = seen[0]};
    for (size_t axis = 0; axis < s->axis_count; axis++) {
        if (seen[axis + 1] == seen[0]) continue;
        if (seen[0] < -INT32_MAX || seen[axis + 1] < -INT32_MAX) return false;
        out->axes |= 1u << axis;
    }
    size_t last = trace_count(s) - 1;
    int64_t change = product_in(s, last, out->axes) - product_in(s, 0, out->axes);
    if (change != 0) out->factor = (seen[last] - seen[0]) / change;
    out->offset = seen[0] - out->factor * product_in(s, 0, out->axes);
    for (size_t trace = 0; trace <= last; trace++)
        if (seen[trace] != out->offset + out->factor * product_in(s, trace, out->axes)) return false;
    return true;
}

static const hr_tensor *constant_in(const study *s, size_t trace, size_t number) {
    return &s->traces[trace]->weights[number].tensor;
}

static bool is_fixed(const study *s, size_t number) {
    const hr_tensor *first = constant_in(s, 0, number);
    for (size_t trace = 1; trace < trace_count(s); trace++) {
        const hr_tensor *other = constant_in(s, trace, number);
        if (first->dtype != other->dtype || !hr_shape_equal(&first->shape, &other->shape) ||
            memcmp(first->data, other->data, hr_tensor_bytes(first)) != 0)
            return false;
    }
    return true;
}

static bool is_list(const hr_tensor *tensor) {
    return tensor->dtype == HR_I64 && tensor->shape.rank == 1;
}

/* Whether it is 0, 1, 2 and so on, of a length that has a formula. */
static bool fit_range(const study *s, size_t number, formula *length) {
    int64_t seen[MOST_TRACES] = {0};
    for (size_t trace = 0; trace < trace_count(s); trace++) {
        const hr_tensor *tensor = constant_in(s, trace, number);
        if (!is_list(tensor)) return false;
        for (; seen[trace] < tensor->shape.dims[0]; seen[trace]++)
            if (hr_tensor_integer(tensor, (size_t)seen[trace]) != seen[trace]) return false;
    }
    return fit(s, seen, length);
}

/* Whether it is a short list, such as a shape, with a formula for each element. */
static bool fit_list(const study *s, size_t number, formula *elements) {
    int64_t count = constant_in(s, 0, number)->shape.dims[0];
    for (size_t trace = 0; trace < trace_count(s); trace++) {
        const hr_tensor *tensor = constant_in(s, trace, number);
        if (!is_list(tensor) || tensor->shape.dims[0] != count || count > HR_MAX_RANK) return false;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t seen[MOST_TRACES] = {0};
        for (size_t trace = 0; trace < trace_count(s); trace++)
            seen[trace] = hr_tensor_integer(constant_in(s, trace, number), (size_t)i);
        if (!fit(s, seen, &elements[i])) return false;
    }
    return true;
}

static bool same_attributes(const hr_attribute *a, const hr_attribute *b) {
    return a->ints.count == b->ints.count && a->floats.count == b->floats.count &&
           memcmp(a->ints.values, b->ints.values, a->ints.count * sizeof(int64_t)) == 0 &&
           memcmp(a->floats.values, b->floats.values, a->floats.count * sizeof(double)) == 0;
}

static bool same_nodes(const hr_net_node *a, const hr_net_node *b) {
    bool is_same = strcmp(a->name, b->name) == 0 && a->inputs.count == b->inputs.count &&
                   a->attribute_count == b->attribute_count;
    for (size_t i = 0; is_same && i < a->inputs.count; i++)
        is_same = strcmp(a->inputs.values[i], b->inputs.values[i]) == 0;
    for (size_t i = 0; is_same && i < a->attribute_count; i++)
        is_same = same_attributes(&a->attributes[i], &b->attributes[i]);
    return is_same;
}

static bool same_but_for_constants(const hr_net *a, const hr_net *b) {
    bool is_same = a->node_count == b->node_count && a->weight_count == b->weight_count &&
                   a->output_count == b->output_count;
    for (size_t i = 0; is_same && i < a->node_count; i++) is_same = same_nodes(&a->nodes[i], &b->nodes[i]);
    return is_same;
}

static void forget_traces(study *s) {
    for (size_t trace = 0; trace < MOST_TRACES; trace++) {
        hr_net_free(s->traces[trace]);
        s->traces[trace] = NULL;
    }
}

/* HR_ERR_MEMORY, or else any failure only means that the axes cannot all be free. */
static hr_status try_axes(study *s) {
    forget_traces(s);
    for (size_t trace = 0; trace < trace_count(s); trace++) {
        hr_shape shapes[MOST_INPUTS];
        shapes_in(s, trace, shapes);
        HR_TRY(hr_export_once(s->source, shapes, NULL, &s->traces[trace], NULL));
        if (!same_but_for_constants(s->traces[0], s->traces[trace])) return HR_ERR_UNSUPPORTED;
    }
    formula formulas[HR_MAX_RANK];
    for (size_t number = 0; number < s->traces[0]->weight_count; number++)
        if (!is_fixed(s, number) && !fit_range(s, number, formulas) && !fit_list(s, number, formulas))
            return HR_ERR_UNSUPPORTED;
    return HR_OK;
}

static const char *emit_integer(hr_exporter *to, int64_t value, int rank) {
    return hr_emit_fixed(to, &(hr_tensor){HR_I64, {rank, {1}}, &value});
}

/* As a list of one number, or with a `rank` of 0 as a scalar. */
static const char *emit_formula(const study *s, hr_exporter *to, formula f, int rank) {
    const char *value = f.axes && f.factor != 1 ? emit_integer(to, f.factor, rank) : NULL;
    for (size_t i = 0; i < s->axis_count; i++) {
        if (!(f.axes >> i & 1)) continue;
        const char *shape =
            HR_EMIT(to, "Shape", HR_NO_ATTRIBUTES, s->source->inputs[s->axes[i].input].column.name);
        const char *length =
            HR_EMIT(to, "Gather", HR_NO_ATTRIBUTES, shape, emit_integer(to, s->axes[i].axis, rank));
        value = value ? HR_EMIT(to, "Mul", HR_NO_ATTRIBUTES, value, length) : length;
    }
    if (!value) return emit_integer(to, f.offset, rank);
    return f.offset ? HR_EMIT(to, "Add", HR_NO_ATTRIBUTES, value, emit_integer(to, f.offset, rank)) : value;
}

static const char *compute(void *context, hr_exporter *to, size_t number) {
    const study *s = context;
    formula formulas[HR_MAX_RANK];
    if (s->axis_count == 0 || number >= s->traces[0]->weight_count || is_fixed(s, number)) return NULL;
    if (fit_range(s, number, formulas)) {
        const char *start = emit_integer(to, 0, 0), *end = emit_formula(s, to, formulas[0], 0);
        return HR_EMIT(to, "Range", HR_NO_ATTRIBUTES, start, end, emit_integer(to, 1, 0));
    }
    if (!fit_list(s, number, formulas)) return NULL;
    const char *elements[HR_MAX_RANK];
    size_t count = (size_t)constant_in(s, 0, number)->shape.dims[0];
    for (size_t i = 0; i < count; i++) elements[i] = emit_formula(s, to, formulas[i], 1);
    return hr_emit(to, "Concat", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", 0)), (hr_text_list){elements, count});
}

static void free_what_varies(const study *s, hr_net *net, size_t index, bool is_input) {
    hr_net_port *port = is_input ? &net->inputs[index] : &net->outputs[index];
    for (int i = 0; i < port->column.shape.rank; i++) {
        int64_t seen[MOST_TRACES] = {0};
        for (size_t trace = 0; trace < trace_count(s); trace++)
            seen[trace] =
                (is_input ? s->traces[trace]->inputs : s->traces[trace]->outputs)[index].column.shape.dims[i];
        formula f;
        if (fit(s, seen, &f) && !f.axes) continue;
        port->column.shape.dims[i] = -1;
        for (size_t axis = 0; axis < s->axis_count; axis++)
            if (f.axes == 1u << axis && f.factor == 1 && f.offset == 0)
                port->axis_names[i] = hr_arena_text(&net->arena, s->axes[axis].name);
    }
}

static hr_status export_with(study *s, hr_net **out, hr_error *err) {
    for (hr_status status; s->axis_count && (status = try_axes(s)) != HR_OK; s->axis_count--)
        if (status == HR_ERR_MEMORY) return hr_fail_memory(err);
    hr_shape shapes[MOST_INPUTS];
    shapes_in(s, 0, shapes);
    HR_TRY(hr_export_once(s->source, shapes, &(hr_stand_ins){compute, s}, out, err));
    for (size_t i = 0; s->axis_count && i < (*out)->input_count; i++) free_what_varies(s, *out, i, true);
    for (size_t i = 0; s->axis_count && i < (*out)->output_count; i++) free_what_varies(s, *out, i, false);
    return HR_OK;
}

hr_status hr_net_export(const hr_net_source *source, hr_net **out, hr_error *err) {
    *out = NULL;
    if (source->input_count > MOST_INPUTS)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: there are more than %d inputs", source->origin,
                       MOST_INPUTS);
    study s = {.source = source};
    list_axes(&s);
    hr_status status = export_with(&s, out, err);
    forget_traces(&s);
    if (status != HR_OK) hr_error_prefix(err, "%s", source->origin);
    if (status == HR_OK) status = hr_net_check(*out, err);
    if (status == HR_OK) return HR_OK;
    hr_net_free(*out);
    *out = NULL;
    return status;
}
