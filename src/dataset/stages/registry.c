#include "dataset/stage.h"

extern const hr_stage_kind hr_stage_shuffle;

static const hr_descriptor *const entries[] = {
    &hr_stage_shuffle.descriptor, &hr_stage_map.descriptor,   &hr_stage_batch.descriptor,
    &hr_stage_repeat.descriptor,  &hr_stage_shard.descriptor, &hr_stage_prefetch.descriptor,
};

const hr_registry hr_stage_registry = {"stage", entries, HR_COUNTOF(entries)};
