#include "transforms/transform.h"

/* clang-format off */
#define EACH_TRANSFORM(DO) \
    DO(decode) \
    DO(resize) \
    DO(center_crop) \
    DO(random_crop) \
    DO(random_resized_crop) \
    DO(random_horizontal_flip) \
    DO(rescale) \
    DO(normalize) \
    DO(hwc_to_chw) \
    DO(type_cast) \
    DO(one_hot)
/* clang-format on */

#define DECLARE(name) extern const hr_transform hr_transform_##name;
#define LIST(name) &hr_transform_##name.descriptor,

EACH_TRANSFORM(DECLARE)

static const hr_descriptor *const entries[] = {EACH_TRANSFORM(LIST)};

const hr_registry hr_transform_registry = {"transform", entries, HR_COUNTOF(entries)};
