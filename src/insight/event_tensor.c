/* The numbers of a TensorFlow tensor, which lie either in its raw content or in a list for their type. */
#include "insight/event.h"

#include "core/half.h"
#include "core/protobuf.h"

typedef enum { NO_NUMBER, SIGNED, UNSIGNED, FLOAT, BRAIN_FLOAT } encoding;

typedef struct {
    encoding encoding;
    size_t size;
} element_type;

static element_type type_of(int32_t dtype) {
    static const element_type types[] = {
        [1] = {FLOAT, 4},        [2] = {FLOAT, 8},  [3] = {SIGNED, 4},    [4] = {UNSIGNED, 1},
        [5] = {SIGNED, 2},       [6] = {SIGNED, 1}, [9] = {SIGNED, 8},    [10] = {UNSIGNED, 1},
        [17] = {UNSIGNED, 2},    [19] = {FLOAT, 2}, [22] = {UNSIGNED, 4}, [23] = {UNSIGNED, 8},
        [14] = {BRAIN_FLOAT, 2},
    };
    return dtype >= 0 && (size_t)dtype < HR_COUNTOF(types) ? types[dtype] : types[0];
}

static double decode(element_type type, const void *element) {
    union {
        uint64_t bits;
        float single;
        double full;
    } value = {0};
    memcpy(&value, element, type.size);
    int unused_bits = 64 - 8 * (int)type.size;
    if (type.encoding == UNSIGNED) return (double)value.bits;
    if (type.encoding == SIGNED) return (double)((int64_t)(value.bits << unused_bits) >> unused_bits);
    if (type.encoding == BRAIN_FLOAT) return hr_bf16_to_float((uint16_t)value.bits);
    if (type.size == 2) return hr_f16_to_float((uint16_t)value.bits);
    return type.size == 4 ? value.single : value.full;
}

typedef struct {
    const void *data;
    size_t count, stride;
} element_list;

/* A list's entries may be wider than the type, whose bits are then their low ones. */
static element_list elements_of(const HrEvent__Tensor *tensor, element_type type) {
    const element_list places[] = {
        {tensor->content.data, tensor->content.len / type.size, type.size},
        {tensor->float_val, tensor->n_float_val, sizeof *tensor->float_val},
        {tensor->double_val, tensor->n_double_val, sizeof *tensor->double_val},
        {tensor->int_val, tensor->n_int_val, sizeof *tensor->int_val},
        {tensor->int64_val, tensor->n_int64_val, sizeof *tensor->int64_val},
        {tensor->bool_val, tensor->n_bool_val, sizeof *tensor->bool_val},
        {tensor->half_val, tensor->n_half_val, sizeof *tensor->half_val},
    };
    for (size_t i = 0; i < HR_COUNTOF(places); i++)
        if (places[i].count > 0 && places[i].stride >= type.size) return places[i];
    return (element_list){0};
}

hr_status tensor_numbers(hr_span bytes, hr_arena *arena, number_list *out, hr_error *err) {
    HrEvent__Tensor *tensor;
    HR_TRY(hr_protobuf_unpack(&hr_event__tensor__descriptor, bytes, arena, &tensor, err));
    element_type type = type_of(tensor->dtype);
    if (type.encoding == NO_NUMBER)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "a tensor of type %d holds no numbers", tensor->dtype);
    element_list elements = elements_of(tensor, type);
    *out = (number_list){hr_arena_array(arena, elements.count + 1, sizeof(double)), elements.count};
    if (!out->items) return hr_fail_memory(err);
    for (size_t i = 0; i < elements.count; i++)
        out->items[i] = decode(type, (const uint8_t *)elements.data + i * elements.stride);
    return HR_OK;
}
