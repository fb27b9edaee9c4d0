/* Whether a sound file is whole. libsndfile reads what there is of a cut-off file and calls that all of it.
 */
#ifndef HR_TRANSFORMS_AUDIO_SOUND_CONTAINER_H
#define HR_TRANSFORMS_AUDIO_SOUND_CONTAINER_H

#include "core/error.h"
#include "headrace/tensor.h"

/* HR_ERR_CORRUPT if a WAV, RF64, Wave64, AIFF, CAF, AU, SPHERE or Ogg file ends before its samples do.
 * Any other file passes. */
HR_MUST_USE hr_status hr_sound_check_whole(hr_span file, hr_error *err);

/* libsndfile would take the chunks after a Wave64 file's samples for more of them. Any other file stays. */
hr_span hr_wave64_without_trailer(hr_span file);

/* The MP3 stream that a WAV file holds, whose frames must be counted like any other's. Any other file stays.
 */
hr_span hr_mp3_out_of_wav(hr_span file);

/* The size of the whole ID3 tag at the start, or 0. */
size_t hr_id3_size(hr_span file);

/* What follows all such tags. */
hr_span hr_without_id3(hr_span file);

#endif
