/* What outlives a model's graphs. Each variable is made when a graph first asks for it. */
#ifndef HR_TRAIN_VARIABLES_H
#define HR_TRAIN_VARIABLES_H

#include "core/buffer.h"
#include "engine/graph/formats/safetensors.h"
#include "headrace/nn.h"
#include "ops/op.h"

/* Starts as {0}, but for the seed. */
struct hr_variables {
    uint64_t seed;
    hr_buffer weights; /* of hr_named_tensor, with the statistics. All are float32, but for int64 counts */
    hr_buffer states;  /* likewise: what is no part of the model, such as the key */
    hr_arena arena;
};

/* For one that did not come from hr_variables_new(). */
void hr_variables_release(hr_variables *variables);

/* Without metadata. */
hr_safetensors hr_variables_weights(const hr_variables *variables);

typedef enum {
    HR_FILL_CONSTANT,         /* `scale` itself */
    HR_FILL_UNIFORM,          /* between -scale and scale */
    HR_FILL_NORMAL,           /* with a deviation of `scale` */
    HR_FILL_TRUNCATED_NORMAL, /* the same, drawn again beyond two deviations */
} hr_fill_kind;

/* The first values of a variable. {0} gives zeros. */
typedef struct {
    hr_fill_kind kind;
    double scale;
    size_t skipped, padding; /* of a piece: the whole's elements before it, and the zeros at its end */
} hr_fill;

/* Both find the variable or make it. `type` is float32, or else int64 with a constant fill. */
HR_MUST_USE hr_status hr_variables_weight(hr_variables *variables, const char *name, const hr_type *type,
                                          hr_fill fill, hr_tensor *out, hr_error *err);
HR_MUST_USE hr_status hr_variables_state(hr_variables *variables, const char *name, const hr_type *type,
                                         hr_fill fill, hr_tensor *out, hr_error *err);

/* Fails with HR_ERR_TYPE unless the types are equal. `whose` is "model" or the like. */
HR_MUST_USE hr_status hr_variable_expect(const char *name, const char *whose, const hr_type *found,
                                         const hr_type *needed, hr_error *err);

#endif
