#include "transforms/families.h"
#include "transforms/transform.h"

#define EACH_TRANSFORM(DO)                                                                                   \
    HR_EACH_GEOMETRY_TRANSFORM(DO)                                                                           \
    HR_EACH_COLOUR_TRANSFORM(DO)                                                                             \
    HR_EACH_TEXT_TRANSFORM(DO) HR_EACH_AUDIO_TRANSFORM(DO) HR_EACH_GENERAL_TRANSFORM(DO)

#define DECLARE(name) extern const hr_transform hr_transform_##name;
#define LIST(name) &hr_transform_##name.descriptor,

EACH_TRANSFORM(DECLARE)

static const hr_descriptor *const entries[] = {EACH_TRANSFORM(LIST)};

const hr_registry hr_transform_registry = {"transform", entries, HR_COUNTOF(entries)};
