#include "dataset/file_stamp.h"

#include <stdlib.h>

hr_status hr_stamp_path(hr_digest *stamp, const char *path, hr_error *err) {
    char *absolute = realpath(path, NULL);
    if (!absolute) return hr_fail_errno(err, "%s", path);
    hr_digest_add_text(stamp, absolute);
    free(absolute);
    return HR_OK;
}

void hr_stamp_version(hr_digest *stamp, const struct stat *info) {
    /* Archivers and `cp -p` set the time of modification, but nothing can set the time of change. */
    const int64_t fields[] = {info->st_size, info->st_mtim.tv_sec, info->st_mtim.tv_nsec,
                              info->st_ctim.tv_sec, info->st_ctim.tv_nsec};
    hr_digest_add(stamp, fields, sizeof fields);
}

hr_status hr_stamp_row_file(hr_digest *stamp, const char *path, hr_error *err) {
    if (!path) return hr_fail_memory(err);
    struct stat info;
    if (stat(path, &info) != 0) info = (struct stat){0};
    hr_stamp_version(stamp, &info);
    return HR_OK;
}

hr_status hr_stamp_file(hr_digest *stamp, const hr_file *file, hr_error *err) {
    if (hr_file_is_remote(file)) {
        hr_digest_add(stamp, hr_file_remote_identity(file), sizeof(hr_digest));
        return HR_OK;
    }
    hr_stamp_version(stamp, hr_file_info(file));
    return hr_stamp_path(stamp, hr_file_path(file), err);
}
