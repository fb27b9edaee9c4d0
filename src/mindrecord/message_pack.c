#include "mindrecord/message_pack.h"

/* Takes 1 << size_code bytes. */
static uint64_t read_unsigned(hr_cursor *cursor, int size_code) {
    switch (size_code) {
    case 0: return hr_read_u8(cursor);
    case 1: return hr_read_u16be(cursor);
    case 2: return hr_read_u32be(cursor);
    default: return hr_read_u64be(cursor);
    }
}

static uint64_t read_sign_extended(hr_cursor *cursor, int size_code) {
    uint64_t sign = (uint64_t)1 << ((8 << size_code) - 1);
    return (read_unsigned(cursor, size_code) ^ sign) - sign;
}

static hr_token with_number(hr_token_kind kind, uint64_t number) {
    return (hr_token){.kind = kind, .number = number};
}

static hr_token with_bytes(hr_token_kind kind, hr_cursor *cursor, uint64_t size) {
    return (hr_token){.kind = kind, .bytes = {hr_read_bytes(cursor, size), size}};
}

/* The specification's table of first bytes, in its order. */
static hr_token read_tagged(hr_cursor *cursor, uint8_t tag) {
    if (tag <= 0x7F) return with_number(HR_TOKEN_UNSIGNED, tag);
    if (tag <= 0x8F) return with_number(HR_TOKEN_MAP, tag - 0x80);
    if (tag <= 0x9F) return with_number(HR_TOKEN_ARRAY, tag - 0x90);
    if (tag <= 0xBF) return with_bytes(HR_TOKEN_STRING, cursor, tag - 0xA0);
    if (tag == 0xC1) return with_number(HR_TOKEN_NONE, 0);
    if (tag <= 0xC3) return with_number(HR_TOKEN_OTHER, 0);
    if (tag <= 0xC6) return with_bytes(HR_TOKEN_OTHER, cursor, read_unsigned(cursor, tag - 0xC4));
    if (tag <= 0xC9) return with_bytes(HR_TOKEN_OTHER, cursor, 1 + read_unsigned(cursor, tag - 0xC7));
    if (tag == 0xCA) return with_number(HR_TOKEN_FLOAT32, hr_read_u32be(cursor));
    if (tag == 0xCB) return with_number(HR_TOKEN_FLOAT64, hr_read_u64be(cursor));
    if (tag <= 0xCF) return with_number(HR_TOKEN_UNSIGNED, read_unsigned(cursor, tag - 0xCC));
    if (tag <= 0xD3) return with_number(HR_TOKEN_SIGNED, read_sign_extended(cursor, tag - 0xD0));
    if (tag <= 0xD8) return with_bytes(HR_TOKEN_OTHER, cursor, 1 + (1u << (tag - 0xD4)));
    if (tag <= 0xDB) return with_bytes(HR_TOKEN_STRING, cursor, read_unsigned(cursor, tag - 0xD9));
    if (tag <= 0xDD) return with_number(HR_TOKEN_ARRAY, read_unsigned(cursor, 1 + tag - 0xDC));
    if (tag <= 0xDF) return with_number(HR_TOKEN_MAP, read_unsigned(cursor, 1 + tag - 0xDE));
    return with_number(HR_TOKEN_SIGNED, (uint64_t)tag - 0x100);
}

hr_token hr_read_token(hr_cursor *cursor) {
    hr_token token = read_tagged(cursor, hr_read_u8(cursor));
    if (token.kind == HR_TOKEN_NONE) cursor->failed = true;
    return cursor->failed ? with_number(HR_TOKEN_NONE, 0) : token;
}

static uint64_t values_within(const hr_token *token) {
    if (token->kind == HR_TOKEN_MAP) return 2 * token->number;
    return token->kind == HR_TOKEN_ARRAY ? token->number : 0;
}

hr_token hr_read_whole_token(hr_cursor *cursor) {
    hr_token token = hr_read_token(cursor);
    if (token.kind != HR_TOKEN_ARRAY && token.kind != HR_TOKEN_MAP) return token;

    /* A count rather than recursion, so that no depth of nesting can exhaust the stack. */
    size_t start = cursor->position;
    for (uint64_t unread = values_within(&token); unread > 0 && !cursor->failed; unread--) {
        hr_token inner = hr_read_token(cursor);
        unread += values_within(&inner);
        if (unread - 1 > hr_cursor_left(cursor)) cursor->failed = true;
    }
    token.bytes = (hr_span){cursor->data + start, cursor->position - start};
    return token;
}
