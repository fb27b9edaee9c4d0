/* Reading a picture as class numbers: its palette indices or grey levels, as they are stored. */
#ifndef HR_TRANSFORMS_CODEC_MASK_H
#define HR_TRANSFORMS_CODEC_MASK_H

#include "transforms/codec/picture.h"

/* Gives uint16 of shape [height, width], in scratch memory. A colour picture is HR_ERR_TYPE. */
HR_MUST_USE hr_status hr_mask_decode(hr_span bytes, const hr_decode_options *options, hr_workspace *work,
                                     hr_tensor *out, hr_error *err);

#endif
