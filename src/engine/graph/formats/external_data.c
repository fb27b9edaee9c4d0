#include "engine/graph/formats/external_data.h"

#include "core/file.h"
#include "core/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool climbs(const char *location) {
    for (const char *part = location; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && memcmp(part, "..", 2) == 0) return true;
        part += length;
    }
    return location[0] == '/';
}

static bool lies_within(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

static hr_status refuse(const char *location, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "its data is at \"%s\", which is outside the model's folder",
                   location);
}

/* Caches of model hubs hold links to files that lie together elsewhere, so the folder that the model itself
 * really lies in counts too. */
static hr_status resolve(const char *model_path, const char *location, hr_arena *arena, char *real,
                         hr_error *err) {
    if (climbs(location)) return refuse(location, err);
    const char *folder = hr_path_folder(arena, model_path);
    const char *path = folder ? hr_path_join(arena, folder, location) : NULL;
    if (!path) return hr_fail_memory(err);
    char real_folder[PATH_MAX], real_model[PATH_MAX];
    if (!realpath(path, real) || !realpath(folder, real_folder) || !realpath(model_path, real_model))
        return hr_fail_errno(err, "%s", path);
    const char *beside_model = hr_path_folder(arena, real_model);
    if (!beside_model) return hr_fail_memory(err);
    bool is_sibling =
        lies_within(real, beside_model) && hr_path_name(real) == real + strlen(beside_model) + 1;
    return lies_within(real, real_folder) || is_sibling ? HR_OK : refuse(location, err);
}

static hr_status read_range(hr_file *file, uint64_t offset, size_t size, hr_arena *arena, void **out,
                            hr_error *err) {
    if (offset > hr_file_size(file) || size > hr_file_size(file) - offset)
        return hr_fail(err, HR_ERR_CORRUPT, "%s ends before the %zu bytes from %" PRIu64, hr_file_path(file),
                       size, offset);
    *out = hr_arena_alloc(arena, size);
    return *out ? hr_file_read(file, offset, size, *out, err) : hr_fail_memory(err);
}

hr_status hr_read_external_data(const char *model_path, const char *location, uint64_t offset, size_t size,
                                hr_arena *arena, void **out, hr_error *err) {
    char real[PATH_MAX];
    hr_file *file;
    HR_TRY(resolve(model_path, location, arena, real, err));
    HR_TRY(hr_file_open(real, &file, err));
    hr_status status = read_range(file, offset, size, arena, out, err);
    hr_file_close(file);
    return status;
}
