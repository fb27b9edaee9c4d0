/* MNIST and the sets that copy its idx files. They are small and often gzipped, so they are read into memory.
 */
#include "core/buffer.h"
#include "core/bytes.h"
#include "core/gzip.h"
#include "core/parts.h"
#include "core/path.h"
#include "dataset/source.h"

typedef struct {
    uint64_t first_row;
    const char *path;
    uint8_t *images, *labels;
} file_pair;

typedef struct {
    hr_source base;
    hr_column columns[2];
    hr_buffer pairs; /* of file_pair */
} mnist_source;

static bool is_images_name(const char *name) {
    bool is_idx = hr_path_has_suffix(name, "idx3-ubyte") || hr_path_has_suffix(name, "idx3-ubyte.gz");
    return is_idx && name[0] != '.' && strstr(name, "images");
}

static bool is_of_split(const char *name, bool test) {
    return test ? strstr(name, "t10k") || strstr(name, "test") : strstr(name, "train") != NULL;
}

/* *out is NULL if the folder has no such file. Of a file and its gzipped twin, the plain one is taken. */
static hr_status find_images(const char *folder, bool test, hr_arena *arena, const char **out,
                             hr_error *err) {
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, arena, &listing, err));
    const char *found = NULL;
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (listing.entries[i].kind != HR_PATH_FILE || !is_images_name(name) || !is_of_split(name, test))
            continue;
        if (found && strncmp(name, found, strlen(found)) != 0)
            return hr_fail(err, HR_ERR_INVALID, "%s: both %s and %s fit; give the path of one", folder, found,
                           name);
        if (!found) found = name;
    }
    *out = found ? hr_path_join(arena, folder, found) : NULL;
    return found && !*out ? hr_fail_memory(err) : HR_OK;
}

static hr_status find_labels(const char *images, hr_arena *arena, const char **out, hr_error *err) {
    char *gzipped = hr_arena_printf(arena, "%s%s", images, hr_path_has_suffix(images, ".gz") ? "" : ".gz");
    if (!gzipped) return hr_fail_memory(err);
    if (!is_images_name(hr_path_name(images)))
        return hr_fail(err, HR_ERR_INVALID, "%s: expected a folder, or a name like train-images-idx3-ubyte",
                       images);
    char *word = strstr(hr_path_name(gzipped), "images");
    for (const char *letter = "labels"; *letter; letter++) *word++ = *letter;
    gzipped[strlen(gzipped) - strlen("3-ubyte.gz")] = '1';
    const char *plain = hr_arena_printf(arena, "%.*s", (int)(strlen(gzipped) - strlen(".gz")), gzipped);
    if (!plain) return hr_fail_memory(err);
    *out =
        hr_path_kind_of(plain) != HR_PATH_FILE && hr_path_kind_of(gzipped) == HR_PATH_FILE ? gzipped : plain;
    return HR_OK;
}

static bool read_header(hr_cursor *cursor, int rank, hr_shape *shape) {
    enum { UNSIGNED_BYTES = 0x0800 };
    uint32_t magic = hr_read_u32be(cursor);
    *shape = (hr_shape){.rank = rank};
    for (int axis = 0; axis < rank; axis++) shape->dims[axis] = hr_read_u32be(cursor);
    return !cursor->failed && magic == UNSIGNED_BYTES + (uint32_t)rank;
}

/* False for any file that is not as it should be, which parse_idx() then explains. */
static bool unpack_idx(hr_stream *stream, int rank, hr_arena *arena, hr_tensor *out) {
    hr_span whole;
    if (!hr_stream_unpack_whole(stream, arena, &whole)) return false;
    hr_cursor cursor = {.data = whole.data, .size = whole.size};
    size_t size;
    if (!read_header(&cursor, rank, &out->shape) || !hr_shape_bytes(&out->shape, HR_U8, &size)) return false;
    out->dtype = HR_U8;
    out->data = (uint8_t *)whole.data + cursor.position;
    return size == hr_cursor_left(&cursor);
}

static hr_status parse_idx(hr_stream *stream, const char *path, int rank, hr_arena *arena, hr_tensor *out,
                           hr_error *err) {
    uint8_t header[16];
    hr_cursor cursor = {.data = header};
    HR_TRY(hr_stream_read(stream, header, 4 + 4 * (size_t)rank, &cursor.size, err));
    hr_shape shape;
    if (!read_header(&cursor, rank, &shape))
        return hr_fail(err, HR_ERR_CORRUPT, "%s: not an idx file of bytes with %d axes", path, rank);

    size_t size, got = 0, surplus;
    bool is_possible = hr_shape_bytes(&shape, HR_U8, &size) && size <= hr_stream_bound(stream);
    if (is_possible) HR_TRY(hr_tensor_alloc(out, HR_U8, &shape, arena, err));
    if (is_possible) HR_TRY(hr_stream_read(stream, out->data, size, &got, err));
    if (!is_possible || got < size)
        return hr_fail(err, HR_ERR_CORRUPT,
                       "%s: the file is cut off: it holds less than the %s that its header gives", path,
                       hr_shape_format(&shape).text);
    HR_TRY(hr_stream_read(stream, header, 1, &surplus, err));
    if (surplus)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: it holds more than the %s that its header gives", path,
                       hr_shape_format(&shape).text);
    return HR_OK;
}

static hr_status load_idx(const char *path, int rank, hr_arena *arena, hr_tensor *out, hr_error *err) {
    hr_stream *stream;
    HR_TRY(hr_stream_open(path, &stream, err));
    hr_status status =
        unpack_idx(stream, rank, arena, out) ? HR_OK : parse_idx(stream, path, rank, arena, out, err);
    hr_stream_close(stream);
    return status;
}

static hr_status add_pair(mnist_source *source, const char *images_path, hr_error *err) {
    hr_arena *arena = &source->base.arena;
    const char *labels_path;
    hr_tensor images, labels;
    HR_TRY(load_idx(images_path, 3, arena, &images, err));
    HR_TRY(find_labels(images_path, arena, &labels_path, err));
    HR_TRY(load_idx(labels_path, 1, arena, &labels, err));
    if (labels.shape.dims[0] != images.shape.dims[0])
        return hr_fail(err, HR_ERR_CORRUPT, "%s: it has %" PRId64 " labels for %" PRId64 " pictures",
                       labels_path, labels.shape.dims[0], images.shape.dims[0]);
    hr_shape shape = {3, {images.shape.dims[1], images.shape.dims[2], 1}};
    if (source->pairs.size && !hr_shape_equal(&shape, &source->columns[0].shape))
        return hr_fail(err, HR_ERR_TYPE, "%s: its pictures are %s, but those before it are %s", images_path,
                       hr_shape_format(&shape).text, hr_shape_format(&source->columns[0].shape).text);
    source->columns[0].shape = shape;
    file_pair pair = {source->base.rows, images_path, images.data, labels.data};
    hr_buffer_append(&source->pairs, &pair, sizeof pair);
    source->base.rows += (uint64_t)images.shape.dims[0];
    return source->pairs.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status add_split(mnist_source *source, const char *folder, bool test, hr_error *err) {
    const char *images;
    HR_TRY(find_images(folder, test, &source->base.arena, &images, err));
    if (images) return add_pair(source, images, err);
    return hr_fail(err, HR_ERR_IO, "%s: there is no %s-images-idx3-ubyte, plain or gzipped", folder,
                   test ? "t10k" : "train");
}

static const file_pair *pair_of_row(const mnist_source *source, uint64_t row) {
    const file_pair *pairs = (const file_pair *)source->pairs.data;
    return pairs + HR_PART_OF_ROW(pairs, source->pairs.size / sizeof *pairs, row);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const file_pair *pair = pair_of_row((mnist_source *)base, request->row);
    const hr_shape *shape = &base->schema.columns[0].shape;
    size_t index = request->row - pair->first_row;
    int32_t *label = hr_arena_alloc(request->arena, sizeof *label);
    if (!label) return hr_fail_memory(err);
    *label = pair->labels[index];
    values[0] = (hr_tensor){HR_U8, *shape, pair->images + index * (size_t)(shape->dims[0] * shape->dims[1])};
    values[1] = (hr_tensor){.dtype = HR_I32, .data = label};
    return HR_OK;
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const file_pair *pair = pair_of_row((const mnist_source *)base, row);
    hr_error_prefix(err, "%s: row %" PRIu64, pair->path, row - pair->first_row);
}

/* This covers every value, so it serves as the stamp too. */
static bool digest_content(hr_source *base, hr_digest *digest) {
    const mnist_source *source = (mnist_source *)base;
    const file_pair *pairs = (const file_pair *)source->pairs.data;
    size_t count = source->pairs.size / sizeof *pairs;
    for (size_t i = 0; i < count; i++) {
        size_t rows = (i + 1 < count ? pairs[i + 1].first_row : base->rows) - pairs[i].first_row;
        hr_digest_add(digest, pairs[i].images, rows * hr_shape_count(&source->columns[0].shape));
        hr_digest_add(digest, pairs[i].labels, rows);
    }
    return true;
}

static void close_source(hr_source *base) {
    hr_buffer_free(&((mnist_source *)base)->pairs);
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = name_row,
                                              .digest = digest_content,
                                              .digest_of = "content in its pictures or labels",
                                              .close = close_source};
    const hr_source_files *files = params;
    mnist_source *source = (mnist_source *)base;
    base->methods = &methods;
    source->columns[0] = (hr_column){.name = "image", .dtype = HR_U8};
    source->columns[1] = (hr_column){.name = "label", .dtype = HR_I32};
    base->schema = (hr_schema){.columns = source->columns, .column_count = 2};
    hr_splits splits;
    HR_TRY(hr_parse_usage(files->usage, &splits, err));
    for (size_t i = 0; i < files->path.count; i++) {
        const char *path = files->path.values[i];
        if (hr_path_kind_of(path) != HR_PATH_FOLDER) {
            HR_TRY(hr_refuse_usage(path, files->usage, err));
            HR_TRY(add_pair(source, path, err));
            continue;
        }
        if (splits.train) HR_TRY(add_split(source, path, false, err));
        if (splits.test) HR_TRY(add_split(source, path, true, err));
    }
    return HR_OK;
}

static bool has_split(const char *path, const char *usage) {
    hr_splits splits;
    if (hr_parse_usage(usage, &splits, NULL) != HR_OK) return false;
    hr_arena arena = {0};
    const char *found = NULL;
    hr_status status = find_images(path, splits.test, &arena, &found, NULL);
    hr_arena_free(&arena);
    return found || status == HR_ERR_INVALID; /* several fit: opening will say so */
}

static bool recognise(const char *path) {
    if (hr_path_kind_of(path) == HR_PATH_FILE) return is_images_name(hr_path_name(path));
    return has_split(path, "train") || has_split(path, "test");
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder of the idx files, or an images file with its labels file beside it."},
    {HR_USAGE_PARAM, .doc = "\"train\" (the default), \"test\" or \"all\"."},
};

const hr_source_kind hr_source_mnist = {
    .descriptor = {"mnist",
                   "MNIST's idx files, gzipped or not. Gives image (uint8 [28, 28, 1]) and label (int32).",
                   HR_PARAMS(hr_source_files, params)},
    .size = sizeof(mnist_source),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};

const hr_source_kind hr_source_fashion_mnist = {
    .descriptor = {"fashion_mnist", "The same as mnist, whose file format it has.",
                   HR_PARAMS(hr_source_files, params)},
    .size = sizeof(mnist_source),
    .open = open_source,
};
