/* `headrace model convert` between files of weights. */
#ifndef HR_CLI_WEIGHTS_H
#define HR_CLI_WEIGHTS_H

#include "command.h"

/* clang-format off */
#define WEIGHTS_FLAGS \
    {"rename", FLAG_NAMES, "OLD=NEW,...", "rename", "Renames layers in a file of weights; * is any text."}, \
    {"keep-names", FLAG_ON, NULL, "keep_names", "Does not change names to or from MindSpore's for a .ckpt file."}, \
    {"shard-size", FLAG_NUMBER, "MB", "shard_size", "Of each file beside a .safetensors.index.json; by default 2000."}
/* clang-format on */

bool names_weights(const char *path);
bool has_weights_flags(const arguments *args);
hr_status convert_weights(const arguments *args, hr_error *err);

#endif
