/* Uses of operators that their shape rules accept, for those where guessing finds none. */
#ifndef HR_CATALOG_EXAMPLES_H
#define HR_CATALOG_EXAMPLES_H

#include "core/tensor.h"

enum { HR_MOST_EXAMPLE_INPUTS = 6 };

typedef struct {
    const char *op;
    const char *params;                      /* a JSON object; required ones that it lacks are guessed */
    hr_shape shapes[HR_MOST_EXAMPLE_INPUTS]; /* guessed too if the first has no axes */
} hr_op_example;

/* An empty one if the operator needs none. */
const hr_op_example *hr_op_example_for(const char *op);

#endif
