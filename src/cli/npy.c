#include "npy.h"

#include "command.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PREAMBLE_BYTES = 10, HEADER_ALIGNMENT = 64 };

/* NumPy has no bfloat16, so it is saved as the float32 of the same value. */
static const char *const type_codes[] = {
    [HR_BOOL] = "|b1", [HR_I8] = "|i1",  [HR_U8] = "|u1",  [HR_I16] = "<i2", [HR_U16] = "<u2",
    [HR_I32] = "<i4",  [HR_U32] = "<u4", [HR_I64] = "<i8", [HR_U64] = "<u8", [HR_F16] = "<f2",
    [HR_BF16] = "<f4", [HR_F32] = "<f4", [HR_F64] = "<f8",
};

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

static void write_header(FILE *file, const hr_tensor *array) {
    char text[512];
    int length = snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                          type_codes[array->dtype]);
    for (int axis = 0; axis < array->shape.rank; axis++)
        length += snprintf(text + length, sizeof text - length, "%" PRId64 ",", array->shape.dims[axis]);
    length += snprintf(text + length, sizeof text - length, ")}");
    int padded = length + HEADER_ALIGNMENT - (PREAMBLE_BYTES + length) % HEADER_ALIGNMENT;
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, padded & 0xFF, padded >> 8, padded - 1, text);
}

static bool write_file(const char *path, const hr_tensor *array) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    write_header(file, array);
    size_t count = hr_shape_count(&array->shape);
    if (array->dtype != HR_BF16 && count) fwrite(array->data, hr_dtype_size(array->dtype), count, file);
    for (size_t i = 0; array->dtype == HR_BF16 && i < count; i++) {
        float widened = (float)hr_tensor_number(array, i);
        fwrite(&widened, sizeof widened, 1, file);
    }
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

/* Through a hidden file, so that a failure leaves the old one. */
static bool replace_file(const char *path, const hr_tensor *array) {
    const char *slash = strrchr(path, '/');
    char hidden[2 * PATH_MAX];
    snprintf(hidden, sizeof hidden, "%.*s.headrace-%d.npy", slash ? (int)(slash + 1 - path) : 0, path,
             (int)getpid());
    if (write_file(hidden, array) && rename(hidden, path) == 0) return true;
    int cause = errno;
    remove(hidden);
    errno = cause;
    return false;
}

hr_status write_array(const char *path, const hr_tensor *array, hr_error *err) {
    struct stat info; /* the path may be a device, or a link such as /dev/stdout */
    bool is_special = lstat(path, &info) == 0 && !S_ISREG(info.st_mode);
    if (is_special ? write_file(path, array) : replace_file(path, array)) return HR_OK;
    return fail(err, HR_ERR_IO, "%s: cannot write: %s", path, strerror(errno));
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
    if (value->dtype != HR_BYTES) return write_array(path, value, err);
    const hr_span *spans = value->data;
    hr_status status = HR_OK;
    for (size_t i = 0; status == HR_OK && i < hr_shape_count(&value->shape); i++) {
        if (value->shape.rank > 0)
            snprintf(path, sizeof path, "%s/%" PRIu64 ".%s.%zu.npy", folder, line, name, i);
        status =
            write_array(path, &(hr_tensor){HR_U8, {1, {(int64_t)spans[i].size}}, (void *)spans[i].data}, err);
    }
    return status;
}
