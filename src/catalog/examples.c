#include "catalog/examples.h"

static const hr_op_example examples[] = {
    {"reshape", .params = "{\"shape\": -1}"},
    {"broadcast_to", .params = "{\"shape\": [4, 4, 4]}"},
    {"pad", .params = "{\"paddings\": [1, 1]}"},
    {"split", .params = "{\"parts\": 2}"},
    {"unpack", .params = "{\"parts\": 4}"},
    {"scatter_nd", .shapes = {{2, {4, 1}}, {1, {4}}}},
    {"scatter_nd_update", .shapes = {{1, {2}}, {2, {4, 1}}, {1, {4}}}},
    {"ssim", .params = "{\"filter_size\": 3}"},
    {"nms_with_mask", .shapes = {{2, {4, 5}}}},
    {"check_valid", .shapes = {{2, {4, 4}}, {1, {3}}}},
    {"roi_align", .shapes = {{4, {1, 1, 4, 4}}, {2, {4, 5}}}},
    {"lstm", .shapes = {{3, {2, 2, 2}}, {2, {2, 2}}, {2, {2, 2}}, {2, {8, 2}}, {2, {8, 2}}}},
    {"conv2d_backprop_input", .params = "{\"size\": 7}"},
    {"conv2d_backprop_filter", .params = "{\"size\": 1}"},
};

const hr_op_example *hr_op_example_for(const char *op) {
    static const hr_op_example none = {0};
    for (size_t i = 0; i < HR_COUNTOF(examples); i++)
        if (strcmp(examples[i].op, op) == 0) return &examples[i];
    return &none;
}
