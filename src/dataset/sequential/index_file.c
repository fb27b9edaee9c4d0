#include "dataset/sequential/index_file.h"

#include "core/path.h"
#include "core/staged_file.h"
#include "dataset/file_stamp.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    VERSION = 1,
    SECTION_COUNT = 3,
    SMALLEST_DATA = 4 << 20, /* anything smaller is read in milliseconds */
    END_BYTES = 4096,
    COARSEST_CLOCK_SECONDS = 2,
};

typedef struct {
    char magic[8];
    uint64_t version;
    hr_digest identity; /* of the data and the key */
    uint64_t sizes[SECTION_COUNT];
    hr_digest checksum; /* of the sections */
} index_head;

static_assert(sizeof(index_head) == 72, "it is stored as it lies in memory");

static const char magic[8] = "HROFFS\r\n";

#define SECTIONS_OF(index)                                                                                   \
    { &(index)->offsets.coded, &(index)->summary, &(index)->fault }

hr_status hr_digest_file_ends(hr_digest *digest, hr_file *file, hr_error *err) {
    uint8_t ends[2 * END_BYTES];
    size_t size = HR_MIN(hr_file_size(file), END_BYTES);
    const hr_range ranges[] = {{0, size, ends}, {hr_file_size(file) - size, size, ends + size}};
    HR_TRY(hr_file_read_ranges(file, ranges, HR_COUNTOF(ranges), err));
    hr_digest_add_number(digest, hr_file_size(file));
    hr_digest_add(digest, ends, 2 * size);
    return HR_OK;
}

static hr_status identify(hr_file *data, hr_digest key, hr_digest *out, hr_error *err) {
    *out = key;
    if (hr_file_is_remote(data)) return hr_stamp_file(out, data, err);
    hr_stamp_version(out, hr_file_info(data));
    return hr_digest_file_ends(out, data, err);
}

static index_head head_of(const hr_file_index *index, hr_digest identity) {
    const hr_buffer *sections[] = SECTIONS_OF(index);
    index_head head = {.version = VERSION, .identity = identity};
    memcpy(head.magic, magic, sizeof magic);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        head.sizes[i] = sections[i]->size;
        hr_digest_add(&head.checksum, sections[i]->data, sections[i]->size);
    }
    return head;
}

/* Hidden, so that neither patterns nor listings of the folder take it for data. */
static const char *path_beside(hr_file *data, hr_digest key, hr_arena *arena) {
    const char *path = hr_file_path(data), *folder = hr_path_folder(arena, path);
    if (!folder) return NULL;
    return hr_arena_printf(arena, "%s/.%s.%.8s.offsets", folder, hr_path_name(path),
                           hr_digest_format(key).text);
}

static const char *path_in_cache(hr_file *data, hr_digest key, hr_arena *arena) {
    const char *folder = hr_user_cache_path(arena, "offsets");
    hr_status status = hr_file_is_remote(data) ? hr_stamp_file(&key, data, NULL)
                                               : hr_stamp_path(&key, hr_file_path(data), NULL);
    return folder && status == HR_OK ? hr_path_join(arena, folder, hr_digest_format(key).text) : NULL;
}

static bool read_index(hr_file *file, hr_digest identity, hr_file_index *out) {
    index_head stored;
    if (hr_file_read(file, 0, sizeof stored, &stored, NULL) != HR_OK) return false;
    if (memcmp(&stored.identity, &identity, sizeof identity) != 0) return false;
    hr_buffer *sections[] = SECTIONS_OF(out);
    uint64_t offset = sizeof stored;
    for (size_t i = 0; i < SECTION_COUNT; offset += stored.sizes[i++]) {
        if (stored.sizes[i] > hr_file_size(file) - offset) return false;
        void *into = hr_buffer_extend(sections[i], stored.sizes[i]);
        if (!into || hr_file_read(file, offset, stored.sizes[i], into, NULL) != HR_OK) return false;
    }
    index_head expected = head_of(out, identity);
    return offset == hr_file_size(file) && memcmp(&stored, &expected, sizeof stored) == 0;
}

static bool load_from(const char *path, hr_file *data, hr_digest identity, hr_file_index *out) {
    hr_file *file;
    if (!path || hr_file_open(path, &file, NULL) != HR_OK) return false;
    bool is_good = read_index(file, identity, out) && hr_offsets_restore(&out->offsets, hr_file_size(data));
    hr_file_close(file);
    if (!is_good) hr_file_index_free(out);
    return is_good;
}

bool hr_file_index_load(hr_file *data, hr_digest key, hr_file_index *out) {
    hr_digest identity;
    if (hr_file_size(data) < SMALLEST_DATA || identify(data, key, &identity, NULL) != HR_OK) return false;
    hr_arena arena = {0};
    bool is_loaded =
        (!hr_file_is_remote(data) && load_from(path_beside(data, key, &arena), data, identity, out)) ||
        load_from(path_in_cache(data, key, &arena), data, identity, out);
    hr_arena_free(&arena);
    return is_loaded;
}

/* Processes that race each publish a whole file of the same bytes. */
static hr_status save_to(const char *path, const hr_file_index *index, const index_head *head,
                         hr_error *err) {
    const hr_buffer *sections[] = SECTIONS_OF(index);
    hr_staged_file *file;
    HR_TRY(hr_staged_create(path, &file, err));
    hr_status status = hr_staged_write(file, 0, head, sizeof *head, err);
    uint64_t offset = sizeof *head;
    for (size_t i = 0; i < SECTION_COUNT && status == HR_OK; offset += sections[i++]->size)
        status = hr_staged_write(file, offset, sections[i]->data, sections[i]->size, err);
    if (status == HR_OK) status = hr_staged_finish(file, err);
    if (status == HR_OK) status = hr_staged_publish(file, true, err);
    hr_staged_free(file);
    return status;
}

static hr_status save_somewhere(hr_file *data, hr_digest key, const hr_file_index *index, hr_arena *arena,
                                hr_error *err) {
    hr_digest identity;
    HR_TRY(identify(data, key, &identity, err));
    index_head head = head_of(index, identity);
    const char *beside = path_beside(data, key, arena);
    if (!beside) return hr_fail_memory(err);
    hr_status status = hr_file_is_remote(data) ? hr_fail(err, HR_ERR_IO, "there is no folder for caches")
                                               : save_to(beside, index, &head, err);
    const char *cached = status == HR_OK ? NULL : path_in_cache(data, key, arena);
    const char *folder = cached ? hr_path_folder(arena, cached) : NULL;
    if (!folder) return status;
    HR_TRY(hr_make_folders(folder, err));
    return save_to(cached, index, &head, err);
}

/* Where times are kept in whole seconds, a file that has just changed could change again unnoticed. */
static bool is_too_fresh(const struct stat *info) {
    return info->st_ctim.tv_nsec == 0 && llabs(time(NULL) - info->st_ctim.tv_sec) <= COARSEST_CLOCK_SECONDS;
}

hr_status hr_file_index_save(hr_file *data, hr_digest key, const hr_file_index *index, hr_error *err) {
    if (hr_file_size(data) < SMALLEST_DATA || is_too_fresh(hr_file_info(data))) return HR_OK;
    hr_arena arena = {0};
    hr_status status = save_somewhere(data, key, index, &arena, err);
    hr_arena_free(&arena);
    return status;
}

void hr_file_index_free(hr_file_index *index) {
    hr_offsets_free(&index->offsets);
    hr_buffer_free(&index->summary);
    hr_buffer_free(&index->fault);
}
