/* What a recipe's network takes. A checkpoint keeps this, so that the network can be built without its data.
 */
#ifndef HR_TRAIN_MODEL_FILES_INPUTS_H
#define HR_TRAIN_MODEL_FILES_INPUTS_H

#include "engine/graph/net/net.h"
#include "train/feed.h"

/* Of the feed's present batch, as JSON: [{"name", "dtype", "shape", "axes"}]. The shape is an example's, and
 * "axes" has a name for each axis that may have another length, or else null. Gives text from malloc(), or
 * NULL when memory is short. */
char *hr_describe_inputs(const hr_feed *feed, const hr_recipe *recipe);

/* Reads that. *out lies in `arena`. */
HR_MUST_USE hr_status hr_parse_inputs(const char *text, hr_arena *arena, hr_net_port **out, size_t *count,
                                      hr_error *err);

#endif
