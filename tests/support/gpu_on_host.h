/* The GPU's threads, one after another on the host. Each piece of memory has its exact size, so that
 * AddressSanitizer sees a thread leave it. */
#ifndef TESTS_SUPPORT_GPU_ON_HOST_H
#define TESTS_SUPPORT_GPU_ON_HOST_H

#include "transforms/gpu/format.h"
#include "transforms/gpu/gather.h"
#include "transforms/gpu/threads.h"

#include <stdlib.h>

typedef enum { LEFT_TO_CPU, FOUND_UNSOUND, MADE_BY_THREADS } thread_outcome;

static inline hr_status reserve_on_host(void *memory, size_t size, hr_gpu_room *out, hr_error *err) {
    out->host = out->device = *(uint8_t **)memory = malloc(size);
    return out->host ? HR_OK : hr_fail_memory(err);
}

/* With some items to spare, as a launch has. */
static inline void run_threads(const hr_gpu_pass *pass) {
    enum { SPARE = 3 };
    int16_t coefficients[64];
    for (int item = 0; item < hr_gpu_table_items(&pass->format) + SPARE; item++)
        hr_gpu_make_tables(pass, 0, item);
    for (int item = (int)pass->most_segments + SPARE; item-- > 0;)
        hr_gpu_decode(pass, 0, item, (hr_gpu_coefficients){coefficients, 1});
    for (int item = 0; item < hr_gpu_pixel_count(&pass->format) + SPARE; item++) hr_gpu_render(pass, 0, item);
}

/* *pixels are interleaved bytes, in the workspace's scratch memory. */
static inline thread_outcome render_by_threads(const hr_picture *picture, const hr_view *view,
                                               hr_workspace *work, uint8_t **pixels) {
    uint8_t *staged = NULL, is_unsound = 0;
    hr_gpu_picture described;
    if (hr_gpu_gather(picture, view, &(hr_gpu_staging){reserve_on_host, &staged}, work, &described, NULL) !=
        HR_OK)
        abort();
    if (described.kind != HR_GPU_DECODED) {
        free(staged);
        return LEFT_TO_CPU;
    }
    hr_size size = hr_view_size(view);
    hr_gpu_pass pass = {.pictures = &described,
                        .is_unsound = &is_unsound,
                        .count = 1,
                        .most_segments =
                            (uint32_t)(described.jpeg.segments_a_row * described.jpeg.region.height),
                        .scratch = malloc(described.scratch_bytes),
                        .batch = hr_arena_alloc(&work->scratch, (size_t)3 * size.width * size.height)};
    hr_pixel_format bytes;
    hr_pixel_format_init(&bytes, 3);
    if (!pass.scratch || !pass.batch ||
        hr_gpu_format_init(&pass.format, &bytes, size, &work->scratch, NULL) != HR_OK)
        abort();
    memset(pass.scratch, 0xA5, described.scratch_bytes);
    run_threads(&pass);
    free(pass.scratch);
    free(staged);
    *pixels = pass.batch;
    return is_unsound ? FOUND_UNSOUND : MADE_BY_THREADS;
}

#endif
