#include "core/half.h"
#include "support/test.h"

#include <math.h>

TEST(float16_is_what_numpy_gives) {
    static const struct {
        float value;
        uint16_t bits;
    } cases[] = {{0.1f, 0x2E66},     {-2.1179f, 0xC03C}, {3.14159f, 0x4248}, {65504.0f, 0x7BFF},
                 {65519.9f, 0x7BFF}, {65520.0f, 0x7C00}, {1e-7f, 0x0002},    {2.9e-8f, 0x0000},
                 {3e-8f, 0x0001},    {6.1e-5f, 0x03FF},  {-0.0f, 0x8000},    {1e30f, 0x7C00}};
    for (size_t i = 0; i < HR_COUNTOF(cases); i++)
        ck_assert_uint_eq(hr_f16_from_float(cases[i].value), cases[i].bits);
    ck_assert_float_eq(hr_f16_to_float(0x0001), 0x1p-24f);
    ck_assert_float_eq(hr_f16_to_float(0xC100), -2.5f);
    ck_assert_float_eq(hr_f16_to_float(0x7C00), INFINITY);
    ck_assert_float_eq(hr_bf16_to_float(0xC020), -2.5f);
}

static const struct {
    uint16_t (*narrow)(float);
    float (*widen)(uint16_t);
    unsigned largest;
} types[] = {{hr_f16_from_float, hr_f16_to_float, 0x7BFF}, {hr_bf16_from_float, hr_bf16_to_float, 0x7F7F}};

LOOP_TEST(narrowing_rounds_to_nearest_and_ties_to_even, HR_COUNTOF(types)) {
    uint16_t (*narrow)(float) = types[_i].narrow;
    for (unsigned bits = 0; bits < types[_i].largest; bits++) {
        float low = types[_i].widen(bits), high = types[_i].widen(bits + 1), tie = low + (high - low) / 2;
        bool is_right = narrow(low) == bits && narrow(-low) == (bits | 0x8000) &&
                        narrow(nextafterf(tie, low)) == bits && narrow(tie) == bits + bits % 2 &&
                        narrow(nextafterf(tie, high)) == bits + 1;
        if (!is_right) ck_abort_msg("wrong between %04x and the next", bits);
    }
}

LOOP_TEST(a_nan_stays_a_nan, HR_COUNTOF(types)) {
    const union {
        uint32_t bits;
        float value;
    } in_the_dropped_bits = {0x7F800001};
    ck_assert(isnan(types[_i].widen(types[_i].narrow(in_the_dropped_bits.value))));
}
