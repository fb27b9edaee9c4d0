/* The binary versions of CIFAR-10 and CIFAR-100: label bytes, then a red, a green and a blue plane. */
#include "core/buffer.h"
#include "core/cpu.h"
#include "core/parts.h"
#include "core/path.h"
#include "core/text_file.h"
#include "dataset/file_stamp.h"
#include "dataset/fingerprint.h"
#include "dataset/source.h"
#include "dataset/sources/list_lines.h"
#include "transforms/kernels/pixel_kernels.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

enum { SIDE = 32, PLANE_BYTES = SIDE * SIDE, MOST_DIGESTED_LABELS = 64 };

typedef struct {
    const char *train_pattern, *test_pattern, *names_file;
    size_t label_count;
    int classes[2];
    hr_column columns[3];
    int numbered_batches; /* how many data_batch_N.bin the whole set has */
} cifar_layout;

static const cifar_layout cifar10 = {
    "data_batch_*.bin",
    "test_batch.bin",
    "batches.meta.txt",
    1,
    {10},
    {{"image", HR_U8, {3, {SIDE, SIDE, 3}}}, {"label", HR_I32, {0}}},
    5,
};

static const cifar_layout cifar100 = {
    "train.bin",
    "test.bin",
    "fine_label_names.txt",
    2,
    {20, 100},
    {{"image", HR_U8, {3, {SIDE, SIDE, 3}}}, {"coarse_label", HR_I32, {0}}, {"fine_label", HR_I32, {0}}},
    0,
};

typedef struct {
    uint64_t first_row;
    hr_file *file;
} batch_file;

typedef struct {
    hr_source base;
    const cifar_layout *layout;
    hr_pixel_kernels kernels;
    hr_buffer files; /* of batch_file */
} cifar_source;

static size_t record_bytes(const cifar_layout *layout) {
    return layout->label_count + (size_t)3 * PLANE_BYTES;
}

static const batch_file *file_of_row(const cifar_source *source, uint64_t row) {
    const batch_file *files = (const batch_file *)source->files.data;
    return files + HR_PART_OF_ROW(files, source->files.size / sizeof *files, row);
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const batch_file *batch = file_of_row((const cifar_source *)base, row);
    hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(batch->file), row - batch->first_row);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const cifar_source *source = (cifar_source *)base;
    const cifar_layout *layout = source->layout;
    const batch_file *batch = file_of_row(source, request->row);
    uint8_t record[2 + 3 * PLANE_BYTES];
    size_t size = record_bytes(layout);
    HR_TRY(hr_file_read(batch->file, (request->row - batch->first_row) * size, size, record, err));
    for (size_t i = 0; i <= layout->label_count; i++)
        HR_TRY(hr_tensor_alloc(&values[i], layout->columns[i].dtype, &layout->columns[i].shape,
                               request->arena, err));
    for (size_t i = 0; i < layout->label_count; i++) {
        *(int32_t *)values[i + 1].data = record[i];
        if (record[i] < layout->classes[i]) continue;
        hr_error_set(err, "%s is %d, but there are %d classes", layout->columns[i + 1].name, record[i],
                     layout->classes[i]);
        name_row(base, request->row, err);
        return HR_ERR_CORRUPT;
    }
    const uint8_t *red = record + layout->label_count, *green = red + PLANE_BYTES,
                  *blue = green + PLANE_BYTES;
    source->kernels.merge3(values[0].data, (const uint8_t *[]){red, green, blue}, PLANE_BYTES);
    return HR_OK;
}

static hr_status add_file(cifar_source *source, const char *path, hr_error *err) {
    batch_file batch = {.first_row = source->base.rows};
    HR_TRY(hr_file_open(path, &batch.file, err));
    hr_buffer_append(&source->files, &batch, sizeof batch);
    if (source->files.failed) {
        hr_file_close(batch.file);
        return hr_fail_memory(err);
    }
    uint64_t size = hr_file_size(batch.file), record = record_bytes(source->layout);
    if (size == 0 || size % record != 0)
        return hr_fail(err, HR_ERR_CORRUPT,
                       "%s: the file is cut off, or is not this kind of CIFAR: its %" PRIu64
                       " bytes are not whole records of %" PRIu64,
                       path, size, record);
    source->base.rows += size / record;
    return HR_OK;
}

static hr_status add_matching(cifar_source *source, const char *folder, const char *pattern, hr_error *err) {
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, &source->base.arena, &listing, err));
    size_t before = source->files.size;
    for (size_t i = 0; i < listing.count; i++) {
        if (fnmatch(pattern, listing.entries[i].name, 0) != 0) continue;
        const char *path = hr_path_join(&source->base.arena, folder, listing.entries[i].name);
        HR_TRY(path ? add_file(source, path, err) : hr_fail_memory(err));
    }
    return source->files.size > before ? HR_OK
                                       : hr_fail(err, HR_ERR_IO, "%s: there is no %s", folder, pattern);
}

/* A set that ends early may be a small one in the same layout, but one with a gap has lost a file. */
static hr_status check_numbering(const cifar_source *source, const char *folder, hr_error *err) {
    int total = source->layout->numbered_batches, missing = 0;
    for (int number = 1; number <= total; number++) {
        char name[32];
        snprintf(name, sizeof name, "data_batch_%d.bin", number);
        bool exists = hr_path_kind_within(folder, name) != HR_PATH_MISSING;
        if (exists && missing)
            return hr_fail(err, HR_ERR_IO,
                           "%s: data_batch_%d.bin is missing; to read the others, give their paths", folder,
                           missing);
        if (!exists && !missing) missing = number;
    }
    if (missing)
        hr_notice(&source->base.observer,
                  "%s: there is no data_batch_%d.bin, so this is not all of CIFAR-10's %d training batches",
                  folder, missing, total);
    return HR_OK;
}

/* A name a line. The file is optional. */
static hr_status read_class_names(cifar_source *source, const char *folder, hr_error *err) {
    hr_arena *arena = &source->base.arena;
    size_t expected = (size_t)source->layout->classes[source->layout->label_count - 1], count = 0;
    const char *path = hr_path_join(arena, folder, source->layout->names_file);
    const char **names = hr_arena_array(arena, expected, sizeof *names);
    if (!path || !names) return hr_fail_memory(err);
    if (hr_path_kind_of(path) != HR_PATH_FILE) return HR_OK;
    hr_list_lines lines = {0};
    HR_TRY(hr_read_text_within(path, HR_LIMIT_SETTINGS_BYTES, arena, &lines.rest, err));
    for (hr_span line; hr_take_listed_line(&lines, &line); count++) {
        if (count >= expected) continue;
        names[count] =
            hr_arena_printf(arena, "%.*s", (int)HR_MIN(line.size, INT32_MAX), (const char *)line.data);
        if (!names[count]) return hr_fail_memory(err);
    }
    if (count != expected)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: it names %zu classes, expected %zu", path, count, expected);
    source->base.schema.classes = names;
    source->base.schema.class_count = count;
    return HR_OK;
}

/* Labels lie a record apart, so reading all would be slow. These suffice to see that two files were swapped.
 */
static bool digest_labels(hr_source *base, hr_digest *digest) {
    const cifar_source *source = (cifar_source *)base;
    uint64_t count = HR_MIN(base->rows, MOST_DIGESTED_LABELS);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t row = hr_spaced_row(i, count, base->rows);
        const batch_file *batch = file_of_row(source, row);
        uint64_t offset = (row - batch->first_row) * record_bytes(source->layout);
        uint8_t label;
        if (hr_file_read(batch->file, offset, 1, &label, NULL) != HR_OK) return false;
        if (label >= source->layout->classes[0]) return false; /* it may be repaired later */
        hr_digest_add_number(digest, label);
    }
    return true;
}

static hr_status stamp_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    const cifar_source *source = (cifar_source *)base;
    const batch_file *files = (const batch_file *)source->files.data;
    for (size_t i = 0; i < source->files.size / sizeof *files; i++)
        HR_TRY(hr_stamp_file(stamp, files[i].file, err));
    return HR_OK;
}

static void close_source(hr_source *base) {
    cifar_source *source = (cifar_source *)base;
    const batch_file *files = (const batch_file *)source->files.data;
    for (size_t i = 0; i < source->files.size / sizeof *files; i++) hr_file_close(files[i].file);
    hr_buffer_free(&source->files);
}

static hr_status open_layout(hr_source *base, const cifar_layout *layout, const hr_source_files *files,
                             hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = name_row,
                                              .digest = digest_labels,
                                              .digest_of = "labels",
                                              .stamp = stamp_files,
                                              .close = close_source};
    cifar_source *source = (cifar_source *)base;
    base->methods = &methods;
    base->schema = (hr_schema){.columns = layout->columns, .column_count = 1 + layout->label_count};
    source->layout = layout;
    hr_pixel_kernels_init(&source->kernels, hr_cpu_flags());
    hr_splits splits;
    HR_TRY(hr_parse_usage(files->usage, &splits, err));
    for (size_t i = 0; i < files->path.count; i++) {
        const char *path = files->path.values[i], *folder = path;
        if (hr_path_kind_of(path) == HR_PATH_FOLDER) {
            if (splits.train) HR_TRY(add_matching(source, folder, layout->train_pattern, err));
            if (splits.train) HR_TRY(check_numbering(source, folder, err));
            if (splits.test) HR_TRY(add_matching(source, folder, layout->test_pattern, err));
        } else {
            HR_TRY(hr_refuse_usage(path, files->usage, err));
            HR_TRY(add_file(source, path, err));
            folder = hr_path_folder(&base->arena, path);
        }
        if (i == 0) HR_TRY(folder ? read_class_names(source, folder, err) : hr_fail_memory(err));
    }
    return HR_OK;
}

static bool has_split(const cifar_layout *layout, const char *path, const char *usage) {
    hr_splits splits;
    hr_arena arena = {0};
    hr_folder listing;
    bool found = false;
    if (hr_parse_usage(usage, &splits, NULL) == HR_OK &&
        hr_list_folder(path, &arena, &listing, NULL) == HR_OK)
        for (size_t i = 0; i < listing.count; i++)
            found |= fnmatch(splits.test ? layout->test_pattern : layout->train_pattern,
                             listing.entries[i].name, 0) == 0;
    hr_arena_free(&arena);
    return found;
}

static bool recognise(const cifar_layout *layout, const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_FILE)
        return has_split(layout, path, "train") || has_split(layout, path, "test");
    const char *name = hr_path_name(path);
    if (fnmatch(layout->train_pattern, name, 0) != 0 && fnmatch(layout->test_pattern, name, 0) != 0)
        return false;
    struct stat info; /* token files are often named train.bin too */
    return layout == &cifar10 || (stat(path, &info) == 0 && (size_t)info.st_size % record_bytes(layout) == 0);
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder of the .bin files, or such a file."},
    {HR_USAGE_PARAM, .doc = "\"train\" (the default), \"test\" or \"all\"."},
};

#define DEFINE_KIND(layout, doc)                                                                             \
    static hr_status open_##layout(hr_source *base, const void *files, hr_error *err) {                      \
        return open_layout(base, &(layout), files, err);                                                     \
    }                                                                                                        \
    static bool recognise_##layout(const char *path) {                                                       \
        return recognise(&(layout), path);                                                                   \
    }                                                                                                        \
    static bool has_split_##layout(const char *path, const char *usage) {                                    \
        return has_split(&(layout), path, usage);                                                            \
    }                                                                                                        \
    const hr_source_kind hr_source_##layout = {                                                              \
        .descriptor = {#layout, doc, HR_PARAMS(hr_source_files, params)},                                    \
        .size = sizeof(cifar_source),                                                                        \
        .open = open_##layout,                                                                               \
        .recognise = recognise_##layout,                                                                     \
        .has_split = has_split_##layout,                                                                     \
    };

DEFINE_KIND(cifar10, "CIFAR-10's binary batches. Gives image (uint8 [32, 32, 3]) and label (int32).")
DEFINE_KIND(cifar100,
            "CIFAR-100's binary files. Gives image (uint8 [32, 32, 3]), coarse_label and fine_label (int32).")
