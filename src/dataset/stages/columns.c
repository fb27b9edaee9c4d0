/* The stages that choose and name columns. */
#include "dataset/stages/known.h"

#include <string.h>

hr_status hr_refuse_repeated(const char *key, hr_text_list names, hr_error *err) {
    for (size_t i = 0; i < names.count; i++)
        for (size_t k = 0; k < i; k++)
            if (strcmp(names.values[i], names.values[k]) == 0)
                return hr_fail(err, HR_ERR_INVALID, "\"%s\" names \"%s\" twice", key, names.values[i]);
    return HR_OK;
}

static hr_status check_project(const void *params, hr_error *err) {
    return hr_refuse_repeated("columns", ((const hr_project_params *)params)->columns, err);
}

static hr_status check_rename(const void *bound, hr_error *err) {
    const hr_rename_params *params = bound;
    if (params->input_columns.count != params->output_columns.count)
        return hr_fail(err, HR_ERR_INVALID, "there are %zu \"input_columns\", but %zu \"output_columns\"",
                       params->input_columns.count, params->output_columns.count);
    return hr_refuse_repeated("input_columns", params->input_columns, err);
}

static const hr_param project_params[] = {
    {HR_PARAM(hr_project_params, columns, TEXTS), .min_count = 1,
     .doc = "The columns to keep, in this order."},
};

static const hr_param rename_params[] = {
    {HR_PARAM(hr_rename_params, input_columns, TEXTS), .min_count = 1, .doc = "The old names."},
    {HR_PARAM(hr_rename_params, output_columns, TEXTS), .min_count = 1, .doc = "The new names."},
};

const hr_stage_kind hr_stage_project = {
    .descriptor = {"project", "Keeps some columns. The others are neither read nor transformed.",
                   HR_PARAMS(hr_project_params, project_params), check_project},
};

const hr_stage_kind hr_stage_rename = {
    .descriptor = {"rename", "Gives columns new names.", HR_PARAMS(hr_rename_params, rename_params),
                   check_rename},
};
