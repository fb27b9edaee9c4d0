/* One epoch of a pipeline, of which each rank of a team makes a run of rows. */
#ifndef HR_ENGINE_PIPELINE_JOINT_RUN_H
#define HR_ENGINE_PIPELINE_JOINT_RUN_H

#include "core/team.h"
#include "engine/pipeline/iter.h"

/* False if a source can be read only once, from its start. */
bool hr_iter_can_be_divided(const hr_iter *iter);

/* Fails unless every rank has this pipeline, this data and this digest of whatever else matters. */
HR_MUST_USE hr_status hr_team_check_same_job(hr_team *team, hr_iter *iter, hr_digest others, hr_error *err);

/* Fails unless the ranks see one folder at that of `path`, which must exist. */
HR_MUST_USE hr_status hr_team_check_same_folder(hr_team *team, const char *path, hr_error *err);

typedef struct {
    uint64_t first, end; /* positions among the epoch's outputs */
    bool is_last;        /* for one rank, which also meets what is dropped after the last output */
} hr_row_run;

/* As hr_iter_visit(), for this rank's run, after which `visit` gets a NULL row. The leader reports every
 * rank's bad rows, in order. */
HR_MUST_USE hr_status hr_team_visit(hr_team *team, hr_iter *iter, hr_row_run run, const char *task,
                                    hr_visit_fn visit, void *context, hr_error *err);

#endif
