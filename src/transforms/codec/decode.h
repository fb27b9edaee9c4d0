/* The planner knows this transform by name, because it pushes crops into it. */
#ifndef HR_TRANSFORMS_CODEC_DECODE_H
#define HR_TRANSFORMS_CODEC_DECODE_H

#include "transforms/codec/picture.h"
#include "transforms/transform.h"

extern const hr_transform hr_transform_decode;

/* The bytes of a value that the transform accepts. */
hr_span hr_encoded_bytes(const hr_tensor *value);

#endif
