/* Turning the values of a row into its two records. */
#ifndef HR_MINDRECORD_ROW_ENCODER_H
#define HR_MINDRECORD_ROW_ENCODER_H

#include "mindrecord/set_plan.h"

/* Starts as {0}. */
typedef struct {
    hr_arena scratch;
    hr_buffer raw, blob;
} hr_row_encoder;

/* Refuses a row that the set cannot hold. The records last until the next call. What packing has saved is
 * added to `*bytes_saved`. */
HR_MUST_USE hr_status hr_encode_row(hr_row_encoder *encoder, const hr_set_plan *plan, const hr_tensor *values,
                                    hr_span records[HR_RECORD_KINDS], int64_t *bytes_saved, hr_error *err);

void hr_row_encoder_free(hr_row_encoder *encoder);

#endif
