#include "dataset/seek_index.h"

#include "core/path.h"

#include <stdatomic.h>
#include <stdlib.h>

static const char remedy[] = "decoding is slower until `headrace index` is run on the set";

typedef struct {
    hr_seek_reader reader;
    const char *problem; /* why there is no reader */
} index_file;

struct hr_seek_index {
    hr_arena arena;
    const hr_data_file *data_files;
    index_file *files;
    size_t file_count, seekable_columns;
    const hr_schema *schema;
    const hr_observer *observer;
    atomic_bool warned_of_file, warned_of_entry;
};

static hr_status open_file(hr_seek_index *index, const char *path, uint64_t rows, index_file *out,
                           hr_error *err) {
    hr_error problem;
    if (hr_seek_reader_open(&out->reader, path, rows, index->seekable_columns, &problem) == HR_OK)
        return HR_OK;
    if (hr_path_kind_of(path) == HR_PATH_MISSING)
        hr_error_set(&problem, "%s: the seek index is missing", path);
    out->problem = hr_arena_text(&index->arena, problem.message);
    return out->problem ? HR_OK : hr_fail_memory(err);
}

hr_status hr_seek_index_open(const hr_data_file *files, size_t count, const hr_schema *schema,
                             const hr_observer *observer, hr_seek_index **out, hr_error *err) {
    hr_seek_index *index = *out = calloc(1, sizeof *index);
    if (!index) return hr_fail_memory(err);
    index->files = hr_arena_array(&index->arena, count, sizeof *index->files);
    if (!index->files) return hr_fail_memory(err);
    index->data_files = files;
    index->file_count = count;
    index->schema = schema;
    index->observer = observer;
    index->seekable_columns = hr_seekable_columns(schema->columns, schema->column_count);
    const char **paths = hr_arena_array(&index->arena, count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        if (!paths || !(paths[i] = hr_seek_path(&index->arena, files[i].path))) return hr_fail_memory(err);
    HR_TRY(hr_files_expect(paths, count, err));
    for (size_t i = 0; i < count; i++)
        HR_TRY(open_file(index, paths[i], files[i].rows, &index->files[i], err));
    return HR_OK;
}

void hr_seek_index_close(hr_seek_index *index) {
    if (!index) return;
    for (size_t i = 0; i < index->file_count; i++) hr_file_close(index->files[i].reader.file);
    hr_arena_free(&index->arena);
    free(index);
}

static uint64_t entry_at(const hr_seek_index *index, hr_seek_place place) {
    return place.row * index->seekable_columns + hr_seekable_columns(index->schema->columns, place.column);
}

static bool locate(const hr_seek_index *index, hr_seek_place place, hr_extent *out) {
    const hr_seek_reader *reader = &index->files[place.file].reader;
    return reader->file && hr_seek_reader_locate(reader, entry_at(index, place), out);
}

hr_status hr_seek_index_attach(hr_seek_index *index, hr_seek_place place, hr_arena *arena,
                               hr_encoded *picture, hr_error *err) {
    hr_extent stored;
    if (index->files[place.file].problem) return HR_OK;
    picture->entry_refused = !locate(index, place, &stored) || stored.size > picture->bytes.size;
    if (picture->entry_refused) return HR_OK;
    uint8_t *entry = hr_arena_alloc(arena, stored.size);
    if (!entry) return hr_fail_memory(err);
    hr_status status = hr_file_read(stored.file, stored.offset, stored.size, entry, err);
    if (status == HR_ERR_STORE || status == HR_ERR_CANCELLED) return status;
    picture->entry_refused = status != HR_OK;
    if (!picture->entry_refused) picture->seek_entry = (hr_span){entry, stored.size};
    return HR_OK;
}

void hr_seek_index_prefetch(hr_seek_index *index, hr_seek_place place) {
    hr_extent stored;
    if (locate(index, place, &stored)) hr_file_prefetch(stored.file, stored.offset, stored.size);
}

void hr_seek_index_prefetch_offsets(hr_seek_index *index, hr_seek_place place) {
    const hr_seek_reader *reader = &index->files[place.file].reader;
    if (reader->file) hr_seek_reader_prefetch(reader, entry_at(index, place));
}

void hr_seek_index_review(hr_seek_index *index, hr_seek_place place, const hr_encoded *picture) {
    const char *problem = index->files[place.file].problem;
    if (problem && picture->walked && !atomic_exchange(&index->warned_of_file, true))
        hr_notice(index->observer, "%s; %s", problem, remedy);
    if (picture->entry_refused && !atomic_exchange(&index->warned_of_entry, true))
        hr_notice(index->observer,
                  "%s: row %" PRIu64
                  ": the seek index does not match the picture: one of them is stale or damaged; %s",
                  index->data_files[place.file].path, place.row, remedy);
}
