/* Decoding a sound file that lies in memory, through libsndfile. */
#ifndef HR_TRANSFORMS_AUDIO_SOUND_FILE_H
#define HR_TRANSFORMS_AUDIO_SOUND_FILE_H

#include "core/tensor.h"

typedef struct {
    hr_tensor waveform; /* float32 [channels, time] */
    int32_t sample_rate;
} hr_sound;

/* Call it before any hr_sound_decode(). */
HR_MUST_USE hr_status hr_sound_load_library(hr_error *err);

/* Whole numbers are scaled to [-1, 1), and floats stay as they are. `to_mono` averages the channels. A file
 * that is cut off or holds no samples is HR_ERR_CORRUPT. */
HR_MUST_USE hr_status hr_sound_decode(hr_span file, bool to_mono, hr_arena *arena, hr_sound *out,
                                      hr_error *err);

#endif
