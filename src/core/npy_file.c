/* Saving an array as a .npy file of its own, without a copy of it in memory. */
#include "core/npy.h"
#include "core/stream_file.h"
#include "core/url.h"
#include "headrace/unstable.h"

typedef struct {
    const hr_tensor *array;
    hr_buffer header;
} npy_file;

static bool write_array(FILE *stream, const void *context) {
    const npy_file *file = context;
    const hr_tensor *array = file->array;
    size_t count = hr_shape_count(&array->shape);
    fwrite(file->header.data, 1, file->header.size, stream);
    if (array->dtype != HR_BF16)
        return count == 0 || fwrite(array->data, hr_dtype_size(array->dtype), count, stream) == count;
    for (size_t i = 0; i < count; i++) {
        float widened = (float)hr_tensor_number(array, i);
        if (fwrite(&widened, sizeof widened, 1, stream) != 1) return false;
    }
    return true;
}

hr_status hr_save_npy(const char *path, const hr_tensor *array, bool is_synced, hr_error *err) {
    if (hr_is_url(path))
        return hr_fail(err, HR_ERR_INVALID, "%s: this must be a local file, not a URL", path);
    if (hr_dtype_is_span(array->dtype))
        return hr_fail(err, HR_ERR_TYPE, "%s: only numbers can be saved, not %s", path,
                       hr_dtype_name(array->dtype));
    npy_file file = {array, {0}};
    hr_npy_write_header(array->dtype == HR_BF16 ? HR_F32 : array->dtype, &array->shape, &file.header);
    hr_status status =
        file.header.failed ? hr_fail_memory(err) : hr_write_stream(path, is_synced, write_array, &file, err);
    hr_buffer_free(&file.header);
    return status;
}
