#include "mindrecord/row_encoder.h"

#include "mindrecord/blob_record.h"
#include "mindrecord/raw_record.h"

#include <math.h>

static hr_status check_values(const hr_record_header *header, const hr_tensor *values, hr_error *err) {
    const hr_schema *schema = &header->mapping->schema;
    for (size_t i = 0; i < schema->column_count; i++)
        HR_TRY(hr_column_check_value(&schema->columns[i], &values[i], err));
    for (size_t i = 0; i < header->index_field_count; i++) {
        size_t column = header->mapping->fields[header->index_fields[i]].column;
        if (hr_dtype_is_float(values[column].dtype) && !isfinite(hr_tensor_number(&values[column], 0)))
            return hr_fail(err, HR_ERR_TYPE,
                           "column \"%s\" is an index field, so it cannot hold NaN or infinity",
                           schema->columns[column].name);
    }
    return HR_OK;
}

hr_status hr_encode_row(hr_row_encoder *encoder, const hr_set_plan *plan, const hr_tensor *values,
                        hr_span records[HR_RECORD_KINDS], int64_t *bytes_saved, hr_error *err) {
    HR_TRY(check_values(&plan->header, values, err));
    hr_blob_record blob;
    hr_arena_reset(&encoder->scratch);
    encoder->raw.size = 0;
    HR_TRY(hr_raw_encode(&plan->mapping, values, &encoder->scratch, &encoder->raw, err));
    HR_TRY(hr_blob_encode(&plan->mapping, values, &encoder->scratch, &encoder->blob, &blob, err));
    records[HR_RECORD_RAW] = (hr_span){encoder->raw.data, encoder->raw.size};
    records[HR_RECORD_BLOB] = blob.payload;

    uint64_t needed = HR_RECORD_PREFIX + HR_MAX(encoder->raw.size, blob.payload.size);
    if (needed > hr_plan_record_limit(plan))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the row needs %" PRIu64 " bytes, but %s is %" PRIu64, needed,
                       plan->options.page_size ? "the page size" : "MindRecord's limit",
                       hr_plan_record_limit(plan));
    *bytes_saved += blob.bytes_saved;
    return HR_OK;
}

void hr_row_encoder_free(hr_row_encoder *encoder) {
    hr_buffer_free(&encoder->raw);
    hr_buffer_free(&encoder->blob);
    hr_arena_free(&encoder->scratch);
}
