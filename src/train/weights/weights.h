/* What the library itself needs of headrace/weights.h. */
#ifndef HR_TRAIN_WEIGHTS_WEIGHTS_H
#define HR_TRAIN_WEIGHTS_WEIGHTS_H

#include "core/params.h"
#include "engine/graph/formats/safetensors.h"

extern const hr_descriptor hr_weights_fill_descriptor, hr_weights_save_descriptor;

HR_MUST_USE hr_status hr_save_named_tensors(hr_safetensors contents, const char *path, const hr_arg *options,
                                            hr_error *err);

#endif
