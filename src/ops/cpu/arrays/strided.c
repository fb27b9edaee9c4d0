/* A copy is cut into tiles of two axes, and only a tile's corner costs index arithmetic. */
#include "ops/cpu/arrays/strided.h"

#include "ops/cpu/convert.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/vector.h"

/* Both sides of a transposed tile stay in the first cache. Moving is cheap, so pieces are large. */
enum { TRANSPOSED_SIDE = 32, PIECE = 4 * HR_ELEMENTS_A_PIECE };

typedef struct {
    uint8_t *to;
    const uint8_t *from;
    size_t element_size;
    hr_strided_axis rows, columns;
    size_t tile_rows, tile_columns;
    int rank; /* of `steps`, which lead from tile to tile: across, down, and then the other axes */
    hr_strided_axis steps[HR_MAX_RANK];
} tiling;

HR_ALWAYS_INLINE void copy_elements(uint8_t *to, const uint8_t *from, hr_strided_axis along, ptrdiff_t size) {
    for (ptrdiff_t i = 0; i < (ptrdiff_t)along.length; i++)
        memcpy(to + i * along.to * size, from + i * along.from * size, (size_t)size);
}

static void copy_tile(uint8_t *to, const uint8_t *from, hr_strided_axis rows, hr_strided_axis columns,
                      size_t size) {
    if (size == sizeof(float) && columns.to == 1 && rows.from == 1 && columns.from > 1 && rows.to > 0) {
        hr_transpose((float *)to, (size_t)rows.to, (const float *)from, (size_t)columns.from, columns.length,
                     rows.length);
        return;
    }
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.length; row++) {
        uint8_t *line = to + row * rows.to * (ptrdiff_t)size;
        const uint8_t *source = from + row * rows.from * (ptrdiff_t)size;
        if (columns.to == 1 && columns.from == 1) {
            memcpy(line, source, columns.length * size);
        } else if (columns.to == 1 && columns.from == 0) {
            memcpy(line, source, size);
            hr_repeat_first(line, size, columns.length);
        } else {
            HR_WITH_ELEMENT_SIZE(size, copy_elements, line, source, columns);
        }
    }
}

static void copy_tiles(const void *context, hr_piece piece) {
    const tiling *t = context;
    size_t index[HR_MAX_RANK] = {0}, rest = piece.begin;
    for (int axis = 0; axis < t->rank; axis++) {
        index[axis] = rest % t->steps[axis].length;
        rest /= t->steps[axis].length;
    }
    for (size_t tile = piece.begin; tile < piece.end; tile++) {
        ptrdiff_t to = 0, from = 0, size = (ptrdiff_t)t->element_size;
        for (int axis = 0; axis < t->rank; axis++) {
            to += (ptrdiff_t)index[axis] * t->steps[axis].to;
            from += (ptrdiff_t)index[axis] * t->steps[axis].from;
        }
        hr_strided_axis rows = t->rows, columns = t->columns;
        columns.length = HR_MIN(t->tile_columns, columns.length - index[0] * t->tile_columns);
        rows.length = HR_MIN(t->tile_rows, rows.length - index[1] * t->tile_rows);
        copy_tile(t->to + to * size, t->from + from * size, rows, columns, t->element_size);
        for (int axis = 0; axis < t->rank && ++index[axis] == t->steps[axis].length; axis++) index[axis] = 0;
    }
}

/* Gives at least two axes, the last one first. Those of length 1 go, and neighbours that can be are joined.
 */
static int simplify(const hr_strided_copy *copy, hr_strided_axis *axes) {
    int rank = 0;
    for (int i = copy->rank - 1; i >= 0; i--) {
        hr_strided_axis axis = copy->axes[i], *inner = &axes[HR_MAX(rank - 1, 0)];
        if (axis.length == 1) continue;
        if (rank > 0 && axis.to == inner->to * (ptrdiff_t)inner->length &&
            axis.from == inner->from * (ptrdiff_t)inner->length)
            inner->length *= axis.length;
        else
            axes[rank++] = axis;
    }
    while (rank < 2) axes[rank++] = (hr_strided_axis){1, 0, 0};
    return rank;
}

static hr_strided_axis in_steps_of(hr_strided_axis axis, size_t step) {
    return (hr_strided_axis){HR_CEIL_DIV(axis.length, step), axis.to * (ptrdiff_t)step,
                             axis.from * (ptrdiff_t)step};
}

void hr_strided_copy_run(hr_parallel *pool, const hr_strided_copy *copy) {
    for (int axis = 0; axis < copy->rank; axis++)
        if (copy->axes[axis].length == 0) return;
    tiling t = {.to = copy->to, .from = copy->from, .element_size = copy->element_size};
    t.rank = simplify(copy, t.steps);
    size_t widest = PIECE, area = PIECE;
    for (int axis = 1; axis < t.rank; axis++) {
        hr_strided_axis contiguous = t.steps[axis];
        if (contiguous.from != 1) continue;
        t.steps[axis] = t.steps[1];
        t.steps[1] = contiguous;
        area = (size_t)TRANSPOSED_SIDE * TRANSPOSED_SIDE;
        widest = area / HR_MIN(contiguous.length, TRANSPOSED_SIDE);
    }
    t.columns = t.steps[0];
    t.rows = t.steps[1];
    t.tile_columns = HR_MIN(t.columns.length, widest);
    t.tile_rows = HR_MIN(t.rows.length, area / t.tile_columns);
    t.steps[0] = in_steps_of(t.columns, t.tile_columns);
    t.steps[1] = in_steps_of(t.rows, t.tile_rows);
    size_t tiles = 1;
    for (int axis = 0; axis < t.rank; axis++) tiles *= t.steps[axis].length;
    hr_parallel_for(pool, tiles, PIECE / (t.tile_rows * t.tile_columns), copy_tiles, &t);
}
