#include "transforms/transform.h"

typedef struct {
    int output_type;
} to_tensor_params;

static const char *const output_types[] = {"float32", "float16", "bfloat16", "float64", NULL};

static json_t *expand(const void *bound) {
    int type = ((const to_tensor_params *)bound)->output_type;
    json_t *steps = json_pack("[{ss}{sssb}]", "op", "rescale", "op", "hwc_to_chw", "add_channel", true);
    if (!steps || type == 0) return steps;
    if (json_array_append_new(steps, json_pack("{ssss}", "op", "type_cast", "dtype", output_types[type])) ==
        0)
        return steps;
    json_decref(steps);
    return NULL;
}

static const hr_param params[] = {
    {HR_PARAM(to_tensor_params, output_type, CHOICE), .fallback = "\"float32\"", .choices = output_types,
     .doc = "The result's type."},
};

const hr_transform hr_transform_to_tensor = {
    .descriptor = {"to_tensor",
                   "Gives [channels, height, width] times 1/255, whatever the input's type. From uint8, the "
                   "same bits as torchvision's v2.ToDtype.",
                   HR_PARAMS(to_tensor_params, params)},
    .expand = expand,
};
