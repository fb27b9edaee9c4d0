/* CRC-32C (Castagnoli), by the processor's own instruction where it has one. */
#ifndef HR_CORE_CRC32C_H
#define HR_CORE_CRC32C_H

#include "core/common.h"

/* Goes on from `crc`, which is 0 at the start. */
uint32_t hr_crc32c(uint32_t crc, const void *data, size_t size);

/* What it chooses between. The scalar one is the definition; the other exists on x86-64 only. */
uint32_t hr_crc32c_scalar(uint32_t crc, const void *data, size_t size);
uint32_t hr_crc32c_avx2(uint32_t crc, const void *data, size_t size);

#endif
