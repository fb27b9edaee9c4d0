#include "core/bytes.h"
#include "engine/graph/formats/safetensors.h"
#include "ops/harness.h"

TEST(the_layout_is_that_of_the_format) {
    hr_error err;
    const hr_named_tensor tensors[] = {{"b", {HR_U8, SHAPE(2), (uint8_t[]){7, 8}}}, {"f", FLOATS(SCALAR, 1)}};
    const hr_metadata_entry metadata[] = {{"k", "v"}};
    hr_staged_file *file;
    ASSERT_OK(hr_staged_create(test_path("a"), &file, &err));
    ASSERT_OK(hr_safetensors_write(&(hr_safetensors){tensors, 2, metadata, 1}, file, &err));
    ASSERT_OK(hr_staged_finish(file, &err));
    ASSERT_OK(hr_staged_publish(file, false, &err));
    hr_staged_free(file);

    static const char want[] = "\x88\0\0\0\0\0\0\0"
                               "{\"__metadata__\":{\"k\":\"v\"},"
                               "\"b\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[4,6]},"
                               "\"f\":{\"dtype\":\"F32\",\"shape\":[],\"data_offsets\":[0,4]}}      "
                               "\0\0\x80\x3F\x07\x08";
    hr_span got = test_read_file(test_path("a"));
    ck_assert_uint_eq(got.size, sizeof want - 1);
    ck_assert_mem_eq(got.data, want, got.size);

    hr_safetensors contents;
    ASSERT_OK(hr_safetensors_read(test_path("a"), test_arena(), &contents, &err));
    ck_assert_str_eq(hr_safetensors_metadata(&contents, "k"), "v");
    ck_assert_double_eq(hr_tensor_number(hr_safetensors_find(&contents, "b"), 1), 8);
    test_assert_close(hr_safetensors_find(&contents, "f"), &tensors[1].tensor, 0);

    for (size_t size = 0; size < got.size; size++) {
        test_write_file(test_path("cut"), got.data, size);
        ASSERT_FAILS(hr_safetensors_read(test_path("cut"), test_arena(), &contents, &err), HR_ERR_CORRUPT,
                     "cut: ");
    }
}

#define TENSOR(name, dtype, shape, offsets)                                                                  \
    "\"" name "\": {\"dtype\": \"" dtype "\", \"shape\": " shape ", \"data_offsets\": " offsets "}"

/* Each header is followed by four bytes of data. */
static const struct {
    const char *header;
    hr_status status;
    const char *words;
} damaged[] = {
    {"[]", HR_ERR_CORRUPT, "not a safetensors file"},
    {"{", HR_ERR_CORRUPT, "the header is not valid JSON"},
    {"{}", HR_ERR_CORRUPT, "the header lists 0 bytes of data, but the file has 4"},
    {"{\"__metadata__\": {\"k\": 1}}", HR_ERR_CORRUPT, "metadata \"k\" is not a string"},
    {"{\"t\": 1}", HR_ERR_CORRUPT, "tensor \"t\": expected \"dtype\""},
    {"{" TENSOR("t", "C64", "[]", "[0, 4]") "}", HR_ERR_UNSUPPORTED, "the type \"C64\" is not supported"},
    {"{" TENSOR("t", "F32", "[2]", "[0, 4]") "}", HR_ERR_CORRUPT, "F32 [2] is not the size of bytes 0 to 4"},
    {"{" TENSOR("t", "F32", "[4611686018427387905]", "[0, 4]") "}", HR_ERR_CORRUPT, "is not the size"},
    {"{" TENSOR("t", "U8", "[1000000000000]", "[0, 1000000000000]") "}", HR_ERR_CORRUPT,
     "but the file has 4"},
    {"{" TENSOR("t", "U8", "[3]", "[0, 3]") "," TENSOR("u", "U8", "[2]", "[2, 4]") "}", HR_ERR_CORRUPT,
     "tensor \"u\" begins at byte 2 of the data, expected 3"},
};

LOOP_TEST(a_damaged_file_is_refused_with_the_cause, HR_COUNTOF(damaged)) {
    hr_error err;
    hr_safetensors contents;
    uint8_t bytes[512] = {0};
    size_t length = strlen(damaged[_i].header);
    hr_store_u64le(bytes, length);
    memcpy(bytes + 8, damaged[_i].header, length + 1);
    test_write_file(test_path("a"), bytes, 8 + length + 4);
    ASSERT_FAILS(hr_safetensors_read(test_path("a"), test_arena(), &contents, &err), damaged[_i].status,
                 damaged[_i].words);
}
