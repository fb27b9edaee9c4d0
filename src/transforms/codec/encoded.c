#include "transforms/codec/encoded.h"

hr_status hr_encoded_read(const hr_encoded *encoded, size_t offset, size_t size, hr_arena *arena,
                          const uint8_t **out, hr_error *err) {
    assert(offset + size <= encoded->bytes.size);
    if (!encoded->extent.file) {
        *out = encoded->bytes.data + offset;
        return HR_OK;
    }
    uint8_t *copy = hr_arena_alloc(arena, size);
    *out = copy;
    return copy ? hr_file_read(encoded->extent.file, encoded->extent.offset + offset, size, copy, err)
                : hr_fail_memory(err);
}

hr_status hr_encoded_read_all(hr_encoded *encoded, hr_arena *arena, hr_error *err) {
    if (encoded->extent.file)
        HR_TRY(hr_encoded_read(encoded, 0, encoded->bytes.size, arena, &encoded->bytes.data, err));
    encoded->extent.file = NULL;
    return HR_OK;
}
