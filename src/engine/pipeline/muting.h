/* For those who take rows only to look at them, and will take them again. */
#ifndef HR_ENGINE_PIPELINE_MUTING_H
#define HR_ENGINE_PIPELINE_MUTING_H

#include "headrace/iter.h"

/* While muted, an iterator of hr_iter_open() neither warns of bad rows nor lists them. */
void hr_iter_mute_bad_rows(hr_iter *iter, bool is_muted);

#endif
