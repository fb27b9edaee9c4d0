/* Reading MessagePack in place. msgpack-c, which writes it for us, allocates for every record that it reads,
 * and as much as the record claims to need. */
#ifndef HR_MINDRECORD_MESSAGE_PACK_H
#define HR_MINDRECORD_MESSAGE_PACK_H

#include "core/bytes.h"
#include "headrace/tensor.h"

typedef enum {
    HR_TOKEN_NONE, /* nothing was read */
    HR_TOKEN_UNSIGNED,
    HR_TOKEN_SIGNED,
    HR_TOKEN_FLOAT32,
    HR_TOKEN_FLOAT64,
    HR_TOKEN_STRING,
    HR_TOKEN_ARRAY,
    HR_TOKEN_MAP,
    HR_TOKEN_OTHER,
} hr_token_kind;

typedef struct {
    hr_token_kind kind;
    uint64_t number; /* an integer, the bits of a float, or how many entries an array or map has */
    hr_span bytes;   /* of a string; after hr_read_whole_token(), also the entries of an array or map */
} hr_token;

/* Reads a value, but leaves the entries of an array or map to be read next. */
hr_token hr_read_token(hr_cursor *cursor);

/* Reads a value with everything that it holds. */
hr_token hr_read_whole_token(hr_cursor *cursor);

#endif
