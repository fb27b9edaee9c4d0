#include "ops/arrays/pad.h"

#include "ops/arrays/gather.h"
#include "ops/arrays/slice.h"

static const char *const modes[] = {"constant", "reflect", "symmetric", "edge", NULL};

typedef struct {
    hr_border mode;
    int64_t before, length;
} border;

static double source_of(const void *context, int64_t position) {
    const border *b = context;
    int64_t source = position - b->before, last = b->length - 1,
            repeats_edge = b->mode == HR_BORDER_SYMMETRIC;
    if (b->mode == HR_BORDER_EDGE) return (double)HR_CLAMP(source, 0, last);
    if (source < 0) return (double)(-source - repeats_edge);
    return (double)(source > last ? 2 * last - source + repeats_edge : source);
}

static hr_ref copy_border(hr_builder *b, hr_ref x, const hr_grid *grid, int axis, hr_border mode) {
    border along = {mode, grid->begin[axis], grid->small.dims[axis]};
    int64_t after = grid->large.dims[axis] - along.before - along.length,
            widest = HR_MAX(along.before, after);
    if (widest == 0) return x;
    int64_t needed = mode == HR_BORDER_EDGE ? 1 : widest + (mode == HR_BORDER_REFLECT);
    if (along.length < needed)
        return hr_refuse(b, "axis %d of %s is too short for a border of %" PRId64 " in the mode %s", axis,
                         hr_shape_format(&grid->small).text, widest, modes[mode]);
    return hr_take(b, x, hr_tabulate(b, HR_I64, grid->large.dims[axis], source_of, &along), axis);
}

static void expand_pad(const hr_use *use, hr_ref *out) {
    const hr_pad_params *params = use->params;
    hr_grid grid = hr_whole_grid(&use->in_type[0].shape);
    int first = grid.small.rank - (int)params->paddings.count / 2;
    if (first < 0 || params->paddings.count % 2 != 0) {
        hr_refuse(use->builder, "paddings has %zu numbers, expected two for each of the last axes of %s",
                  params->paddings.count, hr_shape_format(&grid.small).text);
        return;
    }
    const int64_t *pair = params->paddings.values;
    for (int axis = first; axis < grid.small.rank; axis++, pair += 2) {
        grid.begin[axis] = pair[0];
        grid.large.dims[axis] += pair[0] + pair[1];
    }
    *out = use->in[0];
    if (params->mode != HR_BORDER_CONSTANT) {
        for (int axis = grid.small.rank - 1; axis >= first; axis--)
            *out = copy_border(use->builder, *out, &grid, axis, (hr_border)params->mode);
    } else if (hr_scalar_like(use->builder, *out, params->value) != HR_NO_REF) { /* the type can hold it */
        *out = hr_embed(use->builder, *out, &grid, params->value);
    }
}

static const hr_param params[] = {
    {HR_PARAM(hr_pad_params, paddings, INTS), .min = 0, .max = 0x1p48, .max_count = 2 * HR_MAX_RANK,
     .doc = "Before and after, for each of the last axes in their order: [top, bottom, left, right]."},
    {HR_PARAM(hr_pad_params, mode, CHOICE), .choices = modes, .fallback = "\"constant\"",
     .doc = "What the border holds, as in NumPy: reflect mirrors without the edge, and symmetric with it."},
    {HR_PARAM(hr_pad_params, value, NUMBER), .fallback = "0", .doc = "The constant."},
};

const hr_op hr_op_pad = {
    {"pad", "Adds a border.", HR_PARAMS(hr_pad_params, params)},
    .inputs = "x",
    .expand = expand_pad,
};

hr_op_family hr_pad_ops = {&hr_op_pad, NULL};
