/* Sound, the lists of the sound data sets, and the files of arrays. The first byte chooses among them. */
#include "core/gzip.h"
#include "core/npy.h"
#include "core/text_file.h"
#include "fuzz.h"
#include "headrace/limits.h"
#include "transforms/audio/sound_file.h"

#include <stdlib.h>

__attribute__((constructor)) static void keep_rows_small(void) {
    if (hr_set_limits(HR_ARGS(hr_int("row_bytes", 1 << 20)), NULL) != HR_OK) abort();
}

static void read_folder(const char *op) {
    fuzz_source(op, HR_ARGS(hr_text("path", fuzz_folder())));
}

static void decode_sound(hr_span file, hr_arena *arena) {
    hr_sound sound;
    hr_error err = {0};
    if (hr_sound_load_library(NULL) != HR_OK) abort();
    if (hr_sound_decode(file, file.size % 2, arena, &sound, &err) == HR_OK)
        fuzz_touch(&sound.waveform);
    else if (!err.message[0])
        abort();
}

/* Each line names a file below wavs, so only ".." could lead out of the folder. */
static void read_lj_speech(hr_span parts, hr_arena *arena) {
    const char *path = fuzz_write("metadata.csv", fuzz_next_part(&parts));
    hr_span text;
    bool is_text = hr_read_text_within(path, HR_LIMIT_LIST_BYTES, arena, &text, NULL) == HR_OK;
    if (is_text && memmem(text.data, text.size, "..", 2)) return;
    fuzz_write("wavs/a.wav", parts);
    read_folder("lj_speech");
}

/* The lists only choose among the files that are there. */
static void read_speech_commands(hr_span parts, hr_arena *arena) {
    hr_span stem = fuzz_next_part(&parts);
    const char *name =
        hr_arena_printf(arena, "yes/%.*s.wav", (int)HR_MIN(stem.size, 100), (const char *)stem.data);
    if (!name || strchr(name + strlen("yes/"), '/')) return;
    fuzz_write("validation_list.txt", fuzz_next_part(&parts));
    fuzz_write("testing_list.txt", fuzz_next_part(&parts));
    fuzz_write(name, parts);
    fuzz_write("no/a_nohash_0.wav", parts);
    read_folder("speech_commands");
}

static void read_idx(hr_span parts, hr_arena *arena) {
    (void)arena;
    fuzz_write("train-images-idx3-ubyte", fuzz_next_part(&parts));
    fuzz_write("train-labels-idx1-ubyte", parts);
    read_folder("mnist");
}

/* The record is filled up with zeros, since only its labels and its size can be wrong. */
static void read_cifar(hr_span parts, hr_arena *arena) {
    enum { PIXEL_BYTES = 3072 };
    hr_span names = fuzz_next_part(&parts);
    uint8_t *record = hr_arena_array(arena, parts.size + PIXEL_BYTES, 1);
    if (!record) abort();
    hr_span batch = {memcpy(record, parts.data, parts.size), parts.size + PIXEL_BYTES};
    bool has_two_labels = parts.size == 2;
    fuzz_write(has_two_labels ? "fine_label_names.txt" : "batches.meta.txt", names);
    fuzz_write(has_two_labels ? "train.bin" : "data_batch_1.bin", batch);
    read_folder(has_two_labels ? "cifar100" : "cifar10");
}

static void read_npy(hr_span file, hr_arena *arena) {
    hr_tensor array;
    if (hr_npy_read(file, arena, &array, NULL) == HR_OK) fuzz_touch(&array);
    if (hr_npy_read_any(file, arena, &array, NULL) == HR_OK) fuzz_touch(&array);
    fuzz_source("npy", HR_ARGS(hr_text("path", fuzz_write("array.npy", file))));
}

/* The file's own first bytes are the parameters too. */
static void read_tokens(hr_span file, hr_arena *arena) {
    static const char *const types[] = {"auto", "uint8", "uint16", "uint32", "int32", "int64"};
    (void)arena;
    if (file.size < 5) return;
    fuzz_source("token_file",
                HR_ARGS(hr_text("path", fuzz_write("tokens.u16", file)),
                        hr_text("dtype", types[file.data[0] % HR_COUNTOF(types)]),
                        hr_int("length", file.data[1] + 1), hr_int("stride", file.data[2] + 1),
                        hr_int("header_bytes", file.data[3]), hr_bool("drop_remainder", file.data[4] % 2)));
}

/* The shortcut for a whole gzip file may decline, but must not differ from the stream. */
static void unpack_both_ways(hr_span file, hr_arena *arena) {
    enum { LARGEST_COMPARED = 1 << 20 };
    hr_stream *stream;
    if (hr_stream_open(fuzz_write("packed", file), &stream, NULL) != HR_OK) abort();
    hr_span whole;
    if (hr_stream_unpack_whole(stream, arena, &whole) && whole.size <= LARGEST_COMPARED) {
        uint8_t *streamed = hr_arena_alloc(arena, whole.size + 1);
        size_t size;
        bool is_read = streamed && hr_stream_read(stream, streamed, whole.size + 1, &size, NULL) == HR_OK;
        if (is_read && (size != whole.size || memcmp(streamed, whole.data, size) != 0)) abort();
    }
    hr_stream_close(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const readers[])(hr_span, hr_arena *) = {
        decode_sound, read_lj_speech, read_speech_commands, read_idx,
        read_cifar,   read_npy,       read_tokens,          unpack_both_ways};
    if (size == 0) return 0;
    fuzz_clear_folder();
    hr_arena arena = {0};
    readers[data[0] % HR_COUNTOF(readers)]((hr_span){data + 1, size - 1}, &arena);
    hr_arena_free(&arena);
    return 0;
}
