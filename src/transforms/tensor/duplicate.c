#include "transforms/transform.h"

static hr_status infer_columns(const void *params, hr_column *columns, size_t *count, hr_error *err) {
    (void)params;
    HR_TRY(hr_require_columns(*count, 1, err));
    columns[1] = columns[0];
    columns[1].name = "copy";
    *count = 2;
    return HR_OK;
}

static hr_status apply_columns(hr_call *call, const hr_joint_values *values, hr_error *err) {
    (void)call, (void)err;
    values->out[0] = values->out[1] = values->in[0];
    return HR_OK;
}

const hr_transform hr_transform_duplicate = {
    .descriptor = {.name = "duplicate", .doc = "Adds a second column with the same values, NAME_copy."},
    .infer_columns = infer_columns,
    .apply_columns = apply_columns,
};
