/* Any bytes as a seek index. An input is the length of a JPEG (32 bits), that JPEG, and an index file of one
 * row. The entry is used as it is, and then with its checksums forged, as a hostile index would have them.
 * The GPU's threads decode it too. */
#include "../support/gpu_on_host.h"
#include "core/bytes.h"
#include "dataset/seek_file.h"
#include "views.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_PICTURE = 1 << 20 };

static bool read_entry(hr_span index, hr_arena *arena, hr_span *out) {
    int descriptor = memfd_create("index", 0);
    if (descriptor < 0 || write(descriptor, index.data, index.size) != (ssize_t)index.size) abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    hr_seek_reader reader = {0};
    hr_extent stored;
    bool found =
        hr_seek_reader_open(&reader, path, 1, 1, NULL) == HR_OK && hr_seek_reader_locate(&reader, 0, &stored);
    if (found) {
        uint8_t *bytes = hr_arena_alloc(arena, stored.size);
        if (hr_file_read(stored.file, stored.offset, stored.size, bytes, NULL) != HR_OK) abort();
        *out = (hr_span){bytes, stored.size};
    }
    hr_file_close(reader.file);
    close(descriptor);
    return found;
}

static bool forge(hr_span stored, hr_span jpeg, const hr_jpeg_kernels *kernels) {
    uint8_t *bytes = (uint8_t *)stored.data;
    if (stored.size < 8) return false;
    hr_store_u32le(bytes + 4, (uint32_t)jpeg.size);
    hr_store_u32le(bytes, kernels->checksum(bytes + 4, stored.size - 4));
    hr_seek_entry entry;
    if (!hr_seek_entry_open(&entry, stored, jpeg.size, kernels)) return false;
    hr_seek_entry_seal(&entry, jpeg.data, kernels);
    return true;
}

/* The points of a walk are true, so the CPU must agree. With forged ones the two may differ. */
static void render_as_gpu(hr_encoded encoded, uint64_t choice, hr_workspace *work) {
    static const hr_decode_options options = {.apply_exif = true};
    hr_picture picture;
    if (hr_picture_open(&picture, &encoded, &options, work, NULL) != HR_OK) return;
    hr_view view = draw_view(&(hr_rng){choice}, picture.size);
    uint8_t *pixels;
    thread_outcome outcome = render_by_threads(&picture, &view, work, &pixels);
    if (!picture.jpeg || picture.jpeg->entry_is_stored) return;
    hr_bitmap wanted;
    if (outcome != MADE_BY_THREADS || hr_picture_to_bitmap(&picture, &view, work, &wanted, NULL) != HR_OK)
        abort();
    require_same(&(hr_bitmap){pixels, wanted.size, 3}, &wanted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_cursor input = {.data = data, .size = size};
    hr_span jpeg = {.size = hr_read_u32le(&input)}, entry;
    jpeg.data = hr_read_bytes(&input, jpeg.size);
    hr_jpeg_header header;
    if (input.failed || !hr_jpeg_parse_header(jpeg, &header) ||
        header.size.width * header.size.height > LARGEST_PICTURE)
        return 0;
    hr_workspace *work = fresh_workspace(false);
    jpeg.data =
        hr_arena_copy(&work->scratch, jpeg.data, jpeg.size); /* so that reading past its end is seen */
    if (!read_entry((hr_span){data + input.position, hr_cursor_left(&input)}, &work->scratch, &entry))
        return 0;

    uint64_t choice = work->dsp.jpeg.checksum(data, size);
    hr_bitmap pixels;
    hr_encoded encoded = {.bytes = jpeg, .seek_entry = entry};
    (void)!render_view(encoded, choice, work, &pixels);
    render_as_gpu((hr_encoded){.bytes = jpeg}, choice, work);
    if (!forge(entry, jpeg, &work->dsp.jpeg)) return 0;
    (void)!render_view(encoded, choice, work, &pixels);
    render_as_gpu(encoded, choice, work);
    return 0;
}
