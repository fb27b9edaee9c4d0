/* The baseline: what libjpeg-turbo gives with our resampler behind it, and nothing else in the way.
 *
 *   turbo_crop FOLDER SECONDS THREADS TRANSFORMS
 *     Decodes only the rows and columns that each crop needs, and renders them into a batch. TRANSFORMS is
 *     the JSON list of those that follow `decode`. The threads never wait for each other.
 *   turbo_crop FOLDER SECONDS
 *     Decodes every file whole, in as many passes as fit.
 *
 * The files are held in memory. It prints a JSON object, and exits at the first error. */
#include "core/cpu.h"
#include "core/file.h"
#include "dataset/sources/folder_scan.h"
#include "transforms/vision/place.h"
#include "transforms/vision/render.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <jpeglib.h> /* needs stdio.h first */

enum { BATCH = 50, CHANNELS = 3, MOST_STEPS = 8, MOST_THREADS = 256 };

static const double warm_up_seconds = 1;

typedef struct {
    const hr_transform *transform;
    void *params;
} step;

typedef struct {
    hr_span *files;
    size_t file_count;
    step placements[MOST_STEPS];
    size_t placement_count;
    hr_pixel_format format;
    atomic_uint_fast64_t started; /* samples, by all threads */
    atomic_bool stop;
} job;

typedef struct {
    struct jpeg_decompress_struct codec; /* kept from one file to the next */
    struct jpeg_error_mgr errors;
    hr_workspace work;
} decoder;

static void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "turbo_crop: %s\n", message);
    exit(1);
}

static void *allocate(hr_arena *arena, size_t size) {
    void *memory = hr_arena_alloc(arena, size);
    require(memory, "out of memory");
    return memory;
}

static void sleep_for(double seconds) {
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static void load_files(job *task, const char *folder, hr_arena *arena) {
    hr_error err;
    hr_folder_scan scan = {0};
    require(hr_scan_folders(&scan, (hr_text_list){&folder, 1}, arena, &err) == HR_OK, err.message);
    const hr_scanned_file *found = (const hr_scanned_file *)scan.files.data;
    task->file_count = scan.files.size / sizeof *found;
    require(task->file_count > 0, "the folder holds no pictures");
    task->files = allocate(arena, task->file_count * sizeof *task->files);
    for (size_t i = 0; i < task->file_count; i++) {
        const char *path = hr_arena_printf(arena, "%s/%s", folder, found[i].name);
        require(path, "out of memory");
        require(hr_read_whole_file(path, INT32_MAX, arena, &task->files[i], &err) == HR_OK, err.message);
    }
    hr_buffer_free(&scan.files);
}

static void bind_transforms(job *task, const char *text, hr_arena *arena) {
    hr_error err;
    json_t *list = json_loads(text, 0, NULL);
    require(json_is_array(list) && json_array_size(list) <= MOST_STEPS, "TRANSFORMS must be a short list");
    hr_pixel_format_init(&task->format, CHANNELS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const hr_descriptor *descriptor;
        void *params;
        hr_status status = hr_registry_bind(&hr_transform_registry, json_array_get(list, i), arena,
                                            &descriptor, &params, &err);
        require(status == HR_OK, err.message);
        const hr_transform *transform = (const hr_transform *)descriptor;
        if (transform->place)
            task->placements[task->placement_count++] = (step){transform, params};
        else
            require(transform->fold && transform->fold(params, &task->format), "a transform does not fuse");
    }
    task->format.bypass_cache = true; /* as the planner chooses for a batch of this size */
    hr_pixel_format_prepare(&task->format);
    json_decref(list);
}

static void decoder_init(decoder *state) {
    state->codec.err = jpeg_std_error(&state->errors);
    jpeg_create_decompress(&state->codec);
    hr_workspace_init(&state->work, hr_cpu_flags());
}

static void decoder_free(decoder *state) {
    jpeg_destroy_decompress(&state->codec);
    hr_workspace_free(&state->work);
}

static hr_size start_picture(decoder *state, hr_span file) {
    hr_arena_reset(&state->work.scratch);
    jpeg_mem_src(&state->codec, file.data, file.size);
    jpeg_read_header(&state->codec, TRUE);
    state->codec.out_color_space = JCS_RGB;
    jpeg_start_decompress(&state->codec);
    return (hr_size){(int)state->codec.output_width, (int)state->codec.output_height};
}

/* Decodes the next `height` rows and abandons the rest of the picture. */
static hr_bitmap read_rows(decoder *state, int height) {
    int width = (int)state->codec.output_width;
    size_t stride = (size_t)width * CHANNELS;
    uint8_t *pixels = allocate(&state->work.scratch, stride * height);
    JSAMPROW *rows = allocate(&state->work.scratch, height * sizeof *rows);
    for (int y = 0; y < height; y++) rows[y] = pixels + y * stride;
    for (int y = 0; y < height;) y += (int)jpeg_read_scanlines(&state->codec, rows + y, height - y);
    jpeg_abort_decompress(&state->codec);
    return (hr_bitmap){pixels, {width, height}, CHANNELS};
}

/* Decodes what the view reaches, and moves the view's origin to the corner of the result. */
static hr_bitmap read_reach(decoder *state, hr_view *view) {
    hr_box reach = hr_view_reach(view);
    JDIMENSION left = reach.x, width = reach.width;
    jpeg_crop_scanline(&state->codec, &left, &width); /* moves `left` back to the edge of a block */
    jpeg_skip_scanlines(&state->codec, reach.y);
    view->x.source_start -= (int)left;
    view->y.source_start -= reach.y;
    return read_rows(state, reach.height);
}

static hr_view draw_view(const job *task, hr_size size, uint64_t position) {
    hr_error err;
    hr_view view = hr_view_of_whole(size);
    for (size_t i = 0; i < task->placement_count; i++) {
        hr_call call = {.transform = task->placements[i].transform,
                        .params = task->placements[i].params,
                        .rng = hr_rng_derive(0, 0, HR_STREAM_TRANSFORM + i, position)};
        hr_placement placement;
        require(hr_call_place(&call, hr_view_size(&view), &placement, &err) == HR_OK, err.message);
        require(hr_view_compose(&view, &placement), "the crops and resizes do not fuse");
    }
    return view;
}

static void *crop_until_stopped(void *argument) {
    job *task = argument;
    hr_error err;
    decoder state;
    decoder_init(&state);
    hr_arena batches = {0};
    for (size_t done = 0; !atomic_load(&task->stop); done++) {
        uint64_t position = atomic_fetch_add(&task->started, 1);
        uint64_t row = hr_permute(position / task->file_count, task->file_count, position % task->file_count);
        hr_view view = draw_view(task, start_picture(&state, task->files[row]), position);
        hr_bitmap bitmap = read_reach(&state, &view);

        if (done % BATCH == 0) hr_arena_reset(&batches); /* which keeps its memory for the next batch */
        hr_size size = hr_view_size(&view);
        void *slot = allocate(&batches, (size_t)size.width * size.height * CHANNELS * sizeof(float));
        hr_canvas canvas;
        require(hr_canvas_init(&canvas, slot, size, &task->format, &state.work, &err) == HR_OK, err.message);
        require(hr_render_bitmap(&bitmap, &view, &canvas, &state.work, &err) == HR_OK, err.message);
    }
    hr_arena_free(&batches);
    decoder_free(&state);
    return NULL;
}

static double rate_of_crops(job *task, double least_seconds, long thread_count) {
    pthread_t threads[MOST_THREADS];
    require(thread_count >= 1 && thread_count <= MOST_THREADS, "THREADS must be from 1 to 256");
    for (long i = 0; i < thread_count; i++)
        require(pthread_create(&threads[i], NULL, crop_until_stopped, task) == 0, "cannot start a thread");
    sleep_for(warm_up_seconds);
    double start = hr_seconds();
    uint64_t before = atomic_load(&task->started);
    sleep_for(least_seconds);
    double rate = (double)(atomic_load(&task->started) - before) / (hr_seconds() - start);
    atomic_store(&task->stop, true);
    for (long i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
    return rate;
}

static double rate_of_whole_decodes(const job *task, double least_seconds) {
    decoder state;
    decoder_init(&state);
    size_t samples = 0;
    double start = hr_seconds(), seconds;
    do {
        for (size_t i = 0; i < task->file_count; i++)
            read_rows(&state, start_picture(&state, task->files[i]).height);
        samples += task->file_count;
        seconds = hr_seconds() - start;
    } while (seconds < least_seconds);
    decoder_free(&state);
    return (double)samples / seconds;
}

int main(int argc, char **argv) {
    require(argc == 3 || argc == 5, "usage: turbo_crop FOLDER SECONDS [THREADS TRANSFORMS]");
    hr_arena arena = {0};
    job task = {0};
    load_files(&task, argv[1], &arena);
    double seconds = strtod(argv[2], NULL), rate;
    if (argc == 5) {
        bind_transforms(&task, argv[4], &arena);
        rate = rate_of_crops(&task, seconds, strtol(argv[3], NULL, 10));
    } else {
        rate = rate_of_whole_decodes(&task, seconds);
    }
    int version = LIBJPEG_TURBO_VERSION_NUMBER;
    printf("{\"samples_per_second\": %.1f, \"version\": \"%d.%d.%d\"}\n", rate, version / 1000000,
           version / 1000 % 1000, version % 1000);
    hr_arena_free(&arena);
    return 0;
}
