#include "records.h"

#include <math.h>
#include <pthread.h>

static hr_column random_column(size_t position, hr_rng *rng) {
    static const char *const names[] = {"a b", "a_b", "a.b", "A_B", "id", "9", "INC", "\xFF\xFE", "größe"};
    static const int64_t lengths[] = {-1, -1, 0, 1, 2, 3};
    hr_column column = {names[position], (hr_dtype)hr_rng_below(rng, HR_DTYPE_COUNT), {0}};
    column.shape.rank = hr_rng_below(rng, 3) ? (int)hr_rng_below(rng, 4) : 0;
    for (int axis = 0; axis < column.shape.rank; axis++)
        column.shape.dims[axis] = lengths[hr_rng_below(rng, HR_COUNTOF(lengths))];
    return column;
}

LOOP_TEST(any_schema_and_values_come_back, 60) {
    hr_rng rng = hr_rng_derive((uint64_t)_i, 0, 0, 0);
    hr_column columns[9] = {0};
    size_t count = _i % 4 == 0 ? 1 : 1 + hr_rng_below(&rng, HR_COUNTOF(columns));
    for (size_t i = 0; i < count; i++) columns[i] = random_column(i, &rng);
    test_table table = table_of(columns, count, hr_rng_below(&rng, _i % 3 ? 600 : 4));
    fill_randomly(&table, &rng);
    hr_record_options options = {.shards = 1 + hr_rng_below(&rng, 3), .page_size = _i % 2 ? 32768 : 0};
    write_table("x", &table, options);
    assert_holds("x", &table);
    ck_assert_str_eq(test_notices(), "");
}

LOOP_TEST(each_type_comes_back_in_each_kind_of_shape, HR_DTYPE_COUNT) {
    hr_dtype dtype = (hr_dtype)_i;
    const hr_column columns[] = {{"scalar", dtype, {0}},          {"fixed", dtype, {2, {2, 3}}},
                                 {"ragged", dtype, {2, {-1, 2}}}, {"free", dtype, {3, {-1, 2, -1}}},
                                 {"hollow", dtype, {2, {-1, 0}}}, {"empty", dtype, {1, {0}}}};
    hr_rng rng = hr_rng_derive(1, 0, 0, 0);
    test_table table = table_of(columns, HR_COUNTOF(columns), 50);
    fill_randomly(&table, &rng);
    write_table("x", &table, (hr_record_options){0});
    assert_holds("x", &table);
}

TEST(every_16_bit_float_keeps_its_bits) {
    static uint16_t all[65536];
    for (size_t i = 0; i < HR_COUNTOF(all); i++) all[i] = (uint16_t)i;
    const hr_column columns[] = {{"half", HR_F16, {1, {65536}}}, {"brain", HR_BF16, {1, {65536}}}};
    test_table table = table_of(columns, 2, 1);
    for (int i = 0; i < 2; i++) table.values[i] = (hr_tensor){columns[i].dtype, columns[i].shape, all};
    write_table("x", &table, (hr_record_options){0});
    assert_holds("x", &table);
}

TEST(unusual_float_scalars_keep_their_bits) {
    const double doubles[] = {NAN, -INFINITY, -0.0, 0.1, 0.5, 1e300, 5e-324};
    const uint32_t floats[] = {0x7F800001, 0xFFC01234, 0x7F800000, 0x80000000, 1, 0x7F7FFFFF, 0x3DCCCCCD};
    const hr_column columns[] = {{"wide", HR_F64, {0}}, {"narrow", HR_F32, {0}}};
    test_table table = table_of(columns, 2, HR_COUNTOF(doubles));
    for (size_t row = 0; row < table.rows; row++) {
        table.values[2 * row] = scalar_of(HR_F64, &doubles[row]);
        table.values[2 * row + 1] = scalar_of(HR_F32, &floats[row]);
    }
    write_table("x", &table, (hr_record_options){0});
    assert_holds("x", &table);
}

TEST(classes_and_marks_come_back) {
    static const char *const classes[] = {"cat", "caf\xE9", "", "猫"};
    const hr_column columns[] = {{"the image", HR_BYTES, {1, {-1}}}, {"label", HR_I32, {1, {-1}}}};
    hr_rng rng = hr_rng_derive(1, 0, 0, 0);
    test_table table = table_of(columns, 2, 3);
    table.schema = (hr_schema){columns, 2, classes, HR_COUNTOF(classes), "the image", .batched = true};
    fill_randomly(&table, &rng);
    write_table("x", &table, (hr_record_options){0});
    assert_holds("x", &table);
}

TEST(a_lone_blob_may_be_empty) {
    test_table table = labelled_table(3, 0, 0);
    write_table("x", &table, (hr_record_options){0});
    assert_holds("x", &table);
}

static void assert_located(hr_record_reader *reader, size_t row, size_t column, const hr_tensor *expected) {
    hr_error err;
    hr_extent extent;
    ASSERT_OK(hr_record_locate(reader, row, column, &extent, &err));
    void *bytes = hr_arena_alloc(test_arena(), extent.size);
    ASSERT_OK(hr_file_read(extent.file, extent.offset, extent.size, bytes, &err));
    hr_tensor found = span_of(HR_BYTES, bytes, extent.size);
    assert_same_value(&found, expected);
}

TEST(a_lone_blob_is_located) {
    hr_error err;
    hr_extent extent;
    test_table table = labelled_table(40, 5000, 0);
    write_table("x", &table, (hr_record_options){.shards = 2, .page_size = 32768});
    hr_record_reader *reader = open_records("x");
    for (size_t row = 0; row < table.rows; row++) assert_located(reader, row, 1, &table.values[2 * row + 1]);
    ASSERT_FAILS(hr_record_locate(reader, 0, 0, &extent, &err), HR_ERR_TYPE,
                 "column 0 is not a scalar of bytes");
    ASSERT_FAILS(hr_record_locate(reader, 40, 1, &extent, &err), HR_ERR_INVALID, "no row 40; the set has 40");
    hr_record_close(reader);
}

LOOP_TEST(only_wanted_columns_are_filled, 2) {
    hr_error err;
    const hr_column columns[] = {{"z", HR_BYTES, {0}},
                                 {"n", HR_I16, {0}},
                                 {"a", HR_F64, {1, {_i ? 5000 : 5}}}, /* a large record is read in parts */
                                 {"m", HR_U8, {2, {-1, -1}}}};
    hr_rng rng = hr_rng_derive(1, 0, 0, 0);
    test_table table = table_of(columns, 4, 16);
    fill_randomly(&table, &rng);
    write_table("x", &table, (hr_record_options){0});
    hr_record_reader *reader = open_records("x");
    for (size_t row = 0; row < table.rows; row++) {
        const bool wanted[] = {row & 1, row & 2, row & 4, row & 8};
        hr_tensor values[4] = {0};
        ASSERT_OK(hr_record_read(reader, row, wanted, test_arena(), values, &err));
        for (size_t i = 0; i < 4; i++) {
            ck_assert_int_eq(values[i].data != NULL, wanted[i]);
            if (wanted[i]) assert_same_value(&values[i], &table.values[4 * row + i]);
        }
        assert_located(reader, row, 0, &table.values[4 * row]);
    }
    hr_record_close(reader);
}

typedef struct {
    hr_record_reader *reader;
    const test_table *table;
    uint64_t key;
    hr_status status;
} reading;

static void *read_shuffled(void *context) {
    reading *work = context;
    hr_arena arena = {0};
    for (uint64_t i = 0; i < work->table->rows && work->status == HR_OK; i++) {
        uint64_t row = hr_permute(work->key, work->table->rows, i);
        hr_tensor values[2];
        hr_arena_reset(&arena);
        work->status = hr_record_read(work->reader, row, NULL, &arena, values, NULL);
        for (int column = 0; column < 2 && work->status == HR_OK; column++)
            assert_same_value(&values[column], &work->table->values[2 * row + column]);
    }
    hr_arena_free(&arena);
    return NULL;
}

TEST(threads_share_a_reader) {
    test_table table = labelled_table(3000, 700, 0);
    write_table("x", &table, (hr_record_options){.shards = 3, .page_size = 32768});
    hr_record_reader *reader = open_records("x");
    pthread_t threads[4];
    reading work[4];
    for (int i = 0; i < 4; i++) {
        work[i] = (reading){reader, &table, .key = i / 2}; /* pairs race for the same groups */
        ck_assert_int_eq(pthread_create(&threads[i], NULL, read_shuffled, &work[i]), 0);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(work[i].status, HR_OK);
    }
    hr_record_close(reader);
}
