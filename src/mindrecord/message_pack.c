/* msgpack-c's parser, with our own callbacks. Its ready-made ones call malloc() for as many entries as a
 * record claims, so five damaged bytes would look like a lack of memory. */
#include "mindrecord/message_pack.h"

#include "core/bytes.h"

#include <msgpack.h>
#include <msgpack/unpack_define.h>

enum { GO_ON = 0, FINISHED = 1, STOP = -1 };

typedef struct {
    hr_place_of_key_fn *place_of;
    void *context;
    hr_arena *arena;
    size_t entries_left;       /* that arrays may still claim: each takes a byte of the record at least */
    const hr_token *outer_map; /* on the parser's stack */
    bool lacks_memory;
} reading;

static hr_token on_root(reading *state) {
    (void)state;
    return (hr_token){0};
}

#define ON_NUMBER(name, type, token_kind, bits)                                                              \
    static int name(reading *state, type value, hr_token *out) {                                             \
        (void)state;                                                                                         \
        *out = (hr_token){.kind = (token_kind), .number = (uint64_t)(bits)};                                 \
        return GO_ON;                                                                                        \
    }

ON_NUMBER(on_uint8, uint8_t, HR_TOKEN_UNSIGNED, value)
ON_NUMBER(on_uint16, uint16_t, HR_TOKEN_UNSIGNED, value)
ON_NUMBER(on_uint32, uint32_t, HR_TOKEN_UNSIGNED, value)
ON_NUMBER(on_uint64, uint64_t, HR_TOKEN_UNSIGNED, value)
ON_NUMBER(on_int8, int8_t, HR_TOKEN_SIGNED, value)
ON_NUMBER(on_int16, int16_t, HR_TOKEN_SIGNED, value)
ON_NUMBER(on_int32, int32_t, HR_TOKEN_SIGNED, value)
ON_NUMBER(on_int64, int64_t, HR_TOKEN_SIGNED, value)
ON_NUMBER(on_float, float, HR_TOKEN_FLOAT32, hr_load_u32le(&value))
ON_NUMBER(on_double, double, HR_TOKEN_FLOAT64, hr_load_u64le(&value))

static int on_str(reading *state, const char *record, const char *text, unsigned length, hr_token *out) {
    (void)state;
    *out = (hr_token){HR_TOKEN_STRING, length, .text = (const uint8_t *)(length ? text : record)};
    return GO_ON;
}

static int on_other(hr_token *out) {
    *out = (hr_token){.kind = HR_TOKEN_OTHER};
    return GO_ON;
}

#define on_nil(state, out) on_other(out)
#define on_true(state, out) on_other(out)
#define on_false(state, out) on_other(out)
#define on_bin(state, record, bytes, length, out) on_other(out)
#define on_ext(state, record, bytes, length, out) on_other(out)

static int on_array(reading *state, unsigned length, hr_token *out) {
    if (!state->outer_map || length > state->entries_left) return STOP;
    state->entries_left -= length;
    *out = (hr_token){HR_TOKEN_ARRAY, .numbers = hr_arena_alloc(state->arena, length * sizeof(uint64_t))};
    state->lacks_memory = !out->numbers;
    return out->numbers ? GO_ON : STOP;
}

static int on_array_item(reading *state, hr_token *array, hr_token item) {
    (void)state;
    if (item.kind != HR_TOKEN_UNSIGNED) array->kind = HR_TOKEN_OTHER;
    array->numbers[array->length++] = item.number;
    return GO_ON;
}

static int on_map(reading *state, unsigned length, hr_token *out) {
    (void)length;
    if (!state->outer_map) state->outer_map = out;
    return on_other(out);
}

static int on_map_item(reading *state, const hr_token *map, hr_token key, hr_token value) {
    if (map != state->outer_map || key.kind != HR_TOKEN_STRING) return GO_ON;
    hr_token *place = state->place_of(state->context, (hr_span){key.text, key.length});
    if (place) *place = value;
    return GO_ON;
}

#define msgpack_unpack_struct(name) struct parser##name
#define msgpack_unpack_func(result, name) static inline result parser##name
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_object hr_token
#define msgpack_unpack_user reading
#include <msgpack/unpack_template.h>

hr_status hr_read_message_pack_map(hr_span record, hr_place_of_key_fn *place_of, void *context,
                                   hr_arena *arena, hr_error *err) {
    struct parser_context parser;
    parser.user = (reading){place_of, context, arena, .entries_left = record.size};
    parser_init(&parser);
    size_t used = 0;
    int result = parser_execute(&parser, (const char *)record.data, record.size, &used);
    if (parser.user.lacks_memory) return hr_fail_memory(err);
    if (result == FINISHED && used == record.size && parser.user.outer_map) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the raw record is not one MessagePack map");
}
