/* Publishing several staged files in one folder, and removing others, so that all of it happens or none. In
 * an object store there is no such promise. */
#ifndef HR_CORE_PUBLICATION_H
#define HR_CORE_PUBLICATION_H

#include "core/arena.h"
#include "core/buffer.h"
#include "core/staged_file.h"
#include "core/team.h"

/* Starts with only the first four fields set. Every path must begin as `path` does, up to its last slash,
 * and last until the publication is freed. */
typedef struct hr_publication {
    const char *path; /* of the set, for messages and for its folder */
    bool replaces;
    bool withdraws_on_failure; /* in an object store: what was uploaded could pass for a whole set */
    hr_team *team;             /* NULL, or the ranks that each add their own files, and all commit */

    hr_buffer files, removals;
    hr_arena arena;
} hr_publication;

/* These three keep a lack of memory for the commit to report. Files get their names in the order of adding.
 * A removal of a name that also gets a file is allowed. In an object store, it comes before any upload, or
 * after all. */
void hr_publication_add(hr_publication *publication, hr_staged_file *finished, const char *path);
void hr_publication_remove_first(hr_publication *publication, const char *path);
void hr_publication_remove_last(hr_publication *publication, const char *path);

bool hr_publication_removes(const hr_publication *publication, const char *path);
bool hr_publication_renames(const hr_publication *publication, const char *hidden_path); /* of this rank's */

/* Looks at what the folder holds, while nobody else can publish there. It may add removals, or fail. */
typedef hr_status hr_clearing_fn(void *context, hr_publication *publication, hr_error *err);

/* Only the leader calls `survey`. After a failure the old files stand, unless the message says otherwise. */
HR_MUST_USE hr_status hr_publication_commit(hr_publication *publication, hr_clearing_fn *survey,
                                            void *context, hr_error *err);

void hr_publication_free(hr_publication *publication);

#endif
