#include "transforms/text/bpe.h"

enum { FIRST_STAND_IN = 0x100, STAND_IN_COUNT = 68, NONE = -1 };

/* A token of a word, at the place of its first byte. */
typedef struct hr_bpe_part {
    int32_t id;
    int32_t made_by;        /* a rank, or NONE for a single byte */
    int32_t next_rank;      /* of the rule that would merge it with the next, or NONE */
    int32_t previous, next; /* places */
} part;

/* A binary heap of rank << 32 | place, so that the time for a long word is not quadratic. */
typedef struct {
    uint64_t *items;
    size_t count;
} queue;

static void push(queue *heap, uint64_t item) {
    size_t at = heap->count++;
    for (; at > 0 && heap->items[(at - 1) / 2] > item; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

static uint64_t pop(queue *heap) {
    uint64_t least = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && heap->items[child + 1] < heap->items[child];
        if (last <= heap->items[child]) break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return least;
}

static void offer_merge(const hr_bpe *self, part *parts, int32_t at, queue *heap) {
    int32_t pair[2] = {parts[at].id, parts[parts[at].next].id};
    parts[at].next_rank = hr_token_find(&self->ranks, (hr_span){(const uint8_t *)pair, sizeof pair})->id;
    if (parts[at].next_rank != NONE) push(heap, (uint64_t)parts[at].next_rank << 32 | (uint32_t)at);
}

static hr_status merge(const hr_bpe *self, hr_span word, hr_bpe_room *room, hr_error *err) {
    if (word.size > room->capacity) {
        room->capacity = HR_MAX(word.size, 2 * room->capacity + 32);
        room->parts = hr_arena_alloc(room->arena, room->capacity * sizeof *room->parts);
        room->queue = hr_arena_alloc(room->arena, 2 * room->capacity * sizeof *room->queue);
    }
    if (!room->parts || !room->queue) return hr_fail_memory(err);
    part *parts = room->parts;
    queue heap = {room->queue, 0}; /* a merge takes one item and adds at most two */
    int32_t size = (int32_t)word.size;
    for (int32_t at = 0; at < size; at++) {
        parts[at] = (part){self->of_byte[word.data[at]].id, NONE, NONE, at - 1, at + 1};
        if (at > 0) offer_merge(self, parts, at - 1, &heap);
    }
    while (heap.count) {
        uint64_t item = pop(&heap);
        int32_t rank = (int32_t)(item >> 32), at = (int32_t)(uint32_t)item;
        part *left = &parts[at];
        if (left->next_rank != rank) continue; /* one of the two has merged with another since */
        part *right = &parts[left->next];
        *left = (part){self->merged[rank].id, rank, NONE, left->previous, right->next};
        right->next_rank = NONE;
        if (left->previous != NONE) offer_merge(self, parts, left->previous, &heap);
        if (left->next == size) continue;
        parts[left->next].previous = at;
        offer_merge(self, parts, at, &heap);
    }
    return HR_OK;
}

hr_status hr_bpe_add_word(const hr_bpe *self, hr_span word, hr_bpe_room *room, hr_tokens *out,
                          hr_error *err) {
    int32_t rank = hr_token_find(&self->whole_words, word)->id;
    if (rank != NONE) {
        hr_tokens_add(out, self->merged[rank], 0, 0);
        return HR_OK;
    }
    HR_TRY(merge(self, word, room, err));
    for (size_t at = 0; at < word.size; at = (size_t)room->parts[at].next) {
        rank = room->parts[at].made_by;
        hr_tokens_add(out, rank == NONE ? self->of_byte[word.data[at]] : self->merged[rank], 0, 0);
    }
    return HR_OK;
}

/* Such a byte is spelled as its own character of Latin-1. The others get U+0100 and on, in order. */
static bool is_printable(int byte) {
    return (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
}

static hr_status find_token(const hr_bpe *self, hr_span text, hr_token *out, hr_error *err) {
    const hr_token_slot *slot = hr_token_find(&self->vocabulary.table, text);
    if (slot->id == HR_NO_TOKEN)
        return hr_fail(err, HR_ERR_INVALID, "\"%.*s\" is not in the vocabulary", HR_QUOTED(text));
    *out = (hr_token){hr_token_key(&self->vocabulary.table, slot), slot->id};
    return HR_OK;
}

hr_status hr_bpe_begin(hr_bpe *self, size_t most_rules, hr_arena *arena, hr_error *err) {
    UChar32 stand_in = FIRST_STAND_IN;
    for (int byte = 0; byte < 256; byte++) {
        UChar32 code = is_printable(byte) ? byte : stand_in++;
        uint8_t spelling[U8_MAX_LENGTH];
        size_t size = 0;
        U8_APPEND_UNSAFE(spelling, size, code);
        if (find_token(self, (hr_span){spelling, size}, &self->of_byte[byte], err) != HR_OK)
            return hr_fail(err, HR_ERR_INVALID,
                           "the vocabulary has no token for the byte 0x%02X, so it is not byte-level", byte);
    }
    self->pairs = hr_arena_array(arena, most_rules + 1, sizeof *self->pairs);
    self->merged = hr_arena_array(arena, most_rules + 1, sizeof *self->merged);
    if (!self->pairs || !self->merged) return hr_fail_memory(err);
    return hr_token_table_init(&self->ranks, most_rules, arena, err);
}

hr_status hr_bpe_add_rule(hr_bpe *self, hr_span left, hr_span right, hr_arena *arena, hr_error *err) {
    hr_token first, second;
    HR_TRY(find_token(self, left, &first, err));
    HR_TRY(find_token(self, right, &second, err));
    uint8_t *both = hr_arena_alloc(arena, left.size + right.size + 1);
    if (!both) return hr_fail_memory(err);
    memcpy(mempcpy(both, left.data, left.size), right.data, right.size);
    int32_t rank = self->rule_count++, *pair = self->pairs[rank];
    pair[0] = first.id;
    pair[1] = second.id;
    hr_token_table_put(&self->ranks, (hr_span){(const uint8_t *)pair, sizeof *self->pairs}, rank);
    return find_token(self, (hr_span){both, left.size + right.size}, &self->merged[rank], err);
}

/* Returns how many bytes a token spells; 0 if it is no such spelling. */
static size_t spelled_bytes(hr_span token, const uint8_t *stood_for, uint8_t *out) {
    size_t size = 0;
    for (size_t at = 0; at < token.size;) {
        UChar32 code = hr_next_character(token, &at);
        if (code >= FIRST_STAND_IN + STAND_IN_COUNT) return 0;
        out[size++] = code < FIRST_STAND_IN ? (uint8_t)code : stood_for[code - FIRST_STAND_IN];
    }
    return size;
}

/* The bytes of a token need not merge into that token, so each is tried. */
hr_status hr_bpe_finish(hr_bpe *self, hr_arena *arena, hr_error *err) {
    uint8_t stood_for[STAND_IN_COUNT] = {0};
    for (int byte = 0, count = 0; byte < 256; byte++)
        if (!is_printable(byte)) stood_for[count++] = (uint8_t)byte;
    HR_TRY(hr_token_table_init(&self->whole_words, (size_t)self->rule_count, arena, err));
    hr_bpe_room room = {.arena = arena};
    for (int32_t rank = 0; rank < self->rule_count; rank++) {
        uint8_t *bytes = hr_arena_alloc(arena, self->merged[rank].text.size + 1);
        if (!bytes) return hr_fail_memory(err);
        hr_span word = {bytes, spelled_bytes(self->merged[rank].text, stood_for, bytes)};
        if (word.size < 2 || word.size > HR_LONGEST_TEXT) continue;
        HR_TRY(merge(self, word, &room, err));
        if (room.parts[0].next == (int32_t)word.size)
            hr_token_table_put(&self->whole_words, word, room.parts[0].made_by);
    }
    return HR_OK;
}
