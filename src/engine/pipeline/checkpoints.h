/* Saving how far a conversion has come, so that the next can go on from there. */
#ifndef HR_ENGINE_PIPELINE_CHECKPOINTS_H
#define HR_ENGINE_PIPELINE_CHECKPOINTS_H

#include "core/journal.h"
#include "engine/pipeline/iter.h"

typedef enum { HR_RESUME_AUTO, HR_RESUME_ALWAYS, HR_RESUME_NEVER } hr_resume_mode;

/* By hr_resume_mode, and ending with NULL. */
extern const char *const hr_resume_names[];

/* Saves or loads all that the iterator's position does not say. */
typedef hr_status hr_checkpoint_fn(void *context, hr_journal *journal, hr_error *err);

/* Starts with the first group set, or as {0} for none. The output's lock must be held. */
typedef struct {
    const char *path;
    hr_iter *iter;
    hr_digest options; /* those that shape the output */
    int64_t seconds;   /* between two */
    hr_checkpoint_fn *checkpoint;
    void *context;

    hr_journal *journal;
    bool are_kept, knows_input;
    hr_digest input;
    int64_t next_time;
} hr_checkpoints;

/* Why this conversion cannot have any, or NULL. */
const char *hr_checkpoint_obstacle(const hr_iter *iter, hr_resume_mode mode);

/* Loads the last one if it is of this very conversion, and sets `*continues`. Otherwise it removes that, with
 * a notice, and the caller must drop whatever `checkpoint` has loaded. Either way the iterator is left where
 * the work goes on. With an `obstacle`, none is loaded or saved. */
HR_MUST_USE hr_status hr_checkpoints_start(hr_checkpoints *checkpoints, const char *obstacle, bool *continues,
                                           hr_error *err);

/* Cheap enough to ask after each row. */
bool hr_checkpoint_is_due(const hr_checkpoints *checkpoints);
HR_MUST_USE hr_status hr_checkpoint_save(hr_checkpoints *checkpoints, hr_error *err);

/* `has_failed` says that the output was not published, which would have removed the last checkpoint. That
 * gives a notice. */
void hr_checkpoints_end(hr_checkpoints *checkpoints, bool has_failed);

#endif
