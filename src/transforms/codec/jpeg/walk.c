#include "transforms/codec/jpeg/walk.h"

#include "core/bytes.h"
#include "transforms/codec/jpeg/tables.h"

enum { FIRST_RESTART = 0xD0, END_OF_IMAGE = 0xD9 };

/* Some encoders pad the scan a little. More left over than this means that decoding lost step. */
enum { MOST_SPARE_BYTES = 8 };

/* Of a JPEG's size. A little under the 5% that a whole index may cost, which leaves room for the smallest
 * pictures. */
enum { BUDGET_THOUSANDTHS = 48 };

/* The position is checked once an MCU, which reads less than a unit of the lanes can. */
static_assert((int)HR_MAX_MCU_BLOCKS <= (int)HR_UNIT_BLOCKS, "the padding is sized for a unit");

typedef struct {
    const uint8_t *next;
    uint64_t window; /* the unread bits, at the top */
    unsigned count;  /* how many of them come from before `next` */
} bit_reader;

HR_ALWAYS_INLINE void top_up(bit_reader *reader) {
    reader->window |= hr_load_u64be(reader->next) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

HR_ALWAYS_INLINE void consume(bit_reader *reader, unsigned bits) {
    reader->window <<= bits;
    reader->count -= bits;
}

/* A top-up leaves enough for two symbols, so each lookup starts before the top-up that precedes its use. */
HR_ALWAYS_INLINE bool walk_block(bit_reader *reader, const hr_walk_tables *tables, int *dc) {
    size_t index = reader->window >> (64 - HR_SKIP_BITS);
    top_up(reader);
    int code_bits = tables->dc[index].code_bits, value_bits = tables->dc[index].value_bits;
    if (HR_UNLIKELY(code_bits == 0)) {
        hr_huffman_symbol symbol = hr_huffman_search(&tables->dc_code, reader->window);
        if (!symbol.is_valid) return false;
        code_bits = symbol.code_bits;
        value_bits = symbol.value_bits;
    }
    *dc += hr_huffman_value_in(reader->window, code_bits, value_bits);
    if (*dc < -HR_DC_LIMIT || *dc >= HR_DC_LIMIT)
        return false; /* at every block, or it would depend on the spacing */
    consume(reader, (unsigned)(code_bits + value_bits));

    unsigned next = 1;
    do {
        index = reader->window >> (64 - HR_SKIP_BITS);
        top_up(reader);
        hr_skip skip = tables->many[(1 << HR_SKIP_BITS) + index];
        if (HR_UNLIKELY(next + hr_skip_lead(skip) >= 64)) {
            skip = tables->one[index];
            if (!skip) skip = hr_skip_of(hr_huffman_search(&tables->ac_code, reader->window));
        }
        consume(reader, hr_skip_bits(skip));
        next += hr_skip_advance(skip);
    } while (next < 64);
    return next == 64 || next >= HR_SKIP_END_OF_BLOCK;
}

typedef struct {
    hr_span jpeg;
    const hr_jpeg_header *header;
    const hr_walk_tables *tables[3];
    const uint8_t *plain; /* the scan without stuffing; of a restart marker, the FF remains */
    size_t plain_size, scan_end;
    bit_reader reader;
    size_t next_ff, dropped; /* in the JPEG: the first FF that is not yet passed, and how many were */
    hr_seek_point point;
} walker;

static size_t find_ff(hr_span jpeg, size_t from) {
    const uint8_t *found = from < jpeg.size ? memchr(jpeg.data + from, 0xFF, jpeg.size - from) : NULL;
    return found ? (size_t)(found - jpeg.data) : jpeg.size;
}

/* False unless the scan holds the right restart markers, in turn, and is followed by the end marker. */
static bool find_scan_end(walker *state) {
    const hr_jpeg_header *header = state->header;
    const uint8_t *bytes = state->jpeg.data;
    int restarts = 0, mcus = header->mcus.width * header->mcus.height;
    size_t at = find_ff(state->jpeg, header->scan_offset);
    for (; at + 1 < state->jpeg.size; at = find_ff(state->jpeg, at + 2)) {
        if (bytes[at + 1] == 0) continue;
        if (bytes[at + 1] != FIRST_RESTART + restarts % 8) break;
        restarts++;
    }
    state->scan_end = at;
    while (at < state->jpeg.size && bytes[at] == 0xFF) at++;
    int expected = header->restart_interval ? (mcus - 1) / header->restart_interval : 0;
    return at < state->jpeg.size && bytes[at] == END_OF_IMAGE && restarts == expected;
}

static size_t bits_read(const walker *state) {
    return (size_t)(state->reader.next - state->plain) * 8 - state->reader.count;
}

/* From a byte of `plain` to the same byte of the JPEG. Calls must not go backwards. */
static size_t stored_offset(walker *state, size_t plain_offset) {
    size_t offset = state->header->scan_offset + plain_offset;
    for (; state->next_ff < offset + state->dropped; state->dropped++)
        state->next_ff = find_ff(state->jpeg, state->next_ff + 2);
    return offset + state->dropped;
}

static void start_reading(walker *state, size_t plain_offset) {
    state->reader = (bit_reader){.next = state->plain + plain_offset};
    top_up(&state->reader);
}

static bool pass_restart(walker *state) {
    size_t marker = HR_CEIL_DIV(bits_read(state), 8);
    if (marker >= state->plain_size) return false;
    const uint8_t *stored = state->jpeg.data + stored_offset(state, marker);
    start_reading(state, marker + 1);
    memset(state->point.dc, 0, sizeof state->point.dc);
    return stored[0] == 0xFF && stored[1] != 0;
}

static bool walk_mcus(walker *state, int count) {
    const hr_jpeg_header *header = state->header;
    const uint8_t *give_up = state->plain + state->plain_size + sizeof(uint64_t);
    bit_reader reader = state->reader;
    for (int mcu = 0; mcu < count; mcu++) {
        for (int block = 0; block < header->mcu_blocks; block++) {
            int component = header->component_of[block];
            if (!walk_block(&reader, state->tables[component], &state->point.dc[component])) return false;
        }
        if (reader.next > give_up) return false;
    }
    state->reader = reader;
    return bits_read(state) <= state->plain_size * 8;
}

static bool walk_scan(walker *state, hr_seek_entry *entry) {
    const hr_jpeg_header *header = state->header;
    int until_restart = header->restart_interval ? header->restart_interval : INT32_MAX;
    for (int row = 0; row < header->mcus.height; row++) {
        for (int x = 0, next_point = 0, points = 0; x < header->mcus.width;) {
            if (until_restart == 0 && !pass_restart(state)) return false;
            if (until_restart == 0) until_restart = header->restart_interval;
            if (x == next_point) {
                state->point.byte = (uint32_t)stored_offset(state, bits_read(state) / 8);
                state->point.bit = bits_read(state) % 8;
                if (!hr_seek_entry_set(entry, row, points++, &state->point)) return false;
                next_point = HR_MIN(x + entry->spacing, header->mcus.width);
            }
            int count = HR_MIN(next_point - x, until_restart);
            if (!walk_mcus(state, count)) return false;
            x += count;
            until_restart -= count;
        }
    }
    entry->scan_end = (uint32_t)state->scan_end;
    return state->plain_size - bits_read(state) / 8 <= MOST_SPARE_BYTES;
}

hr_status hr_jpeg_walk(hr_span jpeg, const hr_jpeg_header *header, int spacing, hr_workspace *work,
                       hr_seek_entry *out, bool *is_clean, hr_error *err) {
    walker state = {.jpeg = jpeg, .header = header, .next_ff = find_ff(jpeg, header->scan_offset)};
    *is_clean = jpeg.size <= UINT32_MAX && find_scan_end(&state);
    if (!*is_clean) return HR_OK;
    size_t scan_size = state.scan_end - header->scan_offset;
    uint8_t *plain = hr_arena_alloc(&work->scratch, scan_size + HR_UNIT_REACH);
    if (!plain) return hr_fail_memory(err);
    HR_TRY(hr_prepare_walk(work, header, state.tables, err));
    HR_TRY(hr_seek_entry_start(out, header, jpeg.size, spacing, &work->scratch, err));
    state.plain = plain;
    state.plain_size = work->dsp.jpeg.unstuff(plain, jpeg.data + header->scan_offset, scan_size);
    memset(plain + state.plain_size, 0, HR_UNIT_REACH);
    start_reading(&state, 0);
    *is_clean = walk_scan(&state, out);
    return HR_OK;
}

hr_status hr_jpeg_make_entry(hr_span jpeg, hr_workspace *work, hr_span *out, hr_error *err) {
    *out = (hr_span){0};
    hr_jpeg_header header;
    if (!hr_jpeg_parse_header(jpeg, &header)) return HR_OK;
    int spacing = hr_seek_spacing_within(&header, jpeg.size * BUDGET_THOUSANDTHS / 1000);
    hr_seek_entry entry;
    bool is_clean;
    HR_TRY(hr_jpeg_walk(jpeg, &header, spacing, work, &entry, &is_clean, err));
    if (!is_clean) return HR_OK;
    hr_seek_entry_seal(&entry, jpeg.data, &work->dsp.jpeg);
    *out = (hr_span){entry.bytes, entry.size};
    return HR_OK;
}
