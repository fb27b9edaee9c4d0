/* Writing, reading and tampering with record files, for the tests of this folder. */
#ifndef TESTS_MINDRECORD_RECORDS_H
#define TESTS_MINDRECORD_RECORDS_H

#include "core/random.h"
#include "mindrecord/reader.h"
#include "mindrecord/writer.h"
#include "support/test.h"

#include <jansson.h>

/* Rows held in memory: the values of row r start at values[r * schema.column_count]. */
typedef struct {
    hr_schema schema;
    size_t rows;
    hr_tensor *values;
} test_table;

/* The values are not filled in. */
test_table table_of(const hr_column *columns, size_t column_count, size_t rows);

/* Columns "label" (int32, counting from `first_label`) and "data" (`size` bytes that depend on the label). */
test_table labelled_table(size_t rows, size_t size, int first_label);

/* The same columns, but the rows share their bytes, so that large sets are cheap to make. */
test_table uniform_table(size_t rows, size_t size);

/* Any bit pattern of each type, and unknown axes of length 0 to 3. */
void fill_randomly(test_table *table, hr_rng *rng);

hr_tensor scalar_of(hr_dtype dtype, const void *value);
hr_tensor span_of(hr_dtype dtype, const void *data, size_t size);

/* Names are within the test's own folder. No rows means those of the table, and no shards means one. */
hr_status try_to_write(const char *name, const test_table *table, hr_record_options options, hr_error *err);
void write_table(const char *name, const test_table *table, hr_record_options options);
hr_status try_to_open(const char *name, hr_error *err);
hr_record_reader *open_records(const char *name);

void assert_same_value(const hr_tensor *found, const hr_tensor *expected);

/* Checks the schema, every value and every index. */
void assert_holds(const char *name, const test_table *table);

/* The names in the test's folder, hidden ones too, with a space after each. */
const char *folder_listing(void);

uint64_t size_of(const char *name);
void rename_file(const char *from, const char *to);
void copy_file(const char *from, const char *to);

json_t *load_header(const char *name);
uint64_t header_number(const char *name, const char *key);

/* Takes over `header`. */
void store_header(const char *name, json_t *header);

/* Overwrites the first occurrence of `size` bytes. */
void replace_bytes(const char *name, const void *old, const void *new, size_t size);

/* Each row of the result on a line, with a bar after each value. */
const char *run_sql(const char *path, const char *sql);

#endif
