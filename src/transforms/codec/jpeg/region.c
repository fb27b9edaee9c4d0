#include "transforms/codec/jpeg/region.h"

#include "transforms/codec/jpeg/reduced_idct.h"
#include "transforms/codec/jpeg/tables.h"

#include <string.h>

/* A row of MCUs that a lane is working along. */
typedef struct {
    int row, x;    /* of the next MCU; `row` is -1 when the lane has no work */
    int unit_mcus; /* that it is decoding now */
    int until_restart;
    int dc[3];
    uint8_t *plain; /* the row's bytes without stuffing */
    const uint8_t *plain_end;
} lane_task;

typedef struct {
    const hr_jpeg_region *region;
    const hr_jpeg_header *header;
    const hr_seek_entry *entry;
    const hr_jpeg_kernels *kernels;
    const uint8_t *rows;
    size_t rows_start; /* in the JPEG */
    hr_lanes *lanes;
    lane_task tasks[HR_LANES];
    int next_row, busy_lanes, longest_unit;
    bool is_sound;
} decoder;

/* libjpeg-turbo interpolates halved planes and repeats the samples of any other, and of very narrow ones. */
static void describe_sampling(hr_plane *plane, const hr_jpeg_header *header, int component, int reduction) {
    int across = header->mcu_size.width / 8 / header->components[component].blocks_x;
    int down = header->mcu_size.height / 8 / header->components[component].blocks_y;
    plane->x = (hr_sampling){.factor = across * reduction,
                             .total = HR_CEIL_DIV(header->size.width, across * reduction)};
    plane->y = (hr_sampling){.factor = down * reduction,
                             .total = HR_CEIL_DIV(header->size.height, down * reduction)};
    bool interpolates = reduction == 1 && across <= 2 && down <= 2 && (across == 1 || plane->x.total > 2);
    plane->x.smooth = interpolates && across == 2;
    plane->y.smooth = interpolates && down == 2;
}

static int choose_reduction(const hr_jpeg_header *header, int component, int coarsest) {
    const hr_jpeg_component *blocks = &header->components[component];
    int block_pixels =
        HR_MAX(header->mcu_size.width / blocks->blocks_x, header->mcu_size.height / blocks->blocks_y);
    if (block_pixels <= coarsest) return 8;
    return block_pixels / 2 <= coarsest ? 4 : 1;
}

static void cover_mcus(const hr_sampling *sampling, int mcu_pixels, int *first, int *end) {
    int samples = mcu_pixels / sampling->factor;
    *first = HR_MIN(*first, sampling->first / samples);
    *end = HR_MAX(*end, HR_CEIL_DIV(sampling->first + sampling->count, samples));
}

void hr_jpeg_find_region(hr_jpeg_region *out, const hr_jpeg_header *header, hr_box reach, int coarsest) {
    out->planes = (hr_planes){.count = header->component_count, .colour = header->colour};
    int left = INT32_MAX, top = INT32_MAX, right = 0, bottom = 0;
    for (int i = 0; i < header->component_count; i++) {
        hr_plane *plane = &out->planes.planes[i];
        int reduction = choose_reduction(header, i, coarsest);
        out->targets[i].block_side = 8 / reduction;
        describe_sampling(plane, header, i, reduction);
        hr_sampling_cover(&plane->x, reach.x, reach.x + reach.width);
        hr_sampling_cover(&plane->y, reach.y, reach.y + reach.height);
        cover_mcus(&plane->x, header->mcu_size.width, &left, &right);
        cover_mcus(&plane->y, header->mcu_size.height, &top, &bottom);
    }
    out->mcus = (hr_box){left, top, right - left, bottom - top};
}

hr_status hr_jpeg_plan_region(hr_jpeg_region *out, const hr_jpeg_header *header, hr_box reach, int coarsest,
                              hr_arena *arena, hr_error *err) {
    hr_jpeg_find_region(out, header, reach, coarsest);
    int left = out->mcus.x, top = out->mcus.y;
    for (int i = 0; i < header->component_count; i++) {
        hr_plane *plane = &out->planes.planes[i];
        size_t mcu_width = (size_t)header->components[i].blocks_x * out->targets[i].block_side;
        size_t mcu_height = (size_t)header->components[i].blocks_y * out->targets[i].block_side;
        plane->stride = mcu_width * out->mcus.width;
        uint8_t *corner =
            hr_arena_alloc(arena, plane->stride * (mcu_height * out->mcus.height + 1) + HR_PLANE_SLACK);
        if (!corner) return hr_fail_memory(err);
        out->targets[i].corner = corner;
        plane->data = corner + (plane->y.first - top * mcu_height) * plane->stride +
                      (plane->x.first - left * mcu_width);
    }
    return HR_OK;
}

static void stand_idle(decoder *state, int lane) {
    state->tasks[lane].row = -1;
    state->lanes->next_byte[lane] = state->tasks[lane].plain;
    state->lanes->next_bit[lane] = 0;
    state->lanes->position[lane] = HR_UNIT_END;
    state->lanes->stop_at[lane] = UINT32_MAX;
}

static void start_unit(decoder *state, int lane) {
    lane_task *task = &state->tasks[lane];
    hr_lanes *lanes = state->lanes;
    if (task->until_restart == 0) { /* skip the padding bits, and the FF that is left of the marker */
        lanes->next_byte[lane] += 1 + (lanes->next_bit[lane] > 0);
        lanes->next_bit[lane] = 0;
        memset(task->dc, 0, sizeof task->dc);
        task->until_restart = state->header->restart_interval;
    }
    int left_in_row = state->region->mcus.x + state->region->mcus.width - task->x;
    task->unit_mcus = HR_MIN(HR_MIN(state->longest_unit, left_in_row), task->until_restart);
    lanes->position[lane] = HR_UNIT_END - (uint32_t)(task->unit_mcus * state->header->mcu_blocks * 64);
    lanes->stop_at[lane] = HR_UNIT_END;
}

/* Gives the lane the next row, from the last point before the region. Returns false if there is none to give.
 */
static bool start_row(decoder *state, int lane) {
    hr_box mcus = state->region->mcus;
    const hr_seek_entry *entry = state->entry;
    if (!state->is_sound || state->next_row == mcus.y + mcus.height) return false;
    int row = state->next_row++, first_point = mcus.x / entry->spacing;
    hr_seek_point from = hr_seek_entry_point(entry, row, first_point);
    hr_seek_point to = hr_seek_entry_point(entry, row, HR_CEIL_DIV(mcus.x + mcus.width, entry->spacing));
    hr_byte_range bounds = hr_seek_entry_rows(entry, row, row + 1);
    state->is_sound = bounds.start <= from.byte && from.byte <= to.byte && to.byte < bounds.end;
    if (!state->is_sound) return false;

    lane_task *task = &state->tasks[lane];
    const uint8_t *stored = state->rows + (from.byte - state->rows_start);
    task->plain_end =
        task->plain + state->kernels->unstuff(task->plain, stored, (size_t)to.byte + 1 - from.byte);
    task->row = row;
    task->x = first_point * entry->spacing;
    int interval = state->header->restart_interval;
    task->until_restart =
        interval ? interval - (row * state->header->mcus.width + task->x) % interval : INT32_MAX;
    memcpy(task->dc, from.dc, sizeof task->dc);
    state->lanes->next_byte[lane] = task->plain;
    state->lanes->next_bit[lane] = from.bit;
    start_unit(state, lane);
    return true;
}

/* Turns DC differences into values. */
static void predict_dc(int16_t *blocks, int mcus, const hr_jpeg_header *header, int *dc) {
    size_t mcu_step = (size_t)header->mcu_blocks * 64;
    for (int i = 0; i < header->component_count; i++) {
        int count = header->components[i].blocks_x * header->components[i].blocks_y;
        int16_t value = (int16_t)dc[i];
        for (int16_t *mcu = blocks; mcu < blocks + mcus * mcu_step; mcu += mcu_step)
            for (int block = 0; block < count; block++)
                mcu[block * 64] = value = (int16_t)(value + mcu[block * 64]);
        dc[i] = value;
        blocks += count * 64;
    }
}

/* `x` and `y` count MCUs from the region's corner. */
static void transform_mcus(const decoder *state, int16_t *blocks, int count, size_t x, size_t y) {
    const hr_jpeg_header *header = state->header;
    for (int i = 0; i < header->component_count; i++) {
        const hr_jpeg_component *component = &header->components[i];
        size_t side = (size_t)state->region->targets[i].block_side,
               stride = state->region->planes.planes[i].stride;
        void (*idct)(const hr_block_run *) = side == 8   ? state->kernels->idct
                                             : side == 2 ? hr_idct_2x2
                                                         : hr_idct_1x1;
        hr_block_run run = {.block_step = (size_t)header->mcu_blocks * 64,
                            .count = count,
                            .quantiser = component->quantiser,
                            .out_step = side * component->blocks_x,
                            .stride = stride};
        uint8_t *corner =
            state->region->targets[i].corner + y * side * component->blocks_y * stride + x * run.out_step;
        for (int down = 0; down < component->blocks_y; down++) {
            for (int across = 0; across < component->blocks_x; across++, blocks += 64) {
                run.coefficients = blocks;
                run.out = corner + (down * stride + across) * side;
                idct(&run);
            }
        }
    }
}

static void finish_unit(decoder *state, int lane) {
    lane_task *task = &state->tasks[lane];
    hr_lanes *lanes = state->lanes;
    hr_box mcus = state->region->mcus;
    size_t mcu_step = (size_t)state->header->mcu_blocks * 64;
    int16_t *blocks = lanes->coefficients[lane] + (HR_UNIT_END + 1 - task->unit_mcus * mcu_step);
    predict_dc(blocks, task->unit_mcus, state->header, task->dc);
    int unwanted = HR_CLAMP(mcus.x - task->x, 0, task->unit_mcus);
    if (unwanted > 0) memset(blocks, 0, unwanted * mcu_step * sizeof *blocks);
    if (unwanted < task->unit_mcus)
        transform_mcus(state, blocks + unwanted * mcu_step, task->unit_mcus - unwanted,
                       (size_t)(task->x + unwanted - mcus.x), (size_t)(task->row - mcus.y));
    task->x += task->unit_mcus;
    task->until_restart -= task->unit_mcus;

    state->is_sound &= lanes->next_byte[lane] + (lanes->next_bit[lane] > 0) <= task->plain_end;
    if (state->is_sound && task->x < mcus.x + mcus.width) {
        start_unit(state, lane);
    } else if (!start_row(state, lane)) {
        stand_idle(state, lane);
        state->busy_lanes--;
    }
}

static hr_status allocate_lanes(decoder *state, hr_arena *arena, hr_error *err) {
    hr_box mcus = state->region->mcus;
    size_t longest_row = 0;
    for (int row = mcus.y; row < mcus.y + mcus.height; row++) {
        hr_byte_range range = hr_seek_entry_rows(state->entry, row, row + 1);
        longest_row = HR_MAX(longest_row, range.end - range.start);
    }
    for (int lane = 0; lane < HR_LANES; lane++) {
        state->tasks[lane].plain = hr_arena_alloc(arena, longest_row + HR_UNIT_REACH);
        if (!state->tasks[lane].plain) return hr_fail_memory(err);
    }
    return HR_OK;
}

hr_status hr_jpeg_decode_region(const hr_jpeg_region *region, const hr_jpeg_header *header,
                                const hr_seek_entry *entry, const uint8_t *rows, hr_workspace *work,
                                bool *is_sound, hr_error *err) {
    decoder state = {
        .region = region,
        .header = header,
        .entry = entry,
        .kernels = &work->dsp.jpeg,
        .rows = rows,
        .rows_start = hr_seek_entry_rows(entry, region->mcus.y, region->mcus.y + 1).start,
        .next_row = region->mcus.y,
        .longest_unit = HR_UNIT_BLOCKS / header->mcu_blocks,
        .is_sound = true,
    };
    HR_TRY(hr_prepare_lanes(work, header, &state.lanes, err));
    HR_TRY(allocate_lanes(&state, &work->scratch, err));
    for (int lane = 0; lane < HR_LANES; lane++) {
        stand_idle(&state, lane);
        state.busy_lanes += start_row(&state, lane);
    }
    while (state.busy_lanes > 0) {
        state.kernels->decode_lanes(state.lanes);
        for (int lane = 0; lane < HR_LANES; lane++)
            if (state.lanes->position[lane] >= state.lanes->stop_at[lane]) finish_unit(&state, lane);
    }
    *is_sound = state.is_sound;
    return HR_OK;
}
