/* Sets that no command can make yet. test_unusual_sets.py runs these tests with HEADRACE_EXPORT naming a
 * folder, and gives MindSpore the files that they leave there. */
#include "../../mindrecord/records.h"

#include "core/path.h"

#include <math.h>

static void check_and_export(const char *name, const test_table *table, hr_record_options options) {
    write_table(name, table, options);
    assert_holds(name, table);
    const char *folder = getenv("HEADRACE_EXPORT");
    if (folder) write_table(hr_path_join(test_arena(), folder, name), table, options);
}

static hr_tensor array_of(hr_dtype dtype, hr_shape shape, const void *elements) {
    return (hr_tensor){dtype, shape, (void *)elements};
}

TEST(export_every_type_of_number) {
    const void *const pairs[] = {
        (const bool[]){true, false},        (const int8_t[]){INT8_MIN, 1},
        (const uint8_t[]){UINT8_MAX, 1},    (const int16_t[]){INT16_MIN, 1},
        (const uint16_t[]){UINT16_MAX, 1},  (const int32_t[]){INT32_MIN, 1},
        (const uint32_t[]){UINT32_MAX, 1},  (const int64_t[]){INT64_MIN, 1},
        (const uint64_t[]){INT64_MAX, 1},   (const uint16_t[]){0xC100, 0x3C00},
        (const uint16_t[]){0xC020, 0x3F80}, (const float[]){-2.5f, 1},
        (const double[]){-2.5, 1},
    };
    hr_column columns[2 * HR_COUNTOF(pairs)] = {0};
    test_table table = table_of(columns, HR_COUNTOF(columns), 1);
    for (size_t i = 0; i < HR_COUNTOF(columns); i++) {
        hr_dtype dtype = (hr_dtype)(i / 2);
        const char *name =
            hr_arena_printf(test_arena(), "%s %s", hr_dtype_name(dtype), i % 2 ? "pair" : "one");
        columns[i] = (hr_column){name, dtype, {(int)(i % 2), {2}}};
        table.values[i] = array_of(dtype, columns[i].shape, pairs[dtype]);
    }
    check_and_export("numbers", &table, (hr_record_options){0});
}

TEST(export_unusual_floats) {
    const double values[] = {0.1 + 0.2, NAN, INFINITY, -INFINITY, 1e-320};
    const hr_column columns[] = {{"wide", HR_F64, {0}}, {"narrow", HR_F32, {0}}};
    test_table table = table_of(columns, 2, HR_COUNTOF(values));
    for (size_t row = 0; row < table.rows; row++) {
        table.values[2 * row] = scalar_of(HR_F64, &values[row]);
        table.values[2 * row + 1] = scalar_of(HR_F32, &(float){(float)values[row]});
    }
    check_and_export("floats", &table, (hr_record_options){0});
}

TEST(export_unusual_strings) {
    const hr_column columns[] = {{"text", HR_STRING, {0}}, {"weight", HR_F32, {0}}};
    const hr_span texts[] = {{(const uint8_t *)"ENCRYPT", 7},
                             {(const uint8_t *)"a\0b", 3},
                             {(const uint8_t *)"caf\xE9", 4},
                             {(const uint8_t *)"", 0},
                             {(const uint8_t *)"\"it's\"", 6}};
    test_table table = table_of(columns, 2, HR_COUNTOF(texts));
    for (size_t row = 0; row < table.rows; row++) {
        table.values[2 * row] = scalar_of(HR_STRING, &texts[row]);
        table.values[2 * row + 1] = scalar_of(HR_F32, &(float){1});
    }
    check_and_export("strings", &table, (hr_record_options){0});
}

TEST(export_unusual_shapes) {
    const hr_column columns[] = {{"free", HR_I32, {2, {-1, -1}}},
                                 {"hollow", HR_F32, {2, {0, 3}}},
                                 {"ragged", HR_I64, {2, {-1, 2}}},
                                 {"words", HR_STRING, {1, {-1}}}};
    const hr_span words[] = {{(const uint8_t *)"hi", 2}};
    const int32_t narrow[] = {1, 2, 3, 4, 5, 6};
    const int64_t wide[] = {7, 8};
    test_table table = table_of(columns, 4, 2);
    for (int64_t row = 0; row < 2; row++) {
        table.values[4 * row] = array_of(HR_I32, (hr_shape){2, {2 * row, 3}}, narrow);
        table.values[4 * row + 1] = array_of(HR_F32, columns[1].shape, narrow);
        table.values[4 * row + 2] = array_of(HR_I64, (hr_shape){2, {row, 2}}, wide);
        table.values[4 * row + 3] = array_of(HR_STRING, (hr_shape){1, {row}}, words);
    }
    check_and_export("shapes", &table, (hr_record_options){0});
}

TEST(export_lone_blobs) {
    const char *const blobs[] = {"", "abc", "", "ends in ENCRYPT"};
    const hr_column column = {"data", HR_BYTES, {0}};
    test_table table = table_of(&column, 1, HR_COUNTOF(blobs));
    for (size_t row = 0; row < table.rows; row++)
        table.values[row] = span_of(HR_BYTES, blobs[row], strlen(blobs[row]));
    check_and_export("blobs", &table, (hr_record_options){0});
}

TEST(export_many_columns) {
    hr_column columns[1000] = {0};
    test_table table = table_of(columns, HR_COUNTOF(columns), 1);
    for (int32_t i = 0; i < (int32_t)HR_COUNTOF(columns); i++) {
        columns[i] = (hr_column){hr_arena_printf(test_arena(), "c%03d", i), HR_I32, {0}};
        table.values[i] = scalar_of(HR_I32, &i);
    }
    check_and_export("wide", &table, (hr_record_options){0});
}

TEST(export_empty_shards) {
    test_table table = labelled_table(2, 10, 0);
    check_and_export("sparse", &table, (hr_record_options){.shards = 5});
}

TEST(export_sets_with_fewer_rows_than_planned) {
    test_table table = uniform_table(100, 400 << 10);
    check_and_export("nearly", &table, (hr_record_options){.rows = 105, .shards = 3});
    check_and_export("half", &table, (hr_record_options){.rows = 200, .shards = 3});
    check_and_export("unknown", &table, (hr_record_options){.rows = HR_UNKNOWN});
    check_and_export("spooled", &table, (hr_record_options){.rows = HR_UNKNOWN, .shards = 3});
}
