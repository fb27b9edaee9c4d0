/* Fixing the shapes of a net's inputs, from that of the first. */
#include "engine/graph/formats/mindir/mindir.h"

static int64_t length_named(const hr_net_port *first, const hr_shape *shape, const char *name) {
    for (int axis = 0; name && axis < shape->rank; axis++)
        if (first->axis_names[axis] && strcmp(first->axis_names[axis], name) == 0) return shape->dims[axis];
    return 1;
}

hr_status hr_mindir_write_for(const hr_net *net, hr_int_list first_shape, const char *path, bool replace,
                              hr_error *err) {
    if (first_shape.count == 0) return hr_mindir_write(net, NULL, path, replace, err);
    if (net->input_count == 0)
        return hr_fail(err, HR_ERR_INVALID, "%s has no input to take a shape", net->origin);
    hr_arena arena = {0};
    hr_shape *shapes = hr_arena_array(&arena, net->input_count, sizeof *shapes);
    if (!shapes) return hr_fail_memory(err);
    for (size_t axis = 0; axis < first_shape.count; axis++)
        shapes->dims[shapes->rank++] = first_shape.values[axis];
    for (size_t i = 1; i < net->input_count; i++) {
        shapes[i] = net->inputs[i].column.shape;
        for (int axis = 0; axis < shapes[i].rank; axis++)
            if (shapes[i].dims[axis] < 0)
                shapes[i].dims[axis] = length_named(net->inputs, shapes, net->inputs[i].axis_names[axis]);
    }
    hr_status status = hr_mindir_write(net, shapes, path, replace, err);
    hr_arena_free(&arena);
    return status;
}
