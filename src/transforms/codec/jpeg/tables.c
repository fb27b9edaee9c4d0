#include "transforms/codec/jpeg/tables.h"

#include <stdlib.h>
#include <string.h>

enum { DC_TABLE, PAIR_TABLE, SINGLE_TABLE, TABLES_A_COMPONENT, IDLE_TABLE = HR_LANE_TABLES - 1 };

/* The first of a pair skips at most this far, so that near a block's end, where it could be the block's last,
 * only a few positions need the table of single symbols. */
enum { LONGEST_FIRST_ADVANCE = 3, LOOKUP_SIZE = 1 << HR_LOOKUP_BITS };

/* A copy of the two codes that a set of tables was built from. */
typedef struct {
    uint8_t bytes[2 * (HR_LONGEST_CODE + 256)];
} code_key;

struct hr_jpeg_tables {
    hr_lanes lanes;
    code_key lane_keys[3], walk_keys[3];
    uint8_t layout[HR_MAX_MCU_BLOCKS +
                   1]; /* that `table_after` was built for: the blocks of an MCU, then their tables */
    hr_walk_tables walk[3];
};

static bool same_span(hr_span a, hr_span b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* The first component with the same codes, whose tables this one shares. */
static int owner_of(const hr_jpeg_header *header, int index) {
    const hr_jpeg_component *components = header->components;
    int owner = 0;
    while (!same_span(components[owner].dc_code, components[index].dc_code) ||
           !same_span(components[owner].ac_code, components[index].ac_code))
        owner++;
    return owner;
}

/* Returns whether the key changed. Its first byte is offset so that no picture matches a key that is still
 * zero. */
static bool update_key(code_key *key, const hr_jpeg_component *component) {
    code_key wanted = {{0}};
    memcpy(wanted.bytes, component->dc_code.data, component->dc_code.size);
    memcpy(wanted.bytes + sizeof wanted.bytes / 2, component->ac_code.data, component->ac_code.size);
    wanted.bytes[0]++;
    if (memcmp(key, &wanted, sizeof wanted) == 0) return false;
    *key = wanted;
    return true;
}

static void build_code(hr_huffman_code *code, hr_span stored, bool is_dc) {
    uint32_t next = 0, symbols = 0;
    for (int length = 1; length <= HR_LONGEST_CODE; length++) {
        next *= 2;
        code->offset[length] = (int32_t)symbols - (int32_t)next;
        next += stored.data[length - 1];
        symbols += stored.data[length - 1];
        code->limit[length] = next << (HR_LONGEST_CODE - length);
    }
    memcpy(code->symbols, stored.data + HR_LONGEST_CODE, symbols);
    code->is_dc = is_dc;
}

/* A code's valid symbols that have at most HR_SKIP_BITS, shortest first, with their code words. */
typedef struct {
    struct {
        hr_huffman_symbol symbol;
        uint32_t word;
    } items[256];
    int count;
} short_symbols;

static void list_short_symbols(short_symbols *out, hr_span stored, bool is_dc) {
    const uint8_t *symbols = stored.data + HR_LONGEST_CODE;
    uint32_t word = 0;
    out->count = 0;
    for (int length = 1; length <= HR_SKIP_BITS; length++, word *= 2) {
        for (int i = 0; i < stored.data[length - 1]; i++, word++) {
            out->items[out->count].symbol = hr_huffman_meaning(is_dc, length, *symbols++);
            out->items[out->count].word = word;
            out->count += out->items[out->count].symbol.is_valid;
        }
    }
}

static void fill_entries(hr_lane_entry *entries, size_t count, hr_lane_entry entry) {
    for (size_t i = 0; i < count; i++) entries[i] = entry;
}

/* The first symbol of a pair, or nothing. */
typedef struct {
    uint32_t prefix;
    int bits, advance, value;
} lead_symbol;

/* Fills the entries that begin with the lead's bits and go on with the whole code of a symbol. */
static void add_symbols(hr_lane_entry *table, lead_symbol lead, const short_symbols *list) {
    for (int i = 0; i < list->count && lead.bits + list->items[i].symbol.code_bits <= HR_LOOKUP_BITS; i++) {
        hr_huffman_symbol symbol = list->items[i].symbol;
        int known_bits = lead.bits + symbol.code_bits, bits = known_bits + symbol.value_bits;
        if (bits > HR_LONGEST_STEP) continue;
        uint32_t prefix = lead.prefix << symbol.code_bits | list->items[i].word;
        hr_lane_entry entry = {
            .bits = (uint8_t)bits,
            .value_shift = (uint8_t)(64 - bits),
            .first_advance =
                (uint8_t)HR_MAX(lead.advance, 1), /* with no lead, a zero goes where nothing is yet */
            .first_value = (int8_t)lead.value,
            .advance = (uint8_t)(lead.advance + symbol.advance),
            .end_mask = symbol.ends_block ? 63 : 0,
            .value_offset = (uint16_t)((1 - prefix) << symbol.value_bits),
        };
        fill_entries(table + (prefix << (HR_LOOKUP_BITS - known_bits)), (size_t)LOOKUP_SIZE >> known_bits,
                     entry);
    }
}

static void add_pairs(hr_lane_entry *table, const short_symbols *firsts, const short_symbols *seconds) {
    for (int i = 0; i < firsts->count; i++) {
        hr_huffman_symbol first = firsts->items[i].symbol;
        int bits = first.code_bits + first.value_bits;
        if (first.ends_block || first.advance > LONGEST_FIRST_ADVANCE || first.value_bits > 7 ||
            bits >= HR_LOOKUP_BITS)
            continue;
        for (uint32_t raw = 0; raw < 1u << first.value_bits; raw++) {
            uint32_t prefix = firsts->items[i].word << first.value_bits | raw;
            add_symbols(table,
                        (lead_symbol){prefix, bits, first.advance, hr_huffman_value(raw, first.value_bits)},
                        seconds);
        }
    }
}

static void build_lane_tables(hr_lanes *lanes, int owner, const hr_jpeg_component *component) {
    hr_huffman_code *codes = lanes->codes + owner * TABLES_A_COMPONENT;
    build_code(&codes[DC_TABLE], component->dc_code, true);
    build_code(&codes[SINGLE_TABLE], component->ac_code, false);
    codes[PAIR_TABLE] = codes[SINGLE_TABLE];

    short_symbols dc, ac;
    list_short_symbols(&dc, component->dc_code, true);
    list_short_symbols(&ac, component->ac_code, false);
    hr_lane_entry *tables = lanes->entries + owner * TABLES_A_COMPONENT * LOOKUP_SIZE;
    hr_lane_entry *dcs = tables + DC_TABLE * LOOKUP_SIZE, *pairs = tables + PAIR_TABLE * LOOKUP_SIZE;
    hr_lane_entry *singles = tables + SINGLE_TABLE * LOOKUP_SIZE;
    memset(dcs, 0, LOOKUP_SIZE * sizeof *dcs);
    memset(singles, 0, LOOKUP_SIZE * sizeof *singles);
    add_symbols(dcs, (lead_symbol){0}, &dc);
    add_symbols(singles, (lead_symbol){0}, &ac);
    memcpy(pairs, singles, LOOKUP_SIZE * sizeof *pairs);
    add_pairs(dcs, &dc, &ac);
    add_pairs(pairs, &ac, &ac);
}

static void build_layout(hr_lanes *lanes, const uint8_t *layout) {
    int mcu_blocks = layout[0];
    for (int block = 1; block <= HR_UNIT_BLOCKS; block++) {
        int first_table = TABLES_A_COMPONENT * layout[mcu_blocks - (HR_UNIT_BLOCKS - block) % mcu_blocks];
        uint16_t *after = lanes->table_after + block * 64;
        after[-1] = (uint16_t)((first_table + DC_TABLE) * LOOKUP_SIZE);
        for (int k = 0; k < 63; k++)
            after[k] =
                (uint16_t)((first_table + (k + LONGEST_FIRST_ADVANCE < 63 ? PAIR_TABLE : SINGLE_TABLE)) *
                           LOOKUP_SIZE);
    }
}

/* What is the same for every picture. The idle entry consumes nothing, and its mask takes a lane from the
 * unit's last position to that of the next block, where it stays and its stores do no harm. */
static void build_constants(hr_lanes *lanes) {
    static_assert(HR_UNIT_BLOCKS % 2 == 0, "the idle mask must move a lane out of the last block");
    fill_entries(lanes->entries + IDLE_TABLE * LOOKUP_SIZE, LOOKUP_SIZE,
                 (hr_lane_entry){.value_shift = 63, .first_advance = 1, .end_mask = 127});
    for (int position = 0; position < HR_UNIT_POSITIONS; position++) {
        int natural = hr_zigzag[position % 64];
        lanes->slot[position] =
            (uint16_t)(position / 64 * 64 + hr_coefficient_slot(natural / 8, natural % 8));
        lanes->table_after[position] = IDLE_TABLE * LOOKUP_SIZE;
    }
    for (int bits = 1; bits <= HR_LONGEST_VALUE; bits++)
        for (uint32_t raw = 0; raw < 1u << bits; raw++)
            lanes->values[(1u << bits) + raw] = (int16_t)hr_huffman_value(raw, bits);
}

static hr_status require_tables(hr_workspace *work, hr_error *err) {
    if (work->jpeg) return HR_OK;
    work->jpeg = aligned_alloc(_Alignof(struct hr_jpeg_tables), sizeof *work->jpeg);
    if (!work->jpeg) return hr_fail_memory(err);
    memset(work->jpeg, 0, sizeof *work->jpeg);
    build_constants(&work->jpeg->lanes);
    return HR_OK;
}

hr_status hr_prepare_lanes(hr_workspace *work, const hr_jpeg_header *header, hr_lanes **out, hr_error *err) {
    HR_TRY(require_tables(work, err));
    struct hr_jpeg_tables *tables = work->jpeg;
    uint8_t owners[3] = {0}, layout[sizeof tables->layout] = {(uint8_t)header->mcu_blocks};
    for (int i = 0; i < header->component_count; i++) {
        owners[i] = (uint8_t)owner_of(header, i);
        if (owners[i] == i && update_key(&tables->lane_keys[i], &header->components[i]))
            build_lane_tables(&tables->lanes, i, &header->components[i]);
    }
    for (int block = 0; block < header->mcu_blocks; block++)
        layout[1 + block] = owners[header->component_of[block]];
    if (memcmp(layout, tables->layout, sizeof layout) != 0) build_layout(&tables->lanes, layout);
    memcpy(tables->layout, layout, sizeof layout);
    *out = &tables->lanes;
    return HR_OK;
}

static void fill_skips(hr_skip *skips, size_t count, hr_skip skip) {
    for (size_t i = 0; i < count; i++) skips[i] = skip;
}

/* The table for `width` bits, from the narrower ones: a symbol, then whatever the bits after it show. */
static void build_skips(hr_skip *many, int width, const short_symbols *ac) {
    hr_skip *table = many + (1 << width);
    fill_skips(table, (size_t)1 << width, 0);
    for (int i = 0; i < ac->count && ac->items[i].symbol.code_bits <= width; i++) {
        hr_huffman_symbol symbol = ac->items[i].symbol;
        int after_code = width - symbol.code_bits, after_value = after_code - symbol.value_bits;
        hr_skip *range = table + (ac->items[i].word << after_code), skip = hr_skip_of(symbol);
        if (symbol.ends_block || after_value <= 0) {
            fill_skips(range, (size_t)1 << after_code, skip);
            continue;
        }
        const hr_skip *rest = many + (1 << after_value);
        hr_skip as_lead = skip + ((hr_skip)symbol.advance << 20);
        for (size_t k = 0; k < (size_t)1 << after_code; k++)
            range[k] = as_lead + rest[k & ((1u << after_value) - 1)];
    }
}

static void build_walk_tables(hr_walk_tables *tables, const hr_jpeg_component *component) {
    build_code(&tables->dc_code, component->dc_code, true);
    build_code(&tables->ac_code, component->ac_code, false);
    short_symbols list;
    list_short_symbols(&list, component->dc_code, true);
    memset(tables->dc, 0, sizeof tables->dc);
    for (int i = 0; i < list.count; i++) {
        hr_huffman_symbol symbol = list.items[i].symbol;
        int spare = HR_SKIP_BITS - symbol.code_bits;
        for (size_t k = (size_t)list.items[i].word << spare, end = k + ((size_t)1 << spare); k < end; k++) {
            tables->dc[k].code_bits = (uint8_t)symbol.code_bits;
            tables->dc[k].value_bits = (uint8_t)symbol.value_bits;
        }
    }
    list_short_symbols(&list, component->ac_code, false);
    memset(tables->one, 0, sizeof tables->one);
    for (int i = 0; i < list.count; i++) {
        int spare = HR_SKIP_BITS - list.items[i].symbol.code_bits;
        fill_skips(tables->one + (list.items[i].word << spare), (size_t)1 << spare,
                   hr_skip_of(list.items[i].symbol));
    }
    for (int width = 1; width <= HR_SKIP_BITS; width++) build_skips(tables->many, width, &list);
    hr_skip *widest = tables->many + (1 << HR_SKIP_BITS);
    for (size_t k = 0; k < 1 << HR_SKIP_BITS; k++)
        widest[k] = widest[k] ? widest[k] : (hr_skip)64 << 20; /* never fits */
}

hr_status hr_prepare_walk(hr_workspace *work, const hr_jpeg_header *header, const hr_walk_tables *out[3],
                          hr_error *err) {
    HR_TRY(require_tables(work, err));
    struct hr_jpeg_tables *tables = work->jpeg;
    for (int i = 0; i < header->component_count; i++) {
        int owner = owner_of(header, i);
        if (owner == i && update_key(&tables->walk_keys[i], &header->components[i]))
            build_walk_tables(&tables->walk[i], &header->components[i]);
        out[i] = &tables->walk[owner];
    }
    return HR_OK;
}
