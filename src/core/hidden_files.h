/* The names of the hidden files beside an output, and removing those that dead processes have left.
 * Functions that return new text give NULL when memory is short. */
#ifndef HR_CORE_HIDDEN_FILES_H
#define HR_CORE_HIDDEN_FILES_H

#include "core/arena.h"

/* The file that a folder has while a set in it is being published. */
#define HR_PUBLISHING_NAME ".headrace-publishing"

/* `name` in the folder of `path`, spelt as `path` spells it. */
const char *hr_path_beside(hr_arena *arena, const char *path, const char *name);

/* ".NAME.suffix" beside `path`. A long name is shortened, and stays distinct. */
const char *hr_hidden_path(hr_arena *arena, const char *path, const char *suffix);

/* Tells a process from any other, on any machine. */
typedef struct {
    char text[32];
} hr_file_owner;
hr_file_owner hr_this_owner(void);

/* ".NAME.OWNER-SERIAL.partial" beside `path`, with a new serial each time. */
const char *hr_partial_path(hr_arena *arena, const char *path);
bool hr_is_partial_name(const char *name);

/* Removes the partial files beside `path` whose process is known to have ended, or is `dead` unless that is
 * NULL, or that nobody has written to for 30 days. What cannot be removed stays. */
void hr_remove_abandoned_files(const char *path, const hr_file_owner *dead);

/* The same, unless this process has lately done it for that folder. */
void hr_remove_abandoned_files_once(const char *path);

#endif
