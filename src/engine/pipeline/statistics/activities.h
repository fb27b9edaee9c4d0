/* What a plan's workers spend their time on. Reports call these the plan's steps. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_ACTIVITIES_H
#define HR_ENGINE_PIPELINE_STATISTICS_ACTIVITIES_H

#include "engine/pipeline/plan.h"

typedef enum {
    /* Every plan has one activity of each of these kinds, which has the kind's number. */
    HR_ACTIVITY_ORDERING,
    HR_ACTIVITY_BATCHING,
    HR_ACTIVITY_STACKING,
    HR_ACTIVITY_PADDING,
    HR_ACTIVITY_DEALING,
    HR_ACTIVITY_QUEUE,
    HR_ACTIVITY_READ_AHEAD,
    HR_COMMON_ACTIVITIES,

    HR_ACTIVITY_READ = HR_COMMON_ACTIVITIES,
    HR_ACTIVITY_TRANSFORMS,
    HR_ACTIVITY_FUNCTION,
    HR_ACTIVITY_CACHE,
    HR_ACTIVITY_DECISION,
} hr_activity_kind;

#define HR_NO_ACTIVITY SIZE_MAX

typedef struct {
    hr_activity_kind kind;
    const char *name;      /* no other has the same */
    const hr_node *node;   /* of a read or a decision */
    const hr_value *value; /* of transforms, a function or a cache */
    const hr_run *run;     /* of transforms */
} hr_activity;

typedef struct {
    hr_activity *items;
    size_t count;
    size_t *of_node;  /* a source's read, or a stream's decision */
    size_t *of_value; /* for a chain that of its first run, which the others follow */
} hr_activities;

HR_MUST_USE hr_status hr_activities_list(const hr_row_plan *plan, hr_arena *arena, hr_activities *out,
                                         hr_error *err);

const char *hr_activity_kind_name(hr_activity_kind kind);

/* Whether only the thread that deals can do it. */
static inline bool hr_activity_is_serial(const hr_activity *activity) {
    return activity->kind == HR_ACTIVITY_DEALING ||
           (activity->kind == HR_ACTIVITY_READ && activity->node->stream);
}

#endif
