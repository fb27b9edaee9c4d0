/* IDCTs that give a block as 2 x 2 samples or as one, from its lowest frequencies alone. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_REDUCED_IDCT_H
#define HR_TRANSFORMS_CODEC_JPEG_REDUCED_IDCT_H

#include "transforms/kernels/jpeg_kernels.h"

void hr_idct_2x2(const hr_block_run *run);
void hr_idct_1x1(const hr_block_run *run);

#endif
