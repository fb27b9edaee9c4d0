#include "dataset/samplers/registry.h"
#include "dataset/stages/known.h"

/* clang-format off */
#define EACH_STAGE(DO) \
    DO(shuffle) \
    DO(map) \
    DO(batch) \
    DO(padded_batch) \
    DO(bucket_batch_by_length) \
    DO(pack) \
    DO(filter) \
    DO(flat_map) \
    DO(project) \
    DO(rename) \
    DO(take) \
    DO(skip) \
    DO(split) \
    DO(repeat) \
    DO(shard) \
    DO(cache) \
    DO(prefetch)
/* clang-format on */

#define DECLARE(name) extern const hr_stage_kind hr_stage_##name;
#define LIST(name) &hr_stage_##name.descriptor,

HR_EACH_SAMPLER(DECLARE)

static const hr_descriptor *const entries[] = {EACH_STAGE(LIST) HR_EACH_SAMPLER(LIST)};

const hr_registry hr_stage_registry = {"stage", entries, HR_COUNTOF(entries)};
