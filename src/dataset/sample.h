/* What a user's function writes its results to. */
#ifndef HR_DATASET_SAMPLE_H
#define HR_DATASET_SAMPLE_H

#include "core/random.h"
#include "core/schema.h"
#include "headrace/function.h"
#include "transforms/workspace.h"

struct hr_sample {
    const hr_schema *schema;
    hr_arena *arena;
    hr_tensor *values; /* by column */
    hr_rng *rng;       /* NULL unless the function is random */
    bool may_end;
    hr_workspace *work;    /* for a transform */
    const bool *is_filler; /* see hr_joint_values */

    bool ended;
    const char *misuse;
    hr_error cause; /* for the function to fill */
};

/* Call it before the function. It leaves `rng` NULL and `may_end` false. */
void hr_sample_begin(hr_sample *sample, const hr_schema *schema, hr_arena *arena, hr_tensor *values);

/* Takes the function's status, and checks what it did. */
HR_MUST_USE hr_status hr_sample_finish(const hr_sample *sample, hr_status status, hr_error *err);

#endif
