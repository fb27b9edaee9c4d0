#include "fuzz.h"

#include "core/json.h"
#include "core/path.h"
#include "core/tensor.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEPT_PATHS = 8, MOST_ROWS = 32 };

static char folder[64];

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

void fuzz_clear_folder(void) {
    if (nftw(fuzz_folder(), remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0) abort();
}

static void remove_folder(void) {
    fuzz_clear_folder();
    rmdir(folder);
}

const char *fuzz_folder(void) {
    if (folder[0]) return folder;
    snprintf(folder, sizeof folder, "%s/headrace-fuzz-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    if (!mkdtemp(folder)) abort();
    setenv("XDG_CACHE_HOME", folder, 1); /* where indexes go that cannot lie beside their file */
    atexit(remove_folder);
    return folder;
}

const char *fuzz_write(const char *name, hr_span bytes) {
    static char paths[KEPT_PATHS][PATH_MAX];
    static size_t calls;
    char *path = paths[calls++ % KEPT_PATHS];
    snprintf(path, PATH_MAX, "%s/%s", fuzz_folder(), name);
    hr_arena arena = {0};
    if (strchr(name, '/') && hr_make_folders(hr_path_folder(&arena, path), NULL) != HR_OK) abort();
    hr_arena_free(&arena);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0 || (bytes.size && write(file, bytes.data, bytes.size) != (ssize_t)bytes.size)) abort();
    close(file);
    return path;
}

hr_span fuzz_next_part(hr_span *rest) {
    static const char separator[] = "\n--8<--\n";
    const uint8_t *start = rest->data;
    const uint8_t *found = rest->size ? memmem(start, rest->size, separator, strlen(separator)) : NULL;
    size_t size = found ? (size_t)(found - start) : rest->size;
    size_t taken = found ? size + strlen(separator) : size;
    *rest = (hr_span){start + taken, rest->size - taken};
    return (hr_span){start, size};
}

static void touch_bytes(const uint8_t *bytes, size_t size) {
    volatile uint8_t sink = 0;
    for (size_t i = 0; i < size; i++) sink = bytes[i];
    (void)sink;
}

void fuzz_touch(const hr_tensor *value) {
    size_t count = hr_shape_count(&value->shape);
    if (!hr_dtype_is_span(value->dtype)) {
        touch_bytes(value->data, count * hr_dtype_size(value->dtype));
        return;
    }
    const hr_span *spans = value->data;
    for (size_t i = 0; i < count; i++) touch_bytes(spans[i].data, spans[i].size);
}

static bool succeeded(hr_status status, hr_error *err) {
    if (status != HR_OK && !err->message[0]) abort();
    err->message[0] = '\0';
    return status == HR_OK;
}

/* Returns whether there may be more. */
static bool read_row(hr_source *source, uint64_t row, hr_arena *arena) {
    size_t count = source->schema.column_count;
    hr_tensor *values = hr_arena_array(arena, count, sizeof *values);
    bool *wanted = hr_arena_array(arena, count, sizeof *wanted), ended = false;
    if (!values || !wanted) abort();
    memset(wanted, true, count);
    hr_error err = {0};
    hr_row_request request = {.row = row, .wanted = wanted, .arena = arena, .ended = &ended};
    bool is_read = succeeded(source->methods->read(source, &request, values, &err), &err);
    for (size_t i = 0; is_read && !ended && i < count; i++) {
        if (hr_column_check_value(&source->schema.columns[i], &values[i], NULL) != HR_OK) abort();
        fuzz_touch(&values[i]);
    }
    if (is_read && !ended && source->methods->check_row)
        succeeded(source->methods->check_row(source, &request, &err), &err);
    return !ended;
}

static void read_source(hr_source *source) {
    bool has_more = true;
    for (uint64_t row = 0; has_more && row < HR_MIN(source->rows, MOST_ROWS); row++) {
        hr_arena arena = {0};
        has_more = read_row(source, row, &arena);
        hr_arena_free(&arena);
    }
    hr_error err = {0};
    if (source->methods->check) succeeded(source->methods->check(source, &err), &err);
}

void fuzz_source(const char *op, const hr_arg *args) {
    hr_arena arena = {0};
    json_t *object;
    const hr_descriptor *kind;
    void *params;
    if (hr_json_from_args(op, args, &object, NULL) != HR_OK) abort();
    if (hr_registry_bind(&hr_source_registry, object, &arena, &kind, &params, NULL) != HR_OK) abort();
    hr_source *source = NULL;
    hr_error err = {0};
    if (succeeded(hr_source_open((const hr_source_kind *)kind, params, &(hr_observer){0}, &source, &err),
                  &err))
        read_source(source);
    hr_source_close(source);
    json_decref(object);
    hr_arena_free(&arena);
}
