#include "core/cast.h"
#include "support/test.h"

#include <math.h>

static const struct {
    hr_tensor in;
    hr_dtype dtype;
    uint64_t bits;
} cases[] = {
    {{HR_I32, {0}, (int32_t[]){-1}}, HR_U8, 255},
    {{HR_I8, {0}, (int8_t[]){-2}}, HR_U64, UINT64_MAX - 1},
    {{HR_I64, {0}, (int64_t[]){INT64_MAX - 1}}, HR_U64, INT64_MAX - 1},
    {{HR_U16, {0}, (uint16_t[]){256}}, HR_BOOL, 1},
    {{HR_F32, {0}, (float[]){0.25f}}, HR_BOOL, 1},
    {{HR_F32, {0}, (float[]){-2.9f}}, HR_I16, 0xFFFE},
    {{HR_F32, {0}, (float[]){NAN}}, HR_I32, 0},
    {{HR_F64, {0}, (double[]){INFINITY}}, HR_I64, INT64_MAX},
    {{HR_F64, {0}, (double[]){0x1.8p63}}, HR_U64, 0xC000000000000000},
    {{HR_F64, {0}, (double[]){1e300}}, HR_F16, 0x7C00},
    {{HR_F64, {0}, (double[]){-1e-300}}, HR_F16, 0x8000},
    /* Just off a tie, by less than the next wider type can hold: rounding twice would go the wrong way. */
    {{HR_F64, {0}, (double[]){1 + 0x1p-11 + 0x1p-40}}, HR_F16, 0x3C01},
    {{HR_F64, {0}, (double[]){-1 - 0x3p-11 + 0x1p-40}}, HR_F16, 0xBC01},
    {{HR_I32, {0}, (int32_t[]){(1 << 30) + (1 << 22) + 1}}, HR_BF16, 0x4E81},
    {{HR_I64, {0}, (int64_t[]){0x1000001000000001}}, HR_F32, 0x5D800001},
    {{HR_U64, {0}, (uint64_t[]){0x8000008000000001}}, HR_F32, 0x5F000001},
};

LOOP_TEST(a_cast_gives_these_bits, HR_COUNTOF(cases)) {
    hr_tensor out = {cases[_i].dtype, {0}, hr_arena_array(test_arena(), 1, sizeof(uint64_t))};
    hr_cast(&out, &cases[_i].in);
    uint64_t bits;
    memcpy(&bits, out.data, sizeof bits);
    ck_assert_uint_eq(bits, cases[_i].bits);
}
