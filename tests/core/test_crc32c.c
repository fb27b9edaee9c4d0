#include "core/crc32c.h"

#include "support/test.h"

/* The usual check value, and the vectors of RFC 3720, B.4. */
TEST(crc32c_gives_the_published_values) {
    uint8_t zeros[32] = {0}, rising[32];
    for (uint8_t i = 0; i < 32; i++) rising[i] = i;
    ck_assert_uint_eq(hr_crc32c_scalar(0, "123456789", 9), 0xE3069283);
    ck_assert_uint_eq(hr_crc32c_scalar(0, zeros, 32), 0x8A9136AA);
    ck_assert_uint_eq(hr_crc32c_scalar(0, rising, 32), 0x46DD794E);
    ck_assert_uint_eq(hr_crc32c(hr_crc32c(0, "1234", 4), "56789", 5), 0xE3069283);
}

TEST(crc32c_matches_scalar) {
    for (size_t size = 1; size < 10000; size += size % 3072 < 20 || size % 3072 > 3000 ? 1 : 61) {
        uint8_t *bytes = test_random_bytes(size, size);
        ck_assert_uint_eq(hr_crc32c(7, bytes + 1, size - 1), hr_crc32c_scalar(7, bytes + 1, size - 1));
    }
}
