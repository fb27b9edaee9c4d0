/* The rules by which a layer's weight is first drawn. */
#ifndef HR_TRAIN_LAYERS_INITIALISERS_H
#define HR_TRAIN_LAYERS_INITIALISERS_H

#include "train/variables.h"

typedef enum {
    HR_INIT_HE_UNIFORM,
    HR_INIT_HE_NORMAL,
    HR_INIT_XAVIER_UNIFORM,
    HR_INIT_XAVIER_NORMAL,
    HR_INIT_LECUN_UNIFORM,
    HR_INIT_LECUN_NORMAL,
    HR_INIT_UNIFORM,
    HR_INIT_NORMAL,
    HR_INIT_TRUNCATED_NORMAL,
    HR_INIT_CONSTANT,
} hr_init_rule;

typedef struct {
    int rule; /* an hr_init_rule */
    double scale;
} hr_init;

extern const char *const hr_init_names[];

/* The two parameters that fill the field `init`. */
/* clang-format off */
#define HR_INIT_PARAMS(owner, usual_rule, usual_scale) \
    {"init", HR_PARAM_CHOICE, .offset = offsetof(owner, init.rule), .fallback = "\"" usual_rule "\"", \
     .choices = hr_init_names, .doc = "How the weight is first drawn."}, \
    {"init_scale", HR_PARAM_NUMBER, .offset = offsetof(owner, init.scale), .fallback = (usual_scale), \
     .doc = "Multiplies the first weight."}
/* clang-format on */

/* For a weight of [outputs, inputs, taps...]. */
hr_fill hr_init_fill(hr_init init, const hr_shape *shape);

#endif
