/* The bytes of records, against the format's own rules. */
#include "records.h"

#include "mindrecord/blob_record.h"
#include "mindrecord/packed_integers.h"
#include "mindrecord/raw_record.h"
#include "mindrecord/utf8.h"

#define SPAN(literal)                                                                                        \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

static void assert_bytes(const void *data, size_t size, hr_span expected) {
    ck_assert_uint_eq(size, expected.size);
    ck_assert_mem_eq(data, expected.data, size);
}

static hr_record_mapping mapping_of(const hr_column *columns, size_t count) {
    hr_error err;
    hr_record_mapping mapping;
    hr_schema schema = {.columns = columns, .column_count = count};
    ASSERT_OK(hr_record_map_schema(&schema, test_arena(), &mapping, &err));
    return mapping;
}

TEST(integers_are_packed_at_their_smallest_width) {
    hr_error err;
    int64_t numbers[] = {1, -1, 300, 70000, -((int64_t)1 << 40)};
    const hr_span packed = SPAN("\0\0\0\x05\x06\xC0\x01\xFF\x2C\x01\x70\x11\x01\0\0\0\0\0\0\xFF\xFF\xFF");
    hr_tensor tensor = {HR_I64, {1, {5}}, numbers}, unpacked;
    hr_buffer buffer = {0};
    hr_pack_integers(&tensor, &buffer);
    assert_bytes(buffer.data, buffer.size, packed);
    hr_buffer_free(&buffer);

    ASSERT_OK(hr_unpack_integers(packed, HR_I64, test_arena(), &unpacked, &err));
    assert_same_value(&unpacked, &tensor);
    ASSERT_FAILS(hr_unpack_integers(packed, HR_I32, test_arena(), &unpacked, &err), HR_ERR_CORRUPT,
                 "-1099511627776 is out of range for int32");
}

static const hr_span bad_packings[] = {SPAN(""), SPAN("\xFF\xFF\xFF\xFF\0\0"), SPAN("\0\0\0\x01\x40\x07"),
                                       SPAN("\0\0\0\x01\0\x07\x07")};

LOOP_TEST(packed_integers_must_fill_their_bytes, HR_COUNTOF(bad_packings)) {
    hr_error err;
    hr_tensor out;
    ASSERT_FAILS(hr_unpack_integers(bad_packings[_i], HR_I64, test_arena(), &out, &err), HR_ERR_CORRUPT,
                 "packed integers do not match");
}

TEST(a_raw_record_has_the_shortest_forms_in_field_order) {
    hr_error err;
    const hr_column columns[] = {{"n", HR_I64, {0}}, {"_", HR_F64, {0}},    {"m", HR_I8, {0}},
                                 {"B", HR_F64, {0}}, {"s", HR_STRING, {0}}, {"v", HR_U8, {2, {-1, -1}}}};
    const hr_tensor values[] = {scalar_of(HR_I64, &(int64_t){256}), scalar_of(HR_F64, &(double){0.5}),
                                scalar_of(HR_I8, &(int8_t){-33}),   scalar_of(HR_F64, &(double){0.1}),
                                span_of(HR_STRING, "\xE9", 1),      {HR_U8, {2, {0, 7}}, NULL}};
    hr_record_mapping mapping = mapping_of(columns, HR_COUNTOF(columns));
    hr_buffer buffer = {0};
    ASSERT_OK(hr_raw_encode(&mapping, values, test_arena(), &buffer, &err));
    assert_bytes(buffer.data, buffer.size,
                 (hr_span)SPAN("\x87\xA1\x42\xCB\x3F\xB9\x99\x99\x99\x99\x99\x9A\xA1_\xCA\x3F\0\0\0"
                               "\xA1m\xD0\xDF\xA1n\xCD\x01\0\xA1s\xA3\xEF\xBF\xBD\xA7s.exact\x91\xCC\xE9"
                               "\xA7v.shape\x92\0\x07"));
    hr_buffer_free(&buffer);
}

TEST(several_blob_fields_have_big_endian_lengths) {
    hr_error err;
    const hr_column columns[] = {{"z", HR_BYTES, {0}}, {"a", HR_I16, {1, {2}}}};
    const hr_tensor values[] = {span_of(HR_BYTES, "xy", 2), {HR_I16, {1, {2}}, (int16_t[]){5, 256}}};
    hr_record_mapping mapping = mapping_of(columns, 2);
    hr_buffer buffer = {0}, raw = {0};
    hr_blob_record blob;
    ASSERT_OK(hr_blob_encode(&mapping, values, test_arena(), &buffer, &blob, &err));
    assert_bytes(blob.payload.data, blob.payload.size,
                 (hr_span)SPAN("\0\0\0\0\0\0\0\x08\0\0\0\x02\x10\x05\0\x01\0\0\0\0\0\0\0\x02xy"));
    ASSERT_OK(hr_raw_encode(&mapping, values, test_arena(), &raw, &err));
    assert_bytes(raw.data, raw.size, (hr_span)SPAN("\x81\xA2id\0"));
    hr_buffer_free(&buffer);
    hr_buffer_free(&raw);
}

/* Reads a raw record whose one column is "x". */
static hr_status decode(hr_span record, hr_dtype dtype, hr_tensor *out, hr_error *err) {
    hr_column column = {"x", dtype, {0}};
    hr_record_mapping mapping = mapping_of(&column, 1);
    const hr_raw_entry *entries;
    HR_TRY(hr_raw_parse(&mapping, record, test_arena(), &entries, err));
    return hr_raw_column_value(&mapping.fields[0], &column, &entries[0], test_arena(), out, err);
}

static const struct {
    hr_span record;
    hr_dtype dtype;
    double value;
} readable[] = {
    {SPAN("\x81\xA1x\xCB\x3F\xB9\x99\x99\x99\x99\x99\x9A"), HR_F32, 0.1f},
    {SPAN("\x81\xA1x\xCA\x3F\0\0\0"), HR_F64, 0.5},
    {SPAN("\x81\xA1x\xD1\xFF\x00"), HR_F64, -256},
    {SPAN("\x81\xA1x\x07"), HR_F32, 7},
    {SPAN("\xDE\0\x01\xD9\x01x\xE0"), HR_I32, -32},
    /* Keys that are no field, holding [nil, {true: bin}, ext]. */
    {SPAN("\x83\xA1y\x93\xC0\x81\xC3\xC4\x01z\xD4\x01\x02\x05\x06\xA1x\x09"), HR_I64, 9},
};

LOOP_TEST(any_form_of_a_number_is_read, HR_COUNTOF(readable)) {
    hr_error err;
    hr_tensor value;
    ASSERT_OK(decode(readable[_i].record, readable[_i].dtype, &value, &err));
    ck_assert_double_eq(hr_tensor_number(&value, 0), readable[_i].value);
}

static const struct {
    hr_span record;
    hr_dtype dtype;
    const char *words;
} unreadable[] = {
    {SPAN("\x81\xA1x\xCE\x80\0\0\0"), HR_I32, "2147483648 is out of range for int32"},
    {SPAN("\x81\xA1x\xCF\x80\0\0\0\0\0\0\0"), HR_I64, "9223372036854775808 is out of range for int64"},
    {SPAN("\x81\xA1x\x02"), HR_BOOL, "2 is out of range for bool"},
    {SPAN("\x81\xA1x\xFF"), HR_U8, "-1 is out of range for uint8"},
    {SPAN("\x81\xA1x\xA0"), HR_I32, "not of type int32"},
    {SPAN("\x81\xA1x\x01"), HR_STRING, "not of type string"},
    {SPAN("\x81\xA1y\x01"), HR_I32, "has no value"},
    {SPAN("\x81\xA1x\x01\x01"), HR_I32, "not one MessagePack map"},
    {SPAN("\x91\x01"), HR_I32, "not one MessagePack map"},
    {SPAN("\x81\xA1x\xDD\xFF\xFF\xFF\xFF"), HR_I32, "not one MessagePack map"},
    {SPAN("\x82\xA1x\xA0\xA7x.exact\x91\xFF"), HR_STRING, "exact bytes are damaged"},
};

LOOP_TEST(a_wrong_raw_record_is_refused, HR_COUNTOF(unreadable)) {
    hr_error err;
    hr_tensor value;
    ASSERT_FAILS(decode(unreadable[_i].record, unreadable[_i].dtype, &value, &err), HR_ERR_CORRUPT,
                 unreadable[_i].words);
}

TEST(made_up_field_names_avoid_real_ones) {
    const hr_column columns[] = {{"a b", HR_I32, {0}}, {"a_b", HR_I32, {0}}, {"a-b", HR_I32, {0}}};
    const char *const expected[] = {"a_b_2", "a_b", "a_b_3"};
    hr_record_mapping mapping = mapping_of(columns, 3);
    for (size_t i = 0; i < 3; i++)
        ck_assert_str_eq(mapping.fields[mapping.field_of_column[i]].name, expected[i]);
}

TEST(only_well_formed_utf8_is_clean) {
    ck_assert(hr_utf8_is_clean((hr_span)SPAN("a\xC2\x80\xED\x9F\xBF\xF4\x8F\xBF\xBF")));
    const hr_span unclean[] = {SPAN("\0"),           SPAN("\x80"),         SPAN("\xC1\xBF"),
                               SPAN("\xE0\x9F\xBF"), SPAN("\xED\xA0\x80"), SPAN("\xF4\x90\x80\x80"),
                               SPAN("\xE2\x82"),     SPAN("\xC3z")};
    for (size_t i = 0; i < HR_COUNTOF(unclean); i++)
        ck_assert_msg(!hr_utf8_is_clean(unclean[i]), "case %zu", i);
}
