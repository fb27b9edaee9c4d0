/* The ranks of the group, doing one job together. Each of these calls begins with a vote, so a rank that has
 * failed can go straight to hr_team_meet(), and the group stays usable. NULL is a process that works alone.
 */
#ifndef HR_CORE_TEAM_H
#define HR_CORE_TEAM_H

#include "core/group.h"

/* Starts as {0}, after hr_group_join(). */
typedef struct {
    bool has_failed; /* and every rank knows */
    double last_poll;
} hr_team;

/* True for one rank. */
bool hr_team_leads(const hr_team *team);

typedef struct {
    size_t first, end;
} hr_team_share;

/* This rank's run of `count` things. The runs follow the ranks' order, and the leader's is never the shorter.
 */
hr_team_share hr_team_share_of(const hr_team *team, size_t count);

/* Waits for all, and gives each the first failure. After a failure it only returns `status`. */
HR_MUST_USE hr_status hr_team_meet(hr_team *team, hr_status status, hr_error *err);

/* Fails soon after another rank has. It is cheap enough to call for each row. */
HR_MUST_USE hr_status hr_team_poll(hr_team *team, hr_error *err);

/* These need a team. `*all` gets the `size` bytes of each rank, in order; free it. */
HR_MUST_USE hr_status hr_team_gather(hr_team *team, const void *own, size_t size, void **all, hr_error *err);
HR_MUST_USE hr_status hr_team_follow_leader(hr_team *team, void *data, size_t size, hr_error *err);

/* In place. */
HR_MUST_USE hr_status hr_team_reduce(hr_team *team, uint64_t *numbers, size_t count, hr_group_reduction how,
                                     hr_error *err);

#endif
