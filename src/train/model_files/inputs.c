#include "train/model_files/inputs.h"

/* Ids of [batch, time] are taken to be of any length, even where the pipeline cuts them all to one. */
static json_t *name_axis(const hr_column *column, int axis, bool is_batched) {
    if (is_batched && axis == 0) return json_string("batch");
    bool is_time = is_batched && axis == 1 && column->shape.rank == 2 && hr_dtype_is_integer(column->dtype);
    if (is_time && column->dtype != HR_U8) return json_string("time");
    return column->shape.dims[axis] < 0 ? json_sprintf("%s_%d", column->name, axis) : json_null();
}

static json_t *describe_input(const hr_column *column, const hr_shape *example, bool is_batched) {
    json_t *shape = json_array(), *axes = json_array();
    int failed = 0;
    for (int axis = 0; axis < example->rank; axis++) {
        failed |=
            json_array_append_new(shape, json_integer(is_batched && axis == 0 ? 1 : example->dims[axis]));
        failed |= json_array_append_new(axes, name_axis(column, axis, is_batched));
    }
    json_t *input = json_pack("{s:s, s:s, s:o, s:o}", "name", column->name, "dtype",
                              hr_dtype_name(column->dtype), "shape", shape, "axes", axes);
    if (!failed) return input;
    json_decref(input);
    return NULL;
}

char *hr_describe_inputs(const hr_feed *feed, const hr_recipe *recipe) {
    size_t count;
    const hr_column *columns = hr_iter_columns(feed->iter, &count);
    json_t *list = json_array();
    int failed = 0;
    for (size_t i = 0; i < recipe->keys.input_column.count + recipe->network.columns.count; i++) {
        const hr_column *column = &columns[feed->columns[i]];
        failed |= json_array_append_new(
            list, describe_input(column, &feed->batch.tensors[i].shape, !recipe->keys.row_is_batch));
    }
    char *text = failed ? NULL : json_dumps(list, JSON_COMPACT);
    json_decref(list);
    return text;
}

static hr_status refuse(hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "the list of the network's inputs is damaged");
}

static hr_status parse_input(json_t *input, hr_arena *arena, hr_net_port *out, hr_error *err) {
    const char *name, *dtype;
    json_t *shape, *axes;
    if (json_unpack(input, "{s:s, s:s, s:o, s:o}", "name", &name, "dtype", &dtype, "shape", &shape, "axes",
                    &axes) != 0 ||
        !hr_dtype_from_name(dtype, &out->column.dtype) || json_array_size(shape) > HR_MAX_RANK)
        return refuse(err);
    out->column.name = hr_arena_text(arena, name);
    if (!out->column.name) return hr_fail_memory(err);
    out->column.shape.rank = (int)json_array_size(shape);
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const char *axis = json_string_value(json_array_get(axes, i));
        if (!json_is_integer(json_array_get(shape, i))) return refuse(err);
        out->column.shape.dims[i] = json_integer_value(json_array_get(shape, i));
        out->axis_names[i] = axis ? hr_arena_text(arena, axis) : NULL;
        if (axis && !out->axis_names[i]) return hr_fail_memory(err);
    }
    return HR_OK;
}

hr_status hr_parse_inputs(const char *text, hr_arena *arena, hr_net_port **out, size_t *count,
                          hr_error *err) {
    json_t *list = json_loads(text, 0, NULL);
    *count = json_array_size(list);
    *out = hr_arena_array(arena, *count, sizeof **out);
    hr_status status = !*count ? refuse(err) : *out ? HR_OK : hr_fail_memory(err);
    for (size_t i = 0; status == HR_OK && i < *count; i++)
        status = parse_input(json_array_get(list, i), arena, &(*out)[i], err);
    json_decref(list);
    return status;
}
