#include "transforms/gpu/gather.h"

#include "transforms/codec/jpeg/region.h"
#include "transforms/codec/jpeg/tables.h"
#include "transforms/vision/colour/enhance.h"
#include "transforms/vision/orientation.h"

/* A point counts bits in 32. */
static const size_t most_gathered_bytes = (size_t)1 << 28;

static size_t take_scratch(hr_gpu_picture *picture, size_t bytes) {
    size_t offset = picture->scratch_bytes;
    picture->scratch_bytes += HR_ROUND_UP(bytes, HR_GPU_ALIGNMENT);
    return offset;
}

typedef struct {
    hr_span stored[HR_GPU_MOST_CODES];
    bool is_dc[HR_GPU_MOST_CODES];
    int count;
} code_list;

/* Components that name the same table have the same span. */
static int list_code(code_list *list, hr_span stored, bool is_dc) {
    for (int i = 0; i < list->count; i++)
        if (list->stored[i].data == stored.data) return i;
    list->stored[list->count] = stored;
    list->is_dc[list->count] = is_dc;
    return list->count++;
}

static void describe_scan(hr_gpu_jpeg *out, const hr_jpeg *jpeg, hr_box region, code_list *codes) {
    const hr_jpeg_header *header = &jpeg->header;
    out->component_count = header->component_count;
    out->restart_interval = header->restart_interval;
    out->mcus = header->mcus;
    out->colour = header->colour;
    out->region = region;
    out->spacing = jpeg->entry.spacing;
    out->first_segment = region.x / out->spacing;
    out->segments_a_row = HR_CEIL_DIV(region.x + region.width, out->spacing) - out->first_segment;
    for (int i = 0; i < header->component_count; i++) {
        const hr_jpeg_component *stored = &header->components[i];
        hr_gpu_component *component = &out->components[i];
        memcpy(component->quantiser, stored->quantiser, sizeof component->quantiser);
        component->blocks_x = stored->blocks_x;
        component->blocks_y = stored->blocks_y;
        component->dc_code = list_code(codes, stored->dc_code, true);
        component->ac_code = list_code(codes, stored->ac_code, false);
    }
    out->code_count = codes->count;
}

static hr_gpu_filter lay_out_filter(hr_gpu_picture *picture, const hr_gpu_component *component, int along) {
    const hr_sampling *sampling = &component->sampling[along];
    if (component > picture->jpeg.components && component[-1].sampling[along].factor == sampling->factor &&
        component[-1].sampling[along].smooth == sampling->smooth)
        return (hr_gpu_filter){component[-1].filters[along].offset, true};
    const hr_axis *axis = &picture->jpeg.view[along];
    size_t most_pixels = 2 * (size_t)HR_CEIL_DIV(axis->source_length, axis->resized) + 2;
    size_t most_taps = most_pixels / (size_t)sampling->factor + 3;
    size_t bytes = (size_t)axis->window_length * (sizeof(hr_gpu_taps) + most_taps * sizeof(int16_t));
    return (hr_gpu_filter){take_scratch(picture, bytes), false};
}

static void lay_out_scratch(hr_gpu_picture *picture, const hr_planes *planes) {
    hr_gpu_jpeg *jpeg = &picture->jpeg;
    take_scratch(picture, (size_t)jpeg->code_count * HR_GPU_LOOKUP_SIZE * sizeof(uint16_t));
    for (int i = 0; i < jpeg->component_count; i++) {
        hr_gpu_component *component = &jpeg->components[i];
        hr_size mcu = {8 * component->blocks_x, 8 * component->blocks_y};
        component->stride = mcu.width * jpeg->region.width;
        component->plane =
            take_scratch(picture, (size_t)component->stride * mcu.height * jpeg->region.height);
        component->origin[HR_GPU_X] = mcu.width * jpeg->region.x;
        component->origin[HR_GPU_Y] = mcu.height * jpeg->region.y;
        component->sampling[HR_GPU_X] = planes->planes[i].x;
        component->sampling[HR_GPU_Y] = planes->planes[i].y;
        for (int along = HR_GPU_X; jpeg->resizes && along <= HR_GPU_Y; along++)
            component->filters[along] = lay_out_filter(picture, component, along);
    }
}

/* One more than the row has segments. The point after a row's last is the next row's first. */
static void list_points(const hr_gpu_jpeg *jpeg, const hr_seek_entry *entry, int row, hr_seek_point *out) {
    int count = jpeg->segments_a_row, end = jpeg->first_segment + count;
    bool wraps = end == entry->points_a_row && row + 1 < entry->mcus.height;
    hr_seek_entry_points(entry, row, jpeg->first_segment, count, out);
    out[count] = wraps ? hr_seek_entry_point(entry, row + 1, 0) : hr_seek_entry_point(entry, row, end);
}

/* Lists the points of every row. Returns the bytes of their segments, or 0 if some are out of order. */
static size_t list_all_points(const hr_gpu_jpeg *jpeg, const hr_seek_entry *entry, hr_seek_point *points) {
    size_t total = 0;
    int last = jpeg->segments_a_row;
    for (int row = jpeg->region.y; row < jpeg->region.y + jpeg->region.height; row++, points += last + 1) {
        list_points(jpeg, entry, row, points);
        hr_byte_range bounds = hr_seek_entry_rows(entry, row, row + 1);
        bool is_in_order = points[0].byte >= bounds.start && points[last].byte < bounds.end;
        for (int i = 0; i < last; i++) is_in_order &= points[i].byte <= points[i + 1].byte;
        if (!is_in_order) return 0;
        total += (size_t)points[last].byte + 1 - points[0].byte;
    }
    return total;
}

/* `rows` begin at byte `rows_start` of the JPEG. */
static void copy_segments(hr_gpu_point *out, uint8_t *bytes, const hr_gpu_jpeg *jpeg,
                          const hr_seek_point *points, const uint8_t *rows, size_t rows_start) {
    uint32_t copied = 0;
    int last = jpeg->segments_a_row;
    for (int y = 0; y < jpeg->region.height; y++, points += last + 1) {
        uint32_t first = points[0].byte, size = points[last].byte + 1 - first;
        for (int i = 0; i <= last; i++, out++) {
            out->position = (copied + points[i].byte - first) * 8 + points[i].bit;
            for (int k = 0; k < 3; k++) out->dc[k] = (int16_t)points[i].dc[k];
        }
        memcpy(bytes + copied, rows + (first - rows_start), size);
        copied += size;
    }
}

/* `rows` are as hr_jpeg_read_rows() gave them. */
static hr_status stage(hr_gpu_picture *picture, const hr_seek_entry *entry, const uint8_t *rows,
                       const code_list *codes, const hr_gpu_staging *staging, hr_arena *arena,
                       hr_error *err) {
    hr_gpu_jpeg *jpeg = &picture->jpeg;
    size_t point_count = ((size_t)jpeg->segments_a_row + 1) * jpeg->region.height;
    hr_seek_point *points = hr_arena_alloc(arena, point_count * sizeof *points);
    if (!points) return hr_fail_memory(err);
    size_t byte_count = list_all_points(jpeg, entry, points);
    if (byte_count == 0 || byte_count > most_gathered_bytes) return HR_OK;

    size_t points_at = (size_t)codes->count * sizeof(hr_huffman_code);
    size_t bytes_at = points_at + point_count * sizeof(hr_gpu_point);
    hr_gpu_room room;
    HR_TRY(staging->reserve(staging->context, bytes_at + byte_count, &room, err));
    for (int i = 0; i < codes->count; i++)
        hr_huffman_code_build((hr_huffman_code *)room.host + i, codes->stored[i], codes->is_dc[i]);
    copy_segments((hr_gpu_point *)(room.host + points_at), room.host + bytes_at, jpeg, points, rows,
                  hr_seek_entry_rows(entry, jpeg->region.y, jpeg->region.y + 1).start);
    jpeg->codes = (const hr_huffman_code *)room.device;
    jpeg->points = (const hr_gpu_point *)(room.device + points_at);
    jpeg->bytes = room.device + bytes_at;
    picture->kind = HR_GPU_DECODED;
    return HR_OK;
}

static void describe_view(hr_gpu_jpeg *out, const hr_view *view, const hr_view *stored, int orientation) {
    hr_turn turn = hr_turn_of(orientation);
    out->view[HR_GPU_X] = stored->x;
    out->view[HR_GPU_Y] = stored->y;
    out->resizes = hr_view_resizes(stored);
    out->mirror_x = turn.reverse_x != view->flip;
    out->mirror_y = turn.reverse_y != view->upside_down;
    out->transpose = turn.transpose;
}

hr_status hr_gpu_gather(const hr_picture *picture, const hr_view *view, const hr_gpu_staging *staging,
                        hr_workspace *work, hr_gpu_picture *out, hr_error *err) {
    *out = (hr_gpu_picture){.kind = HR_GPU_LEFT_OUT};
    const hr_jpeg *jpeg = picture->jpeg;
    if (!jpeg) return HR_OK;
    hr_view stored = hr_stored_view(view, picture->size, picture->orientation);
    hr_jpeg_region region;
    hr_jpeg_find_region(&region, &jpeg->header, hr_view_reach(&stored), 1);
    const uint8_t *rows;
    bool is_sound;
    HR_TRY(hr_jpeg_read_rows(jpeg, region.mcus, work, &rows, &is_sound, err));
    if (!is_sound) return HR_OK;

    code_list codes = {0};
    describe_view(&out->jpeg, view, &stored, picture->orientation);
    describe_scan(&out->jpeg, jpeg, region.mcus, &codes);
    lay_out_scratch(out, &region.planes);
    return stage(out, &jpeg->entry, rows, &codes, staging, &work->scratch, err);
}

void hr_gpu_add_jitter(hr_gpu_picture *picture, const hr_jitter *jitter, hr_size size) {
    picture->adjustment_count = picture->before_contrast = jitter->count;
    for (int i = 0; i < jitter->count; i++) {
        double factor = jitter->factors[i];
        picture->adjustments[i] =
            (hr_gpu_adjustment){jitter->qualities[i], (float)factor, hr_hue_turn(factor)};
        if (jitter->qualities[i] == HR_CONTRAST) picture->before_contrast = i;
    }
    if (picture->before_contrast == jitter->count) return;
    picture->waiting_pixels = take_scratch(picture, (size_t)3 * size.width * size.height);
    picture->column_sums = take_scratch(picture, (size_t)size.width * sizeof(uint32_t));
    picture->mean = take_scratch(picture, 1);
}
