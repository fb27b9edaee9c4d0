#include "train/layers/layers.h"
#include "train/registries.h"

#define DESCRIPTOR(name) &hr_layer_##name.descriptor,
static const hr_descriptor *const layers[] = {HR_EACH_LAYER(DESCRIPTOR)};

const hr_registry hr_layer_registry = {"layer", layers, HR_COUNTOF(layers)};
