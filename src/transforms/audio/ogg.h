#ifndef HR_TRANSFORMS_AUDIO_OGG_H
#define HR_TRANSFORMS_AUDIO_OGG_H

#include "core/error.h"
#include "headrace/tensor.h"

/* Refuses an Ogg file unless it is one stream, undamaged up to its last page. libsndfile passes over a bad
 * page, and if that is the first or the last, measures the length without it. */
HR_MUST_USE hr_status hr_ogg_check_pages(hr_span file, hr_error *err);

#endif
