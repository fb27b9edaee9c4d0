/* The raw record of a row: a MessagePack map of its scalars, and of what else its columns need said. */
#ifndef HR_MINDRECORD_RAW_RECORD_H
#define HR_MINDRECORD_RAW_RECORD_H

#include "core/buffer.h"
#include "mindrecord/mapping.h"
#include "mindrecord/message_pack.h"

/* Appends the record of `values`, which fit the mapping's columns. */
HR_MUST_USE hr_status hr_raw_encode(const hr_record_mapping *mapping, const hr_tensor *values,
                                    hr_arena *scratch, hr_buffer *out, hr_error *err);

/* What a record holds for one field, under the keys NAME, NAME.shape and NAME.exact. */
typedef struct {
    hr_token value, shape, exact;
} hr_raw_entry;

/* Gives an entry for each field. They point into `record`. */
HR_MUST_USE hr_status hr_raw_parse(const hr_record_mapping *mapping, hr_span record, hr_arena *arena,
                                   const hr_raw_entry **out, hr_error *err);

/* The scalar that MindSpore sees. A string points into the record. */
HR_MUST_USE hr_status hr_raw_field_value(const hr_record_field *field, const hr_raw_entry *entry,
                                         hr_arena *arena, hr_tensor *out, hr_error *err);

/* The scalar that was written, wholly in `arena`. */
HR_MUST_USE hr_status hr_raw_column_value(const hr_record_field *field, const hr_column *column,
                                          const hr_raw_entry *entry, hr_arena *arena, hr_tensor *out,
                                          hr_error *err);

/* The shape of this row's value, for a field with `has_row_shape`. */
HR_MUST_USE hr_status hr_raw_row_shape(const hr_column *column, const hr_raw_entry *entry, hr_shape *out,
                                       hr_error *err);

/* No field name has a dot, so these keys cannot clash with one. */
#define HR_RAW_SHAPE_SUFFIX ".shape"
#define HR_RAW_EXACT_SUFFIX ".exact"

#endif
