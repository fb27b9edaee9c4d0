#include "core/gzip.h"
#include "support/test.h"

#include <zlib.h>

enum { SIZE = 150000 }; /* more than the stream reads at once */

static void append_member(const uint8_t *bytes, unsigned size) {
    gzFile file = gzopen(test_path("data"), "ab");
    ck_assert_int_eq(gzwrite(file, bytes, size), size);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

static hr_status read_in_pieces(hr_span *out, hr_error *err) {
    enum { PIECE = 7001 };
    uint8_t *bytes = hr_arena_alloc(test_arena(), SIZE + PIECE);
    *out = (hr_span){bytes, 0};
    hr_stream *stream;
    hr_status status = hr_stream_open(test_path("data"), &stream, err);
    for (size_t got = PIECE; status == HR_OK && got == PIECE; out->size += got)
        status = hr_stream_read(stream, bytes + out->size, PIECE, &got, err);
    hr_stream_close(stream);
    return status;
}

LOOP_TEST(plain_files_and_any_number_of_members_read_alike, 4) {
    const uint8_t *bytes = test_random_bytes(SIZE, 1);
    if (_i == 0) test_write_file(test_path("data"), bytes, SIZE);
    for (int member = 0; member < _i; member++) append_member(bytes + SIZE / _i * member, SIZE / _i);
    hr_error err;
    hr_span got;
    ASSERT_OK(read_in_pieces(&got, &err));
    ck_assert_uint_eq(got.size, SIZE);
    ck_assert(memcmp(got.data, bytes, SIZE) == 0);
}

TEST(a_cut_or_changed_file_is_refused) {
    append_member(test_random_bytes(SIZE, 1), SIZE);
    hr_error err;
    hr_span whole = test_read_file(test_path("data")), got;
    const size_t cuts[] = {2, 10, SIZE / 2, whole.size - 8, whole.size - 1};
    for (size_t i = 0; i < HR_COUNTOF(cuts); i++) {
        test_write_file(test_path("data"), whole.data, cuts[i]);
        ASSERT_FAILS(read_in_pieces(&got, &err), HR_ERR_CORRUPT, "data: the gzip file is cut off");
    }
    ((uint8_t *)whole.data)[1000] ^= 1;
    test_write_file(test_path("data"), whole.data, whole.size);
    ASSERT_FAILS(read_in_pieces(&got, &err), HR_ERR_CORRUPT, "data: the gzip file is damaged");
}
