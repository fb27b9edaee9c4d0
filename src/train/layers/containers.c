/* Layers that hold lists of layers. */
#include "train/layers/layers.h"

#include <stdio.h>

enum { LAYERS, SHORTCUT };

typedef struct {
    json_t *layers, *shortcut;
    int64_t count;
} container_params;

static hr_ref build_sequential(const hr_layer_use *use) {
    return hr_sublayers(use->trace, "", &use->nested[LAYERS], use->x);
}

static hr_ref build_repeat(const hr_layer_use *use) {
    const container_params *p = use->params;
    hr_ref x = use->x;
    for (int64_t copy = 0; copy < p->count && x != HR_NO_REF; copy++) {
        char name[24];
        snprintf(name, sizeof name, "%" PRId64, copy);
        x = hr_sublayers(use->trace, name, &use->nested[LAYERS], x);
    }
    return x;
}

static hr_ref build_residual(const hr_layer_use *use) {
    hr_ref branch = hr_sublayers(use->trace, "", &use->nested[LAYERS], use->x);
    hr_ref shortcut = hr_sublayers(use->trace, "shortcut", &use->nested[SHORTCUT], use->x);
    hr_type made = hr_type_of(use->builder, branch), kept = hr_type_of(use->builder, shortcut);
    if (hr_type_equal(&made, &kept)) return HR_OP(use->builder, add, branch, shortcut);
    return hr_refuse(use->builder, "the layers give %s, but the shortcut %s", hr_type_format(&made).text,
                     hr_type_format(&kept).text);
}

#define LAYERS_PARAM HR_PARAM(container_params, layers, LIST), .doc = "The layers, in order."

static const hr_param sequential_params[] = {{LAYERS_PARAM}};

static const hr_param repeat_params[] = {
    {LAYERS_PARAM},
    {HR_PARAM(container_params, count, INT), .min = 1, .max = 1000, .doc = "The number of copies."},
};

static const hr_param residual_params[] = {
    {LAYERS_PARAM},
    {HR_PARAM(container_params, shortcut, LIST), .fallback = "null",
     .doc = "Layers that the input passes on its way to the sum, named \"shortcut.0\" and so on."},
};

const hr_layer hr_layer_sequential = {
    {"sequential", "Layers that follow one another under one name.",
     HR_PARAMS(container_params, sequential_params)},
    .build = build_sequential,
};

const hr_layer hr_layer_repeat = {
    {"repeat", "Copies of some layers, numbered from 0, each with weights of its own.",
     HR_PARAMS(container_params, repeat_params)},
    .build = build_repeat,
};

const hr_layer hr_layer_residual = {
    {"residual", "Adds the input to what some layers make of it.",
     HR_PARAMS(container_params, residual_params)},
    .build = build_residual,
};
