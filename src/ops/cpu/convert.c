#include "ops/cpu/convert.h"

#include "core/cast.h"
#include "core/half.h"

#define CONVERT(to_type, from_type, expression)                                                              \
    for (size_t i = 0; i < count; i++) {                                                                     \
        from_type x = ((const from_type *)from)[i];                                                          \
        ((to_type *)to)[i] = (to_type)(expression);                                                          \
    }                                                                                                        \
    return true

/* These three take the common pairs, in loops that are vectorised. */
static bool to_float(void *to, const void *from, hr_dtype from_type, size_t count) {
    switch (from_type) {
    case HR_BOOL:
    case HR_U8: CONVERT(float, uint8_t, x);
    case HR_I32: CONVERT(float, int32_t, x);
    case HR_I64: CONVERT(float, int64_t, x);
    case HR_BF16: CONVERT(uint32_t, uint16_t, (uint32_t)x << 16);
    case HR_F16: CONVERT(float, uint16_t, hr_f16_to_float(x));
    default: return false;
    }
}

static bool from_float(void *to, hr_dtype to_type, const void *from, size_t count) {
    switch (to_type) {
    case HR_BOOL: CONVERT(uint8_t, float, x != 0);
    case HR_BF16: CONVERT(uint16_t, float, hr_bf16_from_float(x));
    case HR_F16: CONVERT(uint16_t, float, hr_f16_from_float(x));
    default: return false;
    }
}

static bool between_integers(void *to, hr_dtype to_type, const void *from, hr_dtype from_type, size_t count) {
    if (to_type == HR_I64 && from_type == HR_I32) {
        CONVERT(int64_t, int32_t, x);
    }
    if (to_type == HR_I32 && from_type == HR_I64) {
        CONVERT(int32_t, int64_t, x);
    }
    return false;
}

void hr_convert_numbers(void *to, hr_dtype to_type, const void *from, hr_dtype from_type, size_t count) {
    if (count == 0) return;
    if (to_type == from_type) {
        if (to != from) memcpy(to, from, count * hr_dtype_size(to_type));
        return;
    }
    if (to_type == HR_F32 && to_float(to, from, from_type, count)) return;
    if (from_type == HR_F32 && from_float(to, to_type, from, count)) return;
    if (between_integers(to, to_type, from, from_type, count)) return;
    hr_shape list = {1, {(int64_t)count}};
    hr_cast(&(hr_tensor){to_type, list, to}, &(hr_tensor){from_type, list, (void *)from});
}

void hr_repeat_first(void *elements, size_t size, size_t count) {
    if (size == sizeof(float) && count > 0) {
        uint32_t first;
        memcpy(&first, elements, sizeof first);
        for (size_t i = 1; i < count; i++) memcpy((uint32_t *)elements + i, &first, sizeof first);
        return;
    }
    for (size_t done = 1; done < count; done *= 2)
        memcpy((uint8_t *)elements + done * size, elements, HR_MIN(done, count - done) * size);
}
