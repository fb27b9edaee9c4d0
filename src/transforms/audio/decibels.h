/* From powers or magnitudes to decibels. */
#ifndef HR_TRANSFORMS_AUDIO_DECIBELS_H
#define HR_TRANSFORMS_AUDIO_DECIBELS_H

#include "transforms/audio/signal.h"

typedef enum { HR_OF_POWER, HR_OF_MAGNITUDE } hr_decibel_type;

typedef struct {
    int stype; /* an hr_decibel_type */
    double ref_value, amin;
    double top_db; /* 0 sets no floor */
} hr_decibel_options;

/* `out` has room for the values of `in`, and may be those. */
void hr_to_decibels(const hr_decibel_options *options, const hr_audio_kernels *kernels, const hr_tensor *in,
                    float *out);

#endif
