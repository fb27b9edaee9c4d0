/* Rows as tf.train.Example messages. */
#ifndef HR_DATASET_CONTAINERS_EXAMPLE_H
#define HR_DATASET_CONTAINERS_EXAMPLE_H

#include "core/protobuf_wire.h"
#include "core/schema.h"

/* Each is the number of its field in a Feature. */
typedef enum { HR_FEATURE_EMPTY, HR_FEATURE_BYTES, HR_FEATURE_FLOATS, HR_FEATURE_INTEGERS } hr_feature_kind;

typedef struct {
    hr_span name;
    hr_feature_kind kind;
    hr_span list;
} hr_feature;

/* Starts as {hr_proto_open(example)}. */
typedef struct {
    hr_cursor example, features;
    bool has_feature_lists; /* it is a SequenceExample */
} hr_feature_walk;

/* False at the end, and when `example.failed` is set. */
bool hr_next_feature(hr_feature_walk *walk, hr_feature *out);

/* False if the list is malformed. */
bool hr_feature_count(const hr_feature *feature, size_t *out);

/* How we store a column. Numbers that are stored as bytes are one value, little-endian and row-major. */
hr_feature_kind hr_feature_kind_of(const hr_column *column);

/* If the number of its elements may not tell a value's shape, a feature with this after its name does. */
bool hr_needs_shape_feature(const hr_column *column);
#define HR_SHAPE_FEATURE "/shape"

/* Refuses a column that is named as another's shape feature. */
HR_MUST_USE hr_status hr_example_check_names(const hr_schema *schema, hr_error *err);

/* Appends an Example of the columns that are `chosen`; NULL chooses all. */
HR_MUST_USE hr_status hr_example_write(const hr_schema *schema, const bool *chosen, const hr_tensor *values,
                                       hr_arena *scratch, hr_buffer *out, hr_error *err);

typedef struct {
    const hr_column *columns;
    size_t count;
    const hr_feature_kind *kinds; /* by column; NULL if we wrote it, and then there are shape features */
    bool refuses_others;          /* a feature that is no column is an error */
    bool missing_is_empty;        /* a feature that is absent is an empty list */
    const char *advice;           /* follows the message when the columns do not fit; or NULL */
    const hr_column **by_name;    /* the columns, sorted; or NULL */
} hr_example_layout;

/* Sets `by_name`, without which a row takes quadratic time unless its features are in the columns' order. */
HR_MUST_USE hr_status hr_example_sort_columns(hr_example_layout *layout, hr_arena *arena, hr_error *err);

/* Sets the `wanted` values, which may point into `example`. */
HR_MUST_USE hr_status hr_example_read(const hr_example_layout *layout, hr_span example, const bool *wanted,
                                      hr_arena *arena, hr_tensor *values, hr_error *err);

#endif
