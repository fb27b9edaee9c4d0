/* WebDataset's conventions: the members of a sample are KEY.SUFFIX, and a suffix says what its member holds.
 */
#ifndef HR_DATASET_CONTAINERS_TAR_MEMBERS_H
#define HR_DATASET_CONTAINERS_TAR_MEMBERS_H

#include "core/buffer.h"
#include "core/schema.h"

typedef enum {
    HR_MEMBER_BYTES,
    HR_MEMBER_PICTURE, /* bytes under any picture's extension */
    HR_MEMBER_TEXT,
    HR_MEMBER_INTEGER, /* in decimal */
    HR_MEMBER_NPY,
    HR_MEMBER_EXAMPLE, /* an Example of one feature, for arrays of strings or bytes */
    HR_MEMBER_KEY,     /* no member: the sample's key */
} hr_member_form;

/* How one column is stored. */
typedef struct {
    const char *suffix; /* in lower case, without a last ".gz" */
    hr_member_form form;
} hr_member;

/* Where the key ends: at the first dot after the last slash. 0 if the member belongs to no sample. */
size_t hr_member_key_length(const char *name);

/* Lowers its case and cuts a last ".gz" off. Returns whether there was one. */
bool hr_member_tidy_suffix(char *suffix);

/* By what follows the suffix's last dot. A picture is HR_MEMBER_BYTES. */
hr_member_form hr_member_form_of(const char *suffix);

bool hr_is_picture_extension(const char *extension);
const char *hr_picture_extension_of(hr_span bytes);

/* The members that we store a schema's columns in. NULL when memory is short. */
hr_member *hr_members_of_schema(const hr_schema *schema, hr_arena *arena);

HR_MUST_USE hr_status hr_member_write(hr_member_form form, const hr_column *column, const hr_tensor *value,
                                      hr_arena *scratch, hr_buffer *out, hr_error *err);

/* The value may point into `bytes`. */
HR_MUST_USE hr_status hr_member_read(hr_member_form form, const hr_column *column, hr_span bytes,
                                     hr_arena *arena, hr_tensor *out, hr_error *err);

/* Replaces the bytes of a ".gz" member by what they unpack to, and adds that to the count of its row. */
HR_MUST_USE hr_status hr_member_inflate(hr_span *bytes, size_t *unpacked_in_row, hr_arena *arena,
                                        hr_error *err);

#endif
