/* Reading a small text file that a person may have saved from any editor. */
#ifndef HR_CORE_TEXT_FILE_H
#define HR_CORE_TEXT_FILE_H

#include "core/file.h"
#include "core/limits.h"

/* Like hr_read_file_within(), but drops a byte-order mark, and turns UTF-16 that has one into UTF-8. */
HR_MUST_USE hr_status hr_read_text_within(const char *path, hr_limit limit, hr_arena *arena, hr_span *out,
                                          hr_error *err);

#endif
