/* What an interrupted conversion leaves. The input is a list of renames without its digest, or edits to a
 * real checkpoint. Both get a right digest, so that what follows that check is reached. */
#include "choices.h"
#include "fuzz.h"

#include "core/buffer.h"
#include "core/file.h"
#include "core/hidden_files.h"
#include "core/path.h"
#include "core/publishing_lock.h"
#include "headrace/headrace.h"

enum { ROWS = 6, ROWS_BEFORE_THE_STOP = 5 };

static void write_sealed(const char *name, hr_buffer *bytes, bool as_text) {
    hr_digest digest = {0};
    hr_digest_add(&digest, bytes->data, bytes->size);
    hr_digest_text text = hr_digest_format(digest);
    hr_buffer_append(bytes, as_text ? (const void *)text.text : &digest,
                     as_text ? strlen(text.text) : sizeof digest);
    fuzz_write(name, (hr_span){bytes->data, bytes->size});
    hr_buffer_free(bytes);
}

static void complete_list(hr_span input) {
    static const char *const names[] = {"x0", "x1", ".new", "x.lmdb/data.mdb"};
    const char *path = NULL;
    for (size_t i = HR_COUNTOF(names); i-- > 0;)
        path = fuzz_write(names[i], (hr_span){(const uint8_t *)"data", 4});
    hr_buffer list = {0};
    hr_buffer_append(&list, input.data, input.size);
    write_sealed(HR_PUBLISHING_NAME, &list, true);
    hr_error err = {0};
    if (hr_publication_settle(path, true, &err) != HR_OK && !err.message[0]) abort();
}

static bool stop_early(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context, (void)total;
    return strcmp(task, "convert") != 0 || done < ROWS_BEFORE_THE_STOP;
}

/* Each edit is a distance from the end, where the writer's values are, and a byte. */
static void edit_checkpoint(const char *output, hr_span edits, hr_arena *arena) {
    const char *path = hr_hidden_path(arena, output, "checkpoint");
    hr_span saved;
    if (hr_read_whole_file(path, SIZE_MAX, arena, &saved, NULL) != HR_OK) abort();
    hr_buffer bytes = {0};
    hr_buffer_append(&bytes, saved.data, saved.size - sizeof(hr_digest));
    for (hr_cursor cursor = {.data = edits.data, .size = edits.size}; hr_cursor_left(&cursor) >= 3;) {
        size_t distance = hr_read_u16le(&cursor) % bytes.size;
        bytes.data[bytes.size - 1 - distance] = hr_read_u8(&cursor);
    }
    write_sealed(hr_path_name(path), &bytes, false);
}

static void continue_conversion(hr_span input) {
    static const char *const names[] = {"x", "x.tar"};
    static const double sides[] = {2, 2, 2, 840}; /* the last is too much for rows to wait in memory */
    hr_arena arena = {0};
    const char *output = hr_path_join(&arena, fuzz_folder(), FUZZ_PICK(&input, names));
    double side = FUZZ_PICK(&input, sides), shape[] = {side, side, 3};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "fake_image",
                       HR_ARGS(hr_int("num_images", ROWS), hr_numbers("image_size", shape, 3)));
    const hr_arg *options =
        HR_ARGS(hr_int("shards", 2), hr_int("checkpoint_seconds", 0), hr_int("threads", 1));

    hr_pipeline_observe(pipeline, &(hr_observer){.progress = stop_early});
    if (hr_convert(pipeline, output, options, NULL, NULL) != HR_ERR_CANCELLED) abort();
    edit_checkpoint(output, input, &arena);
    hr_pipeline_observe(pipeline, &(hr_observer){0});
    hr_error err = {0};
    if (hr_convert(pipeline, output, options, NULL, &err) != HR_OK && !err.message[0]) abort();
    hr_pipeline_free(pipeline);
    hr_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_span input = {data, size};
    fuzz_clear_folder();
    (fuzz_choose(&input, 2) ? continue_conversion : complete_list)(input);
    return 0;
}
