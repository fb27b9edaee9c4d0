#include "mindrecord/open_set.h"

#include "core/path.h"
#include "core/url.h"
#include "mindrecord/checksums.h"
#include "mindrecord/names.h"

#include <stdlib.h>
#include <string.h>

/* What is needed only while the shards are being opened. */
typedef struct {
    hr_record_reader *reader;
    hr_record_header first; /* that of the first shard, in the reader's arena */
    hr_known_shards known;  /* from `first` */
    bool is_one_set;        /* the paths should be the shards of one set, all of them and in order */
    hr_arena scratch;
} opening;

static hr_status check_pages_are_there(hr_file *file, const hr_record_header *header, hr_error *err) {
    uint64_t needed = hr_header_records_end(header), rows = 0;
    for (size_t i = 0; i < header->group_count; i++) rows += header->groups[i].rows;
    if (header->checksums_at) needed = HR_MAX(needed, header->checksums_at + rows * HR_CHECKSUM_SIZE);
    if (needed <= hr_file_size(file)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "%s: the file is cut off: it has %" PRIu64 " bytes, but its pages need %" PRIu64,
                   hr_file_path(file), hr_file_size(file), needed);
}

static bool have_same_shard_names(const hr_record_header *a, const hr_record_header *b) {
    if (a->shard_count != b->shard_count) return false;
    for (size_t i = 0; a->shard_names != b->shard_names && i < a->shard_count; i++)
        if (strcmp(a->shard_names[i], b->shard_names[i]) != 0) return false;
    return true;
}

/* MindSpore's files have no identifier, so everything else that a set's shards share is compared too. */
static bool are_of_one_set(const hr_record_header *a, const hr_record_header *b) {
    if (strcmp(a->set_id, b->set_id) != 0 || !have_same_shard_names(a, b)) return false;
    if (a->packed != b->packed || a->bytes_saved != b->bytes_saved) return false;
    return a->geometry.header_size == b->geometry.header_size &&
           a->geometry.page_size == b->geometry.page_size;
}

/* Whether two listed files have, in one folder, the names that one set gives to its shards. */
static bool pose_as_one_set(const char *first_path, const hr_record_header *first, const char *path,
                            const hr_record_header *header) {
    size_t folder_length = (size_t)(hr_path_name(first_path) - first_path);
    if (strncmp(first_path, path, folder_length) != 0 || !have_same_shard_names(first, header)) return false;
    return strcmp(first_path + folder_length, first->shard_names[first->shard_id]) == 0 &&
           strcmp(path + folder_length, header->shard_names[header->shard_id]) == 0;
}

static hr_status check_belongs(const opening *state, size_t position, const hr_record_header *header,
                               hr_error *err) {
    const char *path = hr_file_path(state->reader->shards[position].file);
    const char *first_path = hr_file_path(state->reader->shards[0].file);
    bool should_belong = state->is_one_set || pose_as_one_set(first_path, &state->first, path, header);
    if (should_belong && !are_of_one_set(&state->first, header))
        return hr_fail(err, HR_ERR_CORRUPT, "%s: this shard belongs to another set than %s", path,
                       first_path);
    if (state->is_one_set && header->shard_id != position)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the file holds shard %zu of its set, not shard %zu", path,
                       header->shard_id, position);
    hr_status status = hr_record_check_same_mapping(header->mapping, state->first.mapping, err);
    if (status != HR_OK) hr_error_prefix(err, "%s: does not agree with %s", path, first_path);
    return status;
}

/* Keeps only what differs between shards: a thousand copies of a thousand names would add up. */
static hr_status keep_shard(hr_record_reader *reader, size_t position, hr_record_header header,
                            hr_error *err) {
    hr_arena *arena = &reader->arena;
    header.mapping = reader->mapping;
    header.shard_names = NULL;
    header.set_id = NULL;
    header.groups = hr_arena_copy(arena, header.groups, header.group_count * sizeof *header.groups);
    header.index_fields =
        hr_arena_copy(arena, header.index_fields, header.index_field_count * sizeof *header.index_fields);
    hr_group_tables *tables = hr_arena_array(arena, header.group_count, sizeof *tables);
    if (!header.groups || !header.index_fields || !tables) return hr_fail_memory(err);

    uint64_t rows = 0;
    for (size_t i = 0; i < header.group_count; i++) {
        pthread_mutex_init(&tables[i].building, NULL);
        rows += header.groups[i].rows;
    }
    hr_open_shard *shard = &reader->shards[position];
    shard->header = header;
    shard->tables = tables;
    reader->summaries[position] = (hr_record_shard){hr_file_path(shard->file), reader->rows, rows};
    reader->rows += rows;
    return HR_OK;
}

static hr_status open_remote_index(opening *state, hr_open_shard *shard, hr_error *err) {
    const char *path = hr_index_path(&state->scratch, hr_file_path(shard->file));
    if (!path) return hr_fail_memory(err);
    return hr_path_kind_of(path) == HR_PATH_FILE ? hr_file_open(path, &shard->remote_index, err) : HR_OK;
}

static hr_status expect_files(opening *state, const char *const *paths, size_t count, hr_error *err) {
    if (!hr_is_url(paths[0])) return HR_OK;
    const char **all = hr_arena_array(&state->scratch, 2 * count, sizeof *all);
    if (!all) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        all[2 * i] = paths[i];
        all[2 * i + 1] = hr_index_path(&state->scratch, paths[i]);
        if (!all[2 * i + 1]) return hr_fail_memory(err);
    }
    return hr_files_expect(all, 2 * count, err);
}

static hr_status open_shard(opening *state, const char *path, size_t position, hr_error *err) {
    hr_record_reader *reader = state->reader;
    HR_TRY(hr_path_check_store(path, err));
    if (state->is_one_set && hr_path_kind_of(path) == HR_PATH_MISSING)
        return hr_fail_errno(err, "%s: shard %zu of %zu is missing", path, position, reader->shard_count);
    HR_TRY(hr_file_open(path, &reader->shards[position].file, err));
    hr_file *file = reader->shards[position].file;

    hr_record_header header;
    hr_arena_reset(&state->scratch);
    if (position > 0) {
        HR_TRY(hr_header_read_sibling(file, &state->known, &state->scratch, &header, err));
    } else {
        HR_TRY(hr_header_read(file, &reader->arena, &header, err));
        HR_TRY(hr_header_know_shards(&header, &reader->arena, &state->known, err));
        state->first = header;
        reader->mapping = header.mapping;
        reader->set_id = header.set_id;
    }
    bool is_in_place = header.shard_id == position && header.shard_count == reader->shard_count;
    if (!is_in_place || strcmp(header.set_id, reader->set_id) != 0) reader->set_id = "";
    HR_TRY(check_belongs(state, position, &header, err));
    HR_TRY(check_pages_are_there(file, &header, err));
    if (hr_file_is_remote(file)) HR_TRY(open_remote_index(state, &reader->shards[position], err));
    return keep_shard(reader, position, header, err);
}

static hr_status open_each(opening *state, const char *const *paths, size_t count, hr_error *err) {
    hr_record_reader *reader = state->reader;
    reader->shards = hr_arena_array(&reader->arena, count, sizeof *reader->shards);
    reader->summaries = hr_arena_array(&reader->arena, count, sizeof *reader->summaries);
    if (!reader->shards || !reader->summaries) return hr_fail_memory(err);
    reader->shard_count = count;
    HR_TRY(expect_files(state, paths, count, err));
    for (size_t i = 0; i < count; i++) HR_TRY(open_shard(state, paths[i], i, err));
    return HR_OK;
}

/* `named` is the header of the shard that the paths came from, if they did. */
static hr_status open_paths(const char *const *paths, size_t count, const hr_record_header *named,
                            hr_record_reader **out, hr_error *err) {
    opening state = {.reader = calloc(1, sizeof *state.reader), .is_one_set = named != NULL};
    if (!state.reader) return hr_fail_memory(err);
    hr_status status = open_each(&state, paths, count, err);
    if (status == HR_OK && named && !are_of_one_set(named, &state.first))
        status = hr_fail(err, HR_ERR_IO, "%s: the set was replaced while it was being opened", paths[0]);
    hr_arena_free(&state.scratch);
    if (status == HR_OK)
        *out = state.reader;
    else
        hr_record_close(state.reader);
    return status;
}

static hr_status read_header_at(const char *path, hr_arena *arena, hr_record_header *out, hr_error *err) {
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    hr_status status = hr_header_read(file, arena, out, err);
    hr_file_close(file);
    return status;
}

static hr_status open_set_of_shard(const char *path, const hr_observer *observer, hr_arena *arena,
                                   hr_record_reader **out, hr_error *err) {
    hr_record_header header;
    hr_path_list shards;
    HR_TRY(read_header_at(path, arena, &header, err));
    HR_TRY(hr_sibling_paths(path, &header, arena, &shards, err));
    HR_TRY(open_paths(shards.paths, shards.count, &header, out, err));
    const char *written_as = header.shard_names[header.shard_id];
    if (strcmp(hr_path_name(path), written_as) != 0)
        hr_notice(observer, "%s: written as \"%s\"; MindSpore opens it only under that name", path,
                  written_as);
    return HR_OK;
}

static hr_status open_set(const char *path, const hr_observer *observer, hr_arena *arena,
                          hr_record_reader **out, hr_error *err) {
    hr_numbered_set numbered = {0};
    if (hr_path_kind_of(path) != HR_PATH_FILE) HR_TRY(hr_find_numbered_set(path, arena, &numbered, err));
    if (numbered.separate) return open_paths(numbered.files.paths, numbered.files.count, NULL, out, err);
    return open_set_of_shard(numbered.files.count ? numbered.files.paths[0] : path, observer, arena, out,
                             err);
}

hr_status hr_record_open_set(const char *path, const hr_observer *observer, hr_record_reader **out,
                             hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_status status = open_set(path, observer, &arena, out, err);
    hr_arena_free(&arena);
    return status;
}

hr_status hr_record_open_shards(const char *const *paths, size_t count, const hr_observer *observer,
                                hr_record_reader **out, hr_error *err) {
    (void)observer; /* names play no part here, so there is nothing to remark on */
    *out = NULL;
    if (count == 0) return hr_fail(err, HR_ERR_INVALID, "the list of record files is empty");
    return open_paths(paths, count, NULL, out, err);
}

void hr_record_close(hr_record_reader *reader) {
    if (!reader) return;
    for (size_t i = 0; i < reader->shard_count; i++) {
        hr_open_shard *shard = &reader->shards[i];
        for (size_t group = 0; group < shard->header.group_count; group++) {
            pthread_mutex_destroy(&shard->tables[group].building);
            for (int kind = 0; kind < HR_RECORD_KINDS; kind++) free(shard->tables[group].tables[kind]);
        }
        hr_file_close(shard->file);
        hr_file_close(shard->remote_index);
    }
    hr_arena_free(&reader->arena);
    free(reader);
}
