/* MindSpore marks a hashed or encrypted file by its last bytes alone. */
#ifndef HR_MINDRECORD_TRAILER_H
#define HR_MINDRECORD_TRAILER_H

#include "core/file.h"

bool hr_trailer_says_encrypted(hr_file *file);

/* Whether a plain file happens to end in a way that MindSpore would take for a trailer. */
HR_MUST_USE hr_status hr_trailer_is_imitated(const char *path, bool *imitated, uint64_t *size, hr_error *err);

#endif
