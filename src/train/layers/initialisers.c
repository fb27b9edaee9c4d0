#include "train/layers/initialisers.h"

#include <math.h>

const char *const hr_init_names[] = {"he_uniform",
                                     "he_normal",
                                     "xavier_uniform",
                                     "xavier_normal",
                                     "lecun_uniform",
                                     "lecun_normal",
                                     "uniform",
                                     "normal",
                                     "truncated_normal",
                                     "constant",
                                     NULL};

hr_fill hr_init_fill(hr_init init, const hr_shape *shape) {
    double inputs = (double)HR_MAX(hr_shape_span(shape, 1, shape->rank), 1);
    double outputs =
        (double)shape->dims[0] * (double)hr_shape_span(shape, HR_MIN(2, shape->rank), shape->rank);
    switch ((hr_init_rule)init.rule) {
    case HR_INIT_HE_UNIFORM:
        return (hr_fill){.kind = HR_FILL_UNIFORM, .scale = init.scale * sqrt(6 / inputs)};
    case HR_INIT_HE_NORMAL: return (hr_fill){.kind = HR_FILL_NORMAL, .scale = init.scale * sqrt(2 / inputs)};
    case HR_INIT_XAVIER_UNIFORM:
        return (hr_fill){.kind = HR_FILL_UNIFORM, .scale = init.scale * sqrt(6 / (inputs + outputs))};
    case HR_INIT_XAVIER_NORMAL:
        return (hr_fill){.kind = HR_FILL_NORMAL, .scale = init.scale * sqrt(2 / (inputs + outputs))};
    case HR_INIT_LECUN_UNIFORM:
        return (hr_fill){.kind = HR_FILL_UNIFORM, .scale = init.scale * sqrt(3 / inputs)};
    case HR_INIT_LECUN_NORMAL:
        return (hr_fill){.kind = HR_FILL_NORMAL, .scale = init.scale * sqrt(1 / inputs)};
    case HR_INIT_UNIFORM: return (hr_fill){.kind = HR_FILL_UNIFORM, .scale = init.scale};
    case HR_INIT_NORMAL: return (hr_fill){.kind = HR_FILL_NORMAL, .scale = init.scale};
    case HR_INIT_TRUNCATED_NORMAL: return (hr_fill){.kind = HR_FILL_TRUNCATED_NORMAL, .scale = init.scale};
    default: return (hr_fill){.kind = HR_FILL_CONSTANT, .scale = init.scale};
    }
}
