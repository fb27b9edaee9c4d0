#include "core/tensor.h"
#include "driver/driver.h"

static int64_t *flatten(const json_t *value, int64_t *next) {
    if (json_is_integer(value)) *next++ = json_integer_value(value);
    for (size_t i = 0; i < json_array_size(value); i++) next = flatten(json_array_get(value, i), next);
    return next;
}

hr_tensor driver_read_tensor(const json_t *value, const hr_column *column, hr_arena *arena) {
    hr_tensor tensor = {column->dtype, column->shape, NULL};
    if (column->dtype == HR_STRING) {
        hr_span text = {(const uint8_t *)json_string_value(value), json_string_length(value)};
        tensor.data = hr_arena_copy(arena, &text, sizeof text);
        return tensor;
    }
    const json_t *part = value;
    for (int axis = 0; axis < tensor.shape.rank; axis++, part = json_array_get(part, 0))
        if (tensor.shape.dims[axis] < 0) tensor.shape.dims[axis] = (int64_t)json_array_size(part);
    tensor.data = hr_arena_array(arena, hr_shape_count(&tensor.shape), sizeof(int64_t));
    flatten(value, tensor.data);
    return tensor;
}

static json_t *write_element(const hr_tensor *tensor, size_t index) {
    if (tensor->dtype != HR_STRING) return json_integer(hr_tensor_integer(tensor, index));
    hr_span text = ((const hr_span *)tensor->data)[index];
    return json_stringn(text.size ? (const char *)text.data : "", text.size);
}

static json_t *write_axis(const hr_tensor *tensor, int axis, size_t *next) {
    if (axis == tensor->shape.rank) return write_element(tensor, (*next)++);
    json_t *list = json_array();
    for (int64_t i = 0; i < tensor->shape.dims[axis]; i++)
        json_array_append_new(list, write_axis(tensor, axis + 1, next));
    return list;
}

json_t *driver_write_tensor(const hr_tensor *tensor) {
    size_t next = 0;
    return write_axis(tensor, 0, &next);
}

hr_column *driver_read_columns(const json_t *list, hr_arena *arena) {
    hr_column *columns = hr_arena_array(arena, json_array_size(list), sizeof *columns);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *column = json_array_get(list, i), *shape = json_object_get(column, "shape");
        columns[i].name = driver_text(column, "name");
        columns[i].dtype = json_is_null(shape) ? HR_STRING : HR_I64;
        columns[i].shape.rank = (int)json_array_size(shape);
        flatten(shape, columns[i].shape.dims);
    }
    return columns;
}
