/* What libsndfile gets wrong about containers. Above all, it reads what there is of a cut-off file and calls
 * that all of it. */
#ifndef HR_TRANSFORMS_AUDIO_SOUND_CONTAINER_H
#define HR_TRANSFORMS_AUDIO_SOUND_CONTAINER_H

#include "core/arena.h"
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

/* If a WAV file's LIST chunk states a size that does not lead to the samples, points `file` at a copy with
 * the right size. HR_ERR_CORRUPT if that copy is cut off. Any other file stays. */
HR_MUST_USE hr_status hr_wav_mend_list(hr_span *file, hr_arena *arena, hr_error *err);

/* libsndfile can loop for ever in a WAV file's LIST and INFO chunks, which hold only tags. It passes over a
 * chunk whose name it does not know, so while it opens a file it gets these under other names. */
typedef struct {
    hr_span file;                     /* empty unless it is a WAV file */
    size_t first_sample, samples_end; /* in bytes: some codecs read their first block at once */
} hr_wav_tags;

hr_wav_tags hr_wav_tags_of(hr_span file);

/* Renames them in `copy`, which holds `count` bytes of the file from `offset` on. */
void hr_wav_tags_hide(const hr_wav_tags *tags, size_t offset, uint8_t *copy, size_t count);

/* The size of the whole ID3 tag at the start, or 0. */
size_t hr_id3_size(hr_span file);

/* What follows all such tags. */
hr_span hr_without_id3(hr_span file);

#endif
