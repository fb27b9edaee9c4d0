/* Caffe's Datum: a picture, encoded or plane by plane, and a label. */
#ifndef HR_DATASET_CONTAINERS_DATUM_H
#define HR_DATASET_CONTAINERS_DATUM_H

#include "core/buffer.h"
#include "core/schema.h"

typedef struct {
    hr_span message;
    hr_dtype dtype; /* bytes if it is encoded; else uint8 or float32 */
    int64_t channels, height, width, label;
    hr_span data;
} hr_datum;

typedef enum { HR_PIXELS_RGB, HR_PIXELS_HWC, HR_PIXELS_STORED } hr_datum_pixels;

HR_MUST_USE hr_status hr_datum_parse(hr_span message, hr_datum *out, hr_error *err);

hr_column hr_datum_image_column(const hr_datum *datum, hr_datum_pixels pixels);

/* The value may point into the message. */
HR_MUST_USE hr_status hr_datum_image(const hr_datum *datum, hr_datum_pixels pixels, hr_arena *arena,
                                     hr_tensor *out, hr_error *err);

/* `image` is a bytes scalar, or uint8 [height, width, channels] in RGB order. */
void hr_datum_write(const hr_tensor *image, int64_t label, hr_buffer *out);

/* Which columns we store in a Datum's own fields. Without an image, a value is an Example instead. */
typedef struct {
    int image, label; /* positions, or -1 */
    bool *others;     /* by column */
    bool has_others;
} hr_datum_columns;

HR_MUST_USE hr_status hr_datum_columns_of(const hr_schema *schema, hr_arena *arena, hr_datum_columns *out,
                                          hr_error *err);

#endif
