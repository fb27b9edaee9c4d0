/* Rewriting a JPEG so that it decodes faster. In both, a file that needs no change is left as it is, and a
 * new one lies in scratch memory. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_REWRITE_H
#define HR_TRANSFORMS_CODEC_JPEG_REWRITE_H

#include "core/error.h"
#include "transforms/workspace.h"

/* Codes the coefficients of a progressive or arithmetic file again as one baseline scan. No pixel changes,
 * and the metadata is kept. */
HR_MUST_USE hr_status hr_jpeg_repack(hr_span *jpeg, hr_workspace *work, hr_error *err);

/* If the longer side exceeds `max_side`: turns the picture upright, resizes it, and encodes it as 4:2:0
 * without metadata. */
HR_MUST_USE hr_status hr_jpeg_shrink(hr_span *jpeg, int max_side, int quality, hr_workspace *work,
                                     hr_error *err);

#endif
