/* The bytes of a picture, as a decoder gets them. */
#ifndef HR_TRANSFORMS_CODEC_ENCODED_H
#define HR_TRANSFORMS_CODEC_ENCODED_H

#include "core/file.h"

typedef struct {
    hr_span bytes;
} hr_encoded;

#endif
