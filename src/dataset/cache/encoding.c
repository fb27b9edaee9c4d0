#include "dataset/cache/encoding.h"

#include "core/bytes.h"
#include "core/limits.h"
#include "core/schema.h"
#include "dataset/cache/flat_value.h"

enum { LARGEST_VALUE = INT32_MAX, SMALLEST_TO_COMPRESS = 128 };
enum { PLAIN = 0, ZSTD_FRAME = 1 };

/* The lengths of the axes follow it, and then the elements. */
typedef struct {
    uint32_t size; /* of the whole */
    uint8_t packing, dtype, rank, unused;
    uint64_t checksum;
} value_header;
static_assert(sizeof(value_header) == 16, "it is stored as it lies in memory");

hr_span hr_encode_cache_key(const hr_cache_key *key, uint8_t room[HR_LONGEST_ENCODED_KEY]) {
    /* Big-endian, so that neighbouring rows are neighbours in the database. */
    hr_store_u64be(room, key->recipe.high);
    hr_store_u64be(room + sizeof(uint64_t), key->recipe.low);
    size_t size = sizeof key->recipe;
    for (size_t i = 0; i < key->word_count; i++, size += sizeof(uint64_t))
        hr_store_u64be(room + size, key->words[i]);
    return (hr_span){room, size};
}

static uint64_t checksum_of(hr_span key, hr_span encoded) {
    hr_digest digest = {0};
    hr_digest_add(&digest, key.data, key.size);
    hr_digest_add(&digest, encoded.data, offsetof(value_header, checksum));
    hr_digest_add(&digest, encoded.data + sizeof(value_header), encoded.size - sizeof(value_header));
    return digest.low;
}

hr_status hr_encode_cache_value(hr_compressor *compressor, hr_span key, const hr_tensor *value,
                                hr_arena *scratch, hr_span *out, hr_error *err) {
    size_t whole = hr_tensor_bytes(value) + hr_spanned_bytes(value);
    if (whole > LARGEST_VALUE)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "a value has %zu bytes; the limit is %d", whole,
                       LARGEST_VALUE);
    HR_TRY(hr_check_bytes(HR_LIMIT_ROW_BYTES, "a value", whole, err));
    hr_span flat;
    HR_TRY(hr_flatten_value(value, scratch, &flat, err));
    size_t dims_size = (size_t)value->shape.rank * sizeof(int64_t), start = sizeof(value_header) + dims_size;
    uint8_t *encoded = hr_arena_alloc(scratch, start + flat.size);
    if (!encoded) return hr_fail_memory(err);

    /* Every hit pays for decompressing, so it has to save a quarter. */
    size_t frame_size = 0;
    if (flat.size >= SMALLEST_TO_COMPRESS)
        frame_size = hr_compress(compressor, flat, encoded + start, flat.size / 4 * 3);
    if (!frame_size && flat.size) memcpy(encoded + start, flat.data, flat.size);

    value_header header = {.size = (uint32_t)(start + (frame_size ? frame_size : flat.size)),
                           .packing = frame_size ? ZSTD_FRAME : PLAIN,
                           .dtype = (uint8_t)value->dtype,
                           .rank = (uint8_t)value->shape.rank};
    memcpy(encoded, &header, sizeof header);
    memcpy(encoded + sizeof header, value->shape.dims, dims_size);
    *out = (hr_span){encoded, header.size};
    hr_store_u64le(encoded + offsetof(value_header, checksum), checksum_of(key, *out));
    return HR_OK;
}

/* Blank values shrink by any ratio, so it is their size that is limited. */
static size_t most_flat_bytes(const hr_tensor *value) {
    size_t most = HR_MIN(hr_limit_value(HR_LIMIT_ROW_BYTES), LARGEST_VALUE), elements;
    if (!hr_shape_bytes(&value->shape, value->dtype, &elements)) return 0;
    return hr_dtype_is_span(value->dtype) ? most : HR_MIN(elements, most);
}

hr_status hr_decode_cache_value(hr_compressor *compressor, hr_span key, hr_span encoded,
                                const hr_column *column, hr_arena *scratch, hr_tensor *out, hr_error *err) {
    value_header header;
    hr_cursor cursor = {.data = encoded.data, .size = encoded.size};
    if (!hr_read_bytes(&cursor, sizeof header)) return hr_fail(err, HR_ERR_CORRUPT, "its size is wrong");
    memcpy(&header, encoded.data, sizeof header);
    if (header.checksum != checksum_of(key, encoded))
        return hr_fail(err, HR_ERR_CORRUPT, "its checksum is wrong");

    hr_tensor value = {.dtype = (hr_dtype)header.dtype, .shape.rank = HR_MIN(header.rank, HR_MAX_RANK)};
    for (int axis = 0; axis < value.shape.rank; axis++)
        value.shape.dims[axis] = (int64_t)hr_read_u64le(&cursor);
    if (cursor.failed || header.rank > HR_MAX_RANK || header.packing > ZSTD_FRAME)
        return hr_fail(err, HR_ERR_CORRUPT, "its header is impossible");
    HR_TRY(hr_column_check_value(column, &value, err));

    hr_span flat = {encoded.data + cursor.position, hr_cursor_left(&cursor)};
    if (header.packing == ZSTD_FRAME)
        HR_TRY(hr_decompress(compressor, flat, most_flat_bytes(&value), scratch, &flat, err));
    HR_TRY(hr_unflatten_value(flat, scratch, &value, err));
    *out = value;
    return HR_OK;
}
