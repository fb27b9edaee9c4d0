#include "dataset/join.h"

static const hr_descriptor *const entries[] = {&hr_join_concat.descriptor, &hr_join_zip.descriptor,
                                               &hr_join_mix.descriptor};

const hr_registry hr_join_registry = {"source", entries, HR_COUNTOF(entries)};
