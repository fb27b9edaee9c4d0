#include "dataset/sources/audio/sound_files.h"

#include "core/limits.h"
#include "core/path.h"
#include "dataset/file_stamp.h"
#include "transforms/audio/sound_file.h"

void hr_sound_files_name_row(const hr_source *source, uint64_t row, hr_error *err) {
    const hr_sound_files *files = (const hr_sound_files *)source;
    const char *slash = hr_path_has_suffix(files->root, "/") ? "" : "/";
    hr_error_prefix(err, "%s%s%s: row %" PRIu64, files->root, slash, files->names[row], row);
}

bool hr_sound_files_digest(hr_source *source, hr_digest *digest) {
    hr_digest_add(digest, &((hr_sound_files *)source)->listing, sizeof(hr_digest));
    return true;
}

unsigned hr_sound_files_revision(const hr_column *column) {
    return column->dtype == HR_F32 ? 1 : 0; /* the waveform, which is corrected whenever decode_audio is */
}

hr_status hr_sound_files_stamp(hr_source *source, hr_digest *stamp, hr_error *err) {
    const hr_sound_files *files = (const hr_sound_files *)source;
    hr_sound_files_digest(source, stamp);
    hr_status status = hr_stamp_path(stamp, files->root, err);
    hr_arena scratch = {0};
    for (uint64_t row = 0; row < source->rows && status == HR_OK; row++) {
        hr_arena_reset(&scratch);
        const char *path = hr_path_join(&scratch, files->root, files->names[row]);
        struct stat info;
        if (!path) status = hr_fail_memory(err);
        if (path && stat(path, &info) == 0) hr_stamp_version(stamp, &info);
        hr_digest_add_number(stamp, row); /* so that it matters which file is missing */
    }
    hr_arena_free(&scratch);
    return status;
}

hr_status hr_sound_files_start(hr_sound_files *files, const char *root, size_t most_rows, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_FILES, most_rows))
        return hr_fail_limit(err, HR_LIMIT_FILES, "%s: there are %zu files", root, most_rows);
    files->root = root;
    files->names = hr_arena_array(&files->base.arena, most_rows + 1, sizeof *files->names);
    return files->names ? HR_OK : hr_fail_memory(err);
}

void hr_sound_files_add(hr_sound_files *files, const char *name) {
    files->names[files->base.rows++] = name;
    hr_digest_add_text(&files->listing, name);
}

hr_status hr_sound_files_blame(const hr_source *source, uint64_t row, hr_status status, hr_error *err) {
    if (status != HR_OK) source->methods->name_row(source, row, err);
    return status;
}

hr_status hr_sound_files_read(const hr_sound_files *files, const hr_row_request *request, hr_span *out,
                              hr_error *err) {
    const char *path = hr_path_join(request->arena, files->root, files->names[request->row]);
    if (!path) return hr_fail_memory(err);
    hr_status status = hr_read_file_within(path, HR_LIMIT_ROW_BYTES, request->arena, out, err);
    if (status != HR_OK) hr_error_append(err, " (row %" PRIu64 ")", request->row);
    return status;
}

hr_status hr_sound_files_decode(const hr_sound_files *files, const hr_row_request *request, hr_tensor *values,
                                hr_error *err) {
    if (!request->wanted[0] && !request->wanted[1]) return HR_OK;
    hr_span bytes;
    HR_TRY(hr_sound_files_read(files, request, &bytes, err));
    hr_sound *sound = hr_arena_alloc(request->arena, sizeof *sound);
    if (!sound) return hr_fail_memory(err);
    hr_status status = hr_sound_decode(bytes, false, request->arena, sound, err);
    HR_TRY(hr_sound_files_blame(&files->base, request->row, status, err));
    values[0] = sound->waveform;
    values[1] = (hr_tensor){.dtype = HR_I32, .data = &sound->sample_rate};
    return HR_OK;
}

bool hr_folder_has(const char *folder, const char *name) {
    hr_arena arena = {0};
    const char *path = hr_path_join(&arena, folder, name);
    bool found = path && hr_path_kind_of(path) != HR_PATH_MISSING;
    hr_arena_free(&arena);
    return found;
}
