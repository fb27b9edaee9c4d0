/* Reading a MessagePack map in place. */
#ifndef HR_MINDRECORD_MESSAGE_PACK_H
#define HR_MINDRECORD_MESSAGE_PACK_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/tensor.h"

typedef enum {
    HR_TOKEN_NONE, /* nothing was read */
    HR_TOKEN_UNSIGNED,
    HR_TOKEN_SIGNED,
    HR_TOKEN_FLOAT32,
    HR_TOKEN_FLOAT64,
    HR_TOKEN_STRING,
    HR_TOKEN_ARRAY, /* of unsigned integers only */
    HR_TOKEN_OTHER,
} hr_token_kind;

typedef struct {
    hr_token_kind kind;
    uint32_t length; /* of a string or an array */
    union {
        uint64_t number; /* an integer, or the bits of a float */
        const uint8_t *text;
        uint64_t *numbers;
    };
} hr_token;

/* Where the value of a key goes, or NULL to pass over it. */
typedef hr_token *hr_place_of_key_fn(void *context, hr_span key);

/* Strings point into `record`, and arrays into `arena`. HR_ERR_CORRUPT unless the record is exactly one map.
 */
HR_MUST_USE hr_status hr_read_message_pack_map(hr_span record, hr_place_of_key_fn *place_of, void *context,
                                               hr_arena *arena, hr_error *err);

#endif
