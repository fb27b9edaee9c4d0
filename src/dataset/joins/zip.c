#include "dataset/join.h"

static hr_status prepare(hr_join_context *context, hr_arena *arena, uint64_t *count, hr_error *err) {
    (void)arena, (void)err;
    bool is_unknown = false;
    *count = HR_ENDLESS;
    for (size_t i = 0; i < context->input_count; i++) {
        *count = HR_MIN(*count, context->counts[i]);
        is_unknown |= context->counts[i] == HR_UNKNOWN;
    }
    if (is_unknown) *count = HR_UNKNOWN;
    return HR_OK;
}

static const hr_param params[] = {{HR_INPUTS_PARAM}};

const hr_join_kind hr_join_zip = {
    .descriptor = {"zip",
                   "The inputs' columns side by side, until the shortest ends. No two may share a name.",
                   HR_PARAMS(hr_join_params, params)},
    .prepare = prepare,
};
