/* Whether a sound file is whole. libsndfile reads what there is of a cut-off file and calls that all of it.
 */
#ifndef HR_TRANSFORMS_AUDIO_SOUND_CONTAINER_H
#define HR_TRANSFORMS_AUDIO_SOUND_CONTAINER_H

#include "core/error.h"
#include "headrace/tensor.h"

/* HR_ERR_CORRUPT if a WAV, RF64, Wave64, AIFF, CAF, AU, SPHERE or Ogg file ends before its samples do.
 * Any other file passes. */
HR_MUST_USE hr_status hr_sound_check_whole(hr_span file, hr_error *err);

/* Whether an MP3 file has a header that counts its frames. Without one its length is a guess. */
bool hr_mp3_states_length(hr_span file);

#endif
