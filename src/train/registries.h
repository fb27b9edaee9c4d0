/* The descriptors of everything that a recipe or a call of hr_train() may name. */
#ifndef HR_TRAIN_REGISTRIES_H
#define HR_TRAIN_REGISTRIES_H

#include "core/params.h"

extern const hr_registry hr_layer_registry, hr_loss_registry, hr_optimizer_registry, hr_schedule_registry;
extern const hr_descriptor hr_recipe_descriptor, hr_network_recipe_descriptor, hr_early_stopping_descriptor;
extern const hr_descriptor hr_train_options_descriptor, hr_optimizer_options_descriptor;

#endif
