/* A record of a TFRecord file: its length, a checksum of that, its bytes, and a checksum of those. */
#ifndef HR_DATASET_CONTAINERS_TFRECORD_FRAME_H
#define HR_DATASET_CONTAINERS_TFRECORD_FRAME_H

#include "core/bytes.h"
#include "core/crc32c.h"

enum { HR_TFRECORD_LENGTH = 8, HR_TFRECORD_HEAD = 12, HR_TFRECORD_TAIL = 4 };

/* What is stored for a CRC-32C. */
static inline uint32_t hr_tfrecord_mask(uint32_t crc) {
    return (crc >> 15 | crc << 17) + 0xA282EAD8;
}

static inline uint32_t hr_tfrecord_checksum(const void *data, size_t size) {
    return hr_tfrecord_mask(hr_crc32c(0, data, size));
}

static inline bool hr_tfrecord_head_is_sound(const uint8_t head[HR_TFRECORD_HEAD]) {
    return hr_load_u32le(head + HR_TFRECORD_LENGTH) == hr_tfrecord_checksum(head, HR_TFRECORD_LENGTH);
}

#endif
