/* Telling UTF-8 from other bytes, since JSON and MindSpore's strings take nothing else. */
#ifndef HR_MINDRECORD_UTF8_H
#define HR_MINDRECORD_UTF8_H

#include "core/buffer.h"
#include "headrace/tensor.h"

/* Whether `text` is valid UTF-8 without a NUL. */
bool hr_utf8_is_clean(hr_span text);

/* Appends `text`, with U+FFFD for each NUL and each byte that is not part of a valid character. */
void hr_utf8_append_cleaned(hr_buffer *out, hr_span text);

#endif
