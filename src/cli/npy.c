#include "npy.h"

#include "command.h"

#include <errno.h>
#include <headrace/unstable.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

hr_status make_folders(const char *path, hr_error *err) {
    char partial[PATH_MAX];
    for (size_t end = 1, length = strlen(path); end <= length; end++) {
        if (end < length && path[end] != '/') continue;
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return fail(err, HR_ERR_IO, "%s: cannot create the folder: %s", partial, strerror(errno));
    }
    return HR_OK;
}

/* A column's name comes from the data, so a slash in it must not become a folder. */
static void escape_name(char *out, size_t size, const char *name) {
    size_t used = 0;
    for (; *name && used + 4 < size; name++)
        used +=
            (size_t)snprintf(out + used, size - used, *name == '/' || *name == '%' ? "%%%02X" : "%c", *name);
    out[used] = '\0';
}

hr_status save_npy(const char *folder, uint64_t line, const char *column, const hr_tensor *value,
                   bool batched, hr_error *err) {
    if (value->dtype == HR_STRING || (value->dtype != HR_BYTES && value->shape.rank <= batched)) return HR_OK;
    char name[2 * NAME_MAX],
        path[2 * PATH_MAX]; /* anything cut short here is too long for the system as well */
    escape_name(name, sizeof name, column);
    snprintf(path, sizeof path, "%s/%" PRIu64 ".%s.npy", folder, line, name);
    if (value->dtype != HR_BYTES) return hr_save_npy(path, value, false, err);
    const hr_span *spans = value->data;
    hr_status status = HR_OK;
    for (size_t i = 0; status == HR_OK && i < hr_shape_count(&value->shape); i++) {
        if (value->shape.rank > 0)
            snprintf(path, sizeof path, "%s/%" PRIu64 ".%s.%zu.npy", folder, line, name, i);
        hr_tensor bytes = {HR_U8, {1, {(int64_t)spans[i].size}}, (void *)spans[i].data};
        status = hr_save_npy(path, &bytes, false, err);
    }
    return status;
}
