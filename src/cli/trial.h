/* The size, speed and accuracy of a model before and after a change, on the same rows. */
#ifndef HR_CLI_TRIAL_H
#define HR_CLI_TRIAL_H

#include "command.h"

#include <jansson.h>

/* Without `rows`, only the size is known. Heeds --threads. */
hr_status try_models(const arguments *args, const hr_net *const nets[2], const hr_pipeline *rows,
                     json_t **out, hr_error *err);

/* Heeds --json. */
void print_trial(const arguments *args, const json_t *report);

#endif
