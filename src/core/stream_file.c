#include "core/stream_file.h"

#include "core/staged_file.h"

#include <sys/stat.h>

/* Messages name `path`. */
static hr_status write_in_place(const char *opened_path, const char *path, hr_stream_fn fill,
                                const void *context, hr_error *err) {
    FILE *stream = fopen(opened_path, "we");
    if (!stream) return hr_fail_errno(err, "%s: cannot write", path);
    bool is_written = fill(stream, context) && !ferror(stream);
    return fclose(stream) == 0 && is_written ? HR_OK : hr_fail_errno(err, "%s: cannot write", path);
}

hr_status hr_write_stream(const char *path, bool is_synced, hr_stream_fn fill, const void *context,
                          hr_error *err) {
    struct stat info;
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return write_in_place(path, path, fill, context, err);
    hr_staged_file *file;
    HR_TRY(hr_staged_create(path, &file, err));
    hr_status status = write_in_place(hr_staged_hidden_path(file), path, fill, context, err);
    if (status == HR_OK)
        status = is_synced ? hr_staged_commit(file, true, err) : hr_staged_commit_unsynced(file, true, err);
    hr_staged_free(file);
    return status;
}
