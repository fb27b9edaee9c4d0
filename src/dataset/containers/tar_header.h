/* The headers of a tar file: ustar, with the long names and sizes of GNU and PAX. */
#ifndef HR_DATASET_CONTAINERS_TAR_HEADER_H
#define HR_DATASET_CONTAINERS_TAR_HEADER_H

#include "core/buffer.h"
#include "core/error.h"
#include "headrace/tensor.h"

enum { HR_TAR_BLOCK = 512, HR_TAR_LONGEST_NAME = 4095 };

typedef enum {
    HR_TAR_FILE,
    HR_TAR_INDIRECT, /* a link or a sparse file: its bytes do not follow as they are */
    HR_TAR_GLOBAL,   /* PAX records for the whole archive */
    HR_TAR_OTHER,
    HR_TAR_ZEROS, /* a block of the kind that ends an archive */
} hr_tar_kind;

typedef struct {
    hr_tar_kind kind;
    size_t header_size; /* with the extended headers before it */
    uint64_t size;      /* of what follows, without the padding */
    char name[HR_TAR_LONGEST_NAME + 1];
} hr_tar_entry;

/* If `out->header_size` comes to more than `bytes.size`, nothing else is set: call again with that many. */
HR_MUST_USE hr_status hr_tar_parse_entry(hr_span bytes, hr_tar_entry *out, hr_error *err);

static inline uint64_t hr_tar_stride(const hr_tar_entry *entry) {
    return entry->header_size + HR_ROUND_UP(entry->size, HR_TAR_BLOCK);
}

bool hr_tar_header_is_sound(const uint8_t header[HR_TAR_BLOCK]);

/* The value of the last PAX record with this keyword; its `data` is NULL if there is none. */
hr_span hr_pax_find(hr_span records, const char *keyword);

/* A member is begun, its bytes are appended, and it is ended. It must be smaller than 8 GiB, and its name at
 * most 100 bytes. */
size_t hr_tar_begin_member(hr_buffer *out);
void hr_tar_end_member(hr_buffer *out, size_t begun_at, const char *name);

void hr_tar_put_folder(hr_buffer *out, const char *name);

/* A global header with one comment, which every tar program passes over. */
void hr_tar_put_comment(hr_buffer *out, hr_span comment);

#endif
