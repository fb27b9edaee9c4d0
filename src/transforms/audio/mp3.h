/* How long an MP3 file is. libsndfile reads no further than the length in its header, or without one, than a
 * guess from the sizes of the file and its first frame. Either can be far too short.
 * Both functions take a file without ID3 tags in front. */
#ifndef HR_TRANSFORMS_AUDIO_MP3_H
#define HR_TRANSFORMS_AUDIO_MP3_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/tensor.h"

/* Whether it has a Xing or Info header that counts its frames. */
bool hr_mp3_states_length(hr_span file);

/* If an MP3 file holds more than it states, sets `length` to the samples of a channel, and points `file` at a
 * copy for which libsndfile guesses at least that. Otherwise `length` is 0, as it is for any other file. */
HR_MUST_USE hr_status hr_mp3_expose_all(hr_span *file, hr_arena *arena, int64_t *length, hr_error *err);

#endif
