/* Moving square blocks of [batch, channels, height, width] into the channels or the batch, and back. */
#include "ops/arrays/pad.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"

typedef struct {
    int64_t block_size;
    bool blocks_first;
    hr_int_list paddings, crops;
} block_params;

/* Pictures as six axes: batch, channel, the block's row, the row within it, and likewise for columns. */
enum { BATCH, CHANNEL, ROW, INNER_ROW, COLUMN, INNER_COLUMN, AXES };

static const int64_t channels_first[] = {BATCH, CHANNEL, INNER_ROW, INNER_COLUMN, ROW, COLUMN};
static const int64_t blocks_first[] = {BATCH, INNER_ROW, INNER_COLUMN, CHANNEL, ROW, COLUMN};
static const int64_t in_batch[] = {INNER_ROW, INNER_COLUMN, BATCH, CHANNEL, ROW, COLUMN};

static bool check_pictures(const hr_use *use) {
    if (use->in_type[0].shape.rank == 4) return true;
    hr_refuse(use->builder, "the input is %s, expected [batch, channels, height, width]",
              hr_type_format(use->in_type).text);
    return false;
}

static hr_ref refuse_axis(hr_builder *b, const hr_shape *shape, int axis, int64_t divisor) {
    return hr_refuse(b, "axis %d of %s is not a multiple of %" PRId64, axis, hr_shape_format(shape).text,
                     divisor);
}

static hr_ref fold_blocks(hr_builder *b, hr_ref x, int64_t side, const int64_t *order) {
    hr_shape shape = hr_type_of(b, x).shape;
    for (int axis = 2; axis < 4; axis++)
        if (shape.dims[axis] % side != 0) return refuse_axis(b, &shape, axis, side);
    hr_shape result = {4, {shape.dims[0], shape.dims[1], shape.dims[2] / side, shape.dims[3] / side}};
    hr_shape parted = {AXES, {result.dims[0], result.dims[1], result.dims[2], side, result.dims[3], side}};
    result.dims[order == in_batch ? BATCH : CHANNEL] *= side * side;
    x = HR_APPLY(b, &hr_op_transpose, (&(hr_transpose_params){{order, AXES}}), hr_reshape(b, x, &parted));
    return hr_reshape(b, x, &result);
}

static hr_ref unfold_blocks(hr_builder *b, hr_ref x, int64_t side, const int64_t *order) {
    hr_shape shape = hr_type_of(b, x).shape;
    int holder = order == in_batch ? BATCH : CHANNEL;
    if (shape.dims[holder] % (side * side) != 0) return refuse_axis(b, &shape, holder, side * side);
    shape.dims[holder] /= side * side;
    const int64_t lengths[] = {shape.dims[0], shape.dims[1], shape.dims[2], side, shape.dims[3], side};
    hr_shape parted = {.rank = AXES};
    int64_t inverse[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        parted.dims[axis] = lengths[order[axis]];
        inverse[order[axis]] = axis;
    }
    x = HR_APPLY(b, &hr_op_transpose, (&(hr_transpose_params){{inverse, AXES}}), hr_reshape(b, x, &parted));
    return hr_reshape(
        b, x, &(hr_shape){4, {shape.dims[0], shape.dims[1], shape.dims[2] * side, shape.dims[3] * side}});
}

static void expand_to_depth(const hr_use *use, hr_ref *out) {
    const block_params *p = use->params;
    if (check_pictures(use))
        *out = fold_blocks(use->builder, use->in[0], p->block_size,
                           p->blocks_first ? blocks_first : channels_first);
}

static void expand_from_depth(const hr_use *use, hr_ref *out) {
    const block_params *p = use->params;
    if (check_pictures(use))
        *out = unfold_blocks(use->builder, use->in[0], p->block_size,
                             p->blocks_first ? blocks_first : channels_first);
}

static void expand_to_batch(const hr_use *use, hr_ref *out) {
    const block_params *p = use->params;
    if (!check_pictures(use)) return;
    hr_ref padded = HR_APPLY(use->builder, &hr_op_pad, &(hr_pad_params){.paddings = p->paddings}, use->in[0]);
    *out = fold_blocks(use->builder, padded, p->block_size, in_batch);
}

static void expand_from_batch(const hr_use *use, hr_ref *out) {
    const block_params *p = use->params;
    if (!check_pictures(use)) return;
    hr_ref x = unfold_blocks(use->builder, use->in[0], p->block_size, in_batch);
    hr_shape shape = hr_type_of(use->builder, x).shape;
    hr_grid grid = hr_whole_grid(&shape);
    const int64_t *pair = p->crops.values;
    for (int axis = 2; axis < 4; axis++, pair += 2) {
        grid.begin[axis] = pair[0];
        grid.small.dims[axis] -= pair[0] + pair[1];
        if (grid.small.dims[axis] >= 0) continue;
        hr_refuse(use->builder, "the crops exceed axis %d of %s", axis, hr_shape_format(&shape).text);
        return;
    }
    *out = hr_extract(use->builder, x, &grid);
}

/* clang-format off */
#define SIDE_PARAM {HR_PARAM(block_params, block_size, INT), .min = 1, .max = 65536, .doc = "The side of a block."}
#define BORDER_PARAM(field, text) \
    {HR_PARAM(block_params, field, INTS), .max = 0x1p31, .min_count = 4, .max_count = 4, \
     .fallback = "[0, 0, 0, 0]", .doc = (text)}
/* clang-format on */

static const hr_param depth_params[] = {
    SIDE_PARAM,
    {HR_PARAM(block_params, blocks_first, BOOL), .fallback = "false",
     .doc =
         "Orders the deep channels by place in the block first, as MindSpore does; by default as PyTorch."},
};
static const hr_param to_batch_params[] = {
    SIDE_PARAM, BORDER_PARAM(paddings, "Zeros added first: [top, bottom, left, right].")};
static const hr_param from_batch_params[] = {
    SIDE_PARAM, BORDER_PARAM(crops, "What is cut off last: [top, bottom, left, right].")};

#define DEFINE(op, list, rule, text)                                                                         \
    static const hr_op op = {{#op, text, HR_PARAMS(block_params, list)}, .inputs = "x", .expand = (rule)}

DEFINE(space_to_depth, depth_params, expand_to_depth, "Moves each block of pixels into the channels.");
DEFINE(depth_to_space, depth_params, expand_from_depth, "The opposite of space_to_depth: a pixel shuffle.");
DEFINE(space_to_batch, to_batch_params, expand_to_batch,
       "Makes a batch for each place within a block of pixels, and joins those batches.");
DEFINE(batch_to_space, from_batch_params, expand_from_batch, "The opposite of space_to_batch.");

hr_op_family hr_block_ops = {&space_to_depth, &depth_to_space, &space_to_batch, &batch_to_space, NULL};
