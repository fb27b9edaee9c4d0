/* What the commands on model files share. */
#ifndef HR_CLI_MODEL_H
#define HR_CLI_MODEL_H

#include "command.h"

/* clang-format off */
#define RECIPE_FLAG {"recipe", FLAG_TEXT, "FILE", NULL, "The layers for weights from elsewhere, or the preprocessing for a model from elsewhere."}
#define SHAPE_FLAG {"shape", FLAG_COUNTS, "1,3,224,224", NULL, "For weights from elsewhere, the shape of a batch of floats."}
#define MODEL_FLAGS RECIPE_FLAG, SHAPE_FLAG, {"data", FLAG_TEXT, "PATH", NULL, "Instead, a data set for the recipe, to show what the network takes."}
#define FORCE_MODEL_FLAG {"force", FLAG_ON, NULL, NULL, "Replaces a file of the same name."}
/* clang-format on */

/* Each heeds those flags. */
hr_status open_model(const arguments *args, const char *path, hr_net **out, hr_error *err);
hr_status save_model(const arguments *args, const hr_net *net, const char *path, hr_error *err);

#endif
