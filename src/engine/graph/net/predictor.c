/* Running a net on batches of any size. */
#include "core/cast.h"
#include "engine/graph/net/net.h"
#include "engine/graph/plan.h"

#include <stdlib.h>
#include <string.h>

/* More rows than this at once are no faster, and take more memory. */
enum { MOST_ROWS = 32, KEPT_PLANS = 8 };

struct hr_predictor {
    const hr_net *net;
    hr_device *device;
    hr_plan *plans[KEPT_PLANS]; /* the most recently used first */
    hr_arena results, piece;    /* of one call, and of one run within it */
};

hr_status hr_predictor_open(const hr_net *net, const hr_arg *options, hr_predictor **out, hr_error *err) {
    *out = NULL;
    hr_status status = hr_net_check_support(net, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", net->origin);
    HR_TRY(status);
    hr_device *device;
    HR_TRY(hr_device_open(options, &device, err));
    *out = calloc(1, sizeof **out);
    if (!*out) {
        hr_device_free(device);
        return hr_fail_memory(err);
    }
    **out = (hr_predictor){.net = net, .device = device};
    return HR_OK;
}

void hr_predictor_free(hr_predictor *predictor) {
    if (!predictor) return;
    for (size_t i = 0; i < KEPT_PLANS; i++) hr_plan_free(predictor->plans[i]);
    hr_device_free(predictor->device);
    hr_arena_free(&predictor->results);
    hr_arena_free(&predictor->piece);
    free(predictor);
}

static hr_status compile(hr_predictor *p, const hr_tensor *inputs, hr_plan **out, hr_error *err) {
    hr_graph *graph = hr_graph_new(NULL);
    const hr_ref *outputs = graph ? hr_net_apply_to_examples(p->net, graph, inputs, NULL) : NULL;
    for (size_t i = 0; outputs && i < p->net->output_count; i++) hr_graph_output(graph, outputs[i]);
    return hr_graph_compile(graph, p->device, NULL, out, err);
}

/* Leaves the plan that it ran at the front. */
static hr_status run_once(hr_predictor *p, const hr_tensor *inputs, hr_error *err) {
    size_t slot = 0;
    while (slot + 1 < KEPT_PLANS && p->plans[slot] && !hr_plan_accepts(p->plans[slot], inputs)) slot++;
    if (!p->plans[slot] || !hr_plan_accepts(p->plans[slot], inputs)) {
        hr_plan_free(p->plans[slot]);
        HR_TRY(compile(p, inputs, &p->plans[slot], err));
    }
    hr_plan *plan = p->plans[slot];
    for (; slot > 0; slot--) p->plans[slot] = p->plans[slot - 1];
    p->plans[0] = plan;
    hr_status status = hr_plan_run(plan, inputs, p->net->input_count, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", p->net->origin);
    return status;
}

/* As a matrix of similarities does, where rows act on each other. */
static bool repeats_first_axis(const hr_net_port *port) {
    const char *const *names = port->axis_names;
    for (int axis = 1; names[0] && axis < port->column.shape.rank; axis++)
        if (names[axis] && strcmp(names[axis], names[0]) == 0) return true;
    return false;
}

static bool share_first_axis(const hr_net_port *a, const hr_net_port *b) {
    const hr_shape *one = &a->column.shape, *other = &b->column.shape;
    if (one->rank < 1 || other->rank < 1 || one->dims[0] != other->dims[0]) return false;
    if (repeats_first_axis(b)) return false;
    return one->dims[0] > 0 ||
           (a->axis_names[0] && b->axis_names[0] && strcmp(a->axis_names[0], b->axis_names[0]) == 0);
}

/* How many rows each run takes; 0 if the inputs must go in whole. */
static int64_t rows_of_a_run(const hr_net *net, const hr_tensor *inputs) {
    for (size_t i = 0; i < net->input_count; i++) {
        const hr_shape *given = &inputs[i].shape;
        bool is_alike =
            given->rank == net->inputs[i].column.shape.rank && given->dims[0] == inputs[0].shape.dims[0];
        if (!share_first_axis(&net->inputs[0], &net->inputs[i]) || !is_alike) return 0;
    }
    for (size_t i = 0; i < net->output_count; i++)
        if (net->input_count == 0 || !share_first_axis(&net->inputs[0], &net->outputs[i])) return 0;
    int64_t fixed = net->inputs[0].column.shape.dims[0], rows = inputs[0].shape.dims[0];
    if (fixed > 0) return rows == fixed || rows == 0 ? 0 : fixed;
    /* Another name may mean an axis along which the rows act on each other, such as time. */
    return strcasestr(net->inputs[0].axis_names[0], "batch") && rows > MOST_ROWS ? MOST_ROWS : 0;
}

static size_t row_bytes(const hr_tensor *tensor) {
    return hr_tensor_bytes(&(hr_tensor){tensor->dtype, hr_shape_drop_first(&tensor->shape), NULL});
}

/* `count` rows from `first`, and then the last of them again up to `length`. */
static hr_status take_rows(const hr_tensor *all, int64_t first, int64_t count, int64_t length,
                           hr_arena *arena, hr_tensor *out, hr_error *err) {
    size_t bytes = row_bytes(all);
    *out = *all;
    out->shape.dims[0] = length;
    uint8_t *rows = out->data = (uint8_t *)all->data + (size_t)first * bytes;
    if (count == length) return HR_OK;
    HR_TRY(hr_tensor_alloc(out, out->dtype, &out->shape, arena, err));
    for (int64_t row = 0; row < length; row++)
        memcpy((uint8_t *)out->data + (size_t)row * bytes, rows + (size_t)HR_MIN(row, count - 1) * bytes,
               bytes);
    return HR_OK;
}

/* The first `count` of the `length` rows that the run was given. */
static hr_status put_rows(hr_predictor *p, const hr_tensor *part, int64_t first, int64_t count,
                          int64_t length, int64_t total, hr_tensor *all, hr_error *err) {
    hr_shape shape = part->shape;
    if (shape.rank == 0 || shape.dims[0] != length || (first > 0 && row_bytes(part) != row_bytes(all)))
        return hr_fail(err, HR_ERR_CORRUPT,
                       "%s: an output does not have a row for each row of the input, as the file says",
                       p->net->origin);
    shape.dims[0] = total;
    if (first == 0) HR_TRY(hr_tensor_alloc(all, part->dtype, &shape, &p->results, err));
    memcpy((uint8_t *)all->data + (size_t)first * row_bytes(all), part->data, (size_t)count * row_bytes(all));
    return HR_OK;
}

static hr_status run_in_pieces(hr_predictor *p, const hr_tensor *inputs, int64_t rows, hr_tensor *outputs,
                               hr_error *err) {
    const hr_net *net = p->net;
    int64_t total = inputs[0].shape.dims[0];
    for (int64_t first = 0; first < total; first += rows) {
        int64_t count = HR_MIN(rows, total - first),
                length = net->inputs[0].column.shape.dims[0] > 0 ? rows : count;
        hr_arena_reset(&p->piece);
        hr_tensor *piece = hr_arena_array(&p->piece, net->input_count, sizeof *piece);
        if (!piece) return hr_fail_memory(err);
        for (size_t i = 0; i < net->input_count; i++)
            HR_TRY(take_rows(&inputs[i], first, count, length, &p->piece, &piece[i], err));
        HR_TRY(run_once(p, piece, err));
        for (size_t i = 0; i < net->output_count; i++)
            HR_TRY(
                put_rows(p, hr_plan_output(p->plans[0], i), first, count, length, total, &outputs[i], err));
    }
    return HR_OK;
}

static bool keeps_values(const hr_tensor *cast, const hr_tensor *given) {
    for (size_t i = 0, count = hr_shape_count(&given->shape); i < count; i++)
        if (hr_tensor_number(cast, i) != hr_tensor_number(given, i)) return false;
    return true;
}

/* Integers do not become floats, since pixels that were not normalised would then pass unnoticed. */
static hr_status convert(const hr_net *net, size_t index, const hr_tensor *given, hr_arena *arena,
                         hr_tensor *out, hr_error *err) {
    const hr_column *input = &net->inputs[index].column;
    *out = *given;
    bool are_floats = hr_dtype_is_float(given->dtype) && hr_dtype_is_float(input->dtype);
    bool are_integers = hr_dtype_is_integer(given->dtype) && hr_dtype_is_integer(input->dtype);
    if (given->dtype == input->dtype) return HR_OK;
    if (!are_floats && !are_integers)
        return hr_fail(err, HR_ERR_TYPE, "%s: the input \"%s\" holds %s, but the model takes %s", net->origin,
                       input->name, hr_dtype_name(given->dtype), hr_dtype_name(input->dtype));
    HR_TRY(hr_tensor_alloc(out, input->dtype, &given->shape, arena, err));
    hr_cast(out, given);
    if (are_floats || keeps_values(out, given)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s: the input \"%s\" has a number that %s cannot hold", net->origin,
                   input->name, hr_dtype_name(input->dtype));
}

hr_status hr_net_convert_inputs(const hr_net *net, const hr_tensor *given, size_t count, hr_arena *arena,
                                hr_tensor **out, hr_error *err) {
    if (count != net->input_count)
        return hr_fail(err, HR_ERR_INVALID, "%s: the model takes %zu inputs, not %zu", net->origin,
                       net->input_count, count);
    *out = hr_arena_array(arena, count, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) HR_TRY(convert(net, i, &given[i], arena, &(*out)[i], err));
    return HR_OK;
}

hr_status hr_predictor_run(hr_predictor *predictor, const hr_tensor *inputs, size_t count,
                           const hr_tensor **outputs, hr_error *err) {
    const hr_net *net = predictor->net;
    *outputs = NULL;
    hr_arena_reset(&predictor->results);
    hr_tensor *converted, *results = hr_arena_array(&predictor->results, net->output_count, sizeof *results);
    if (!results) return hr_fail_memory(err);
    HR_TRY(hr_net_convert_inputs(net, inputs, count, &predictor->results, &converted, err));
    int64_t rows = rows_of_a_run(net, converted);
    HR_TRY(rows ? run_in_pieces(predictor, converted, rows, results, err)
                : run_once(predictor, converted, err));
    for (size_t i = 0; !rows && i < net->output_count; i++)
        results[i] = *hr_plan_output(predictor->plans[0], i);
    *outputs = results;
    return HR_OK;
}
