#include "core/team.h"

#include "core/cpu.h"

#include <stdlib.h>

bool hr_team_leads(const hr_team *team) {
    return !team || hr_group_rank() == 0;
}

hr_team_share hr_team_share_of(const hr_team *team, size_t count) {
    if (!team) return (hr_team_share){0, count};
    size_t rank = (size_t)hr_group_rank(), size = (size_t)hr_group_size();
    return (hr_team_share){HR_CEIL_DIV(rank * count, size), HR_CEIL_DIV((rank + 1) * count, size)};
}

static hr_status note(hr_team *team, hr_status shared) {
    team->has_failed = shared != HR_OK;
    return shared;
}

hr_status hr_team_meet(hr_team *team, hr_status status, hr_error *err) {
    return !team || team->has_failed ? status : note(team, hr_group_agree(status, err));
}

hr_status hr_team_poll(hr_team *team, hr_error *err) {
    static const double interval = 0.05;
    if (!team) return HR_OK;
    double now = hr_seconds();
    if (now - team->last_poll < interval) return HR_OK;
    team->last_poll = now;
    return note(team, hr_group_poll(err));
}

hr_status hr_team_gather(hr_team *team, const void *own, size_t size, void **all, hr_error *err) {
    *all = calloc((size_t)hr_group_size(), size);
    if (!*all) return hr_fail_memory(err);
    HR_TRY(hr_team_meet(team, HR_OK, err));
    return hr_group_gather(own, *all, size, err);
}

hr_status hr_team_follow_leader(hr_team *team, void *data, size_t size, hr_error *err) {
    HR_TRY(hr_team_meet(team, HR_OK, err));
    return hr_group_broadcast(data, size, 0, err);
}

hr_status hr_team_reduce(hr_team *team, uint64_t *numbers, size_t count, hr_group_reduction how,
                         hr_error *err) {
    if (!team) return HR_OK;
    HR_TRY(hr_team_meet(team, HR_OK, err));
    return hr_group_reduce(numbers, count, HR_U64, how, err);
}
