#include "transforms/codec/jpeg/tables.h"

#include "core/bytes.h"

#include <stdlib.h>
#include <string.h>

/* Near a block's end a lead could hold the block's last coefficient, so the tail table has entries without
 * one. */
enum { DC_TABLE, MAIN_TABLE, TAIL_TABLE, TABLES_A_COMPONENT, IDLE_TABLE = HR_LANE_TABLES - 1 };

/* Lookups fall evenly over a table, so those that are used less are kept small, to stay in the first-level
 * cache. */
static const int lookup_bits[TABLES_A_COMPONENT] = {
    [DC_TABLE] = 9, [MAIN_TABLE] = HR_WIDEST_LOOKUP, [TAIL_TABLE] = 9};

enum { LEAST_REST = 2 }; /* bits after a lead: fewer seldom show a symbol */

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

void hr_huffman_code_build(hr_huffman_code *code, hr_span stored, bool is_dc) {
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

/* Entries are built as numbers, because that is several times faster than field by field. */
typedef uint64_t packed_entry;

#define FIELD(name, value) ((packed_entry)(value) << 8 * offsetof(hr_lane_entry, name))

static const packed_entry too_long = FIELD(bits, 0x80);

static void fill_entries(hr_lane_entry *entries, size_t count, packed_entry entry) {
    for (size_t i = 0; i < count; i++) hr_store_u64le(entries + i, entry);
}

/* A table without leads. A symbol that has a value needs the first bit of that, its sign, within the lookup.
 */
static void build_singles(hr_lane_entry *table, int width, const short_symbols *list) {
    fill_entries(table, (size_t)1 << width, too_long);
    for (int i = 0; i < list->count && list->items[i].symbol.code_bits <= width; i++) {
        hr_huffman_symbol symbol = list->items[i].symbol;
        int spare = width - symbol.code_bits, bits = symbol.code_bits + symbol.value_bits;
        if (bits > HR_LONGEST_STEP || (symbol.value_bits > 0 && spare == 0)) continue;
        uint32_t word = list->items[i].word, all_ones = (1u << symbol.value_bits) - 1;
        packed_entry positive = FIELD(bits, bits) + FIELD(advance, symbol.advance) +
                                FIELD(end_mask, symbol.ends_block ? 63 : 0) -
                                FIELD(value_offset, word << symbol.value_bits);
        size_t count = (size_t)1 << spare;
        fill_entries(table + (word << spare), count / 2, positive - FIELD(value_offset, all_ones));
        fill_entries(table + (word << spare) + count / 2, count - count / 2, positive);
    }
}

/* Wherever the bits after a lead show another symbol, makes the entry that of both. */
static void add_lead(hr_lane_entry *range, const hr_lane_entry *rests, size_t count, packed_entry lead,
                     uint32_t prefix, int bits) {
    for (size_t i = 0; i < count; i++) {
        uint8_t rest_bits = (uint8_t)rests[i].bits;
        packed_entry pair = lead + hr_load_u64le(rests + i) - (FIELD(value_offset, prefix) << rest_bits % 64);
        packed_entry single = hr_load_u64le(range + i);
        hr_store_u64le(range + i, rest_bits + bits <= HR_LONGEST_STEP ? pair : single);
    }
}

/* `rests` holds, from 1 << n on, the AC singles of width n. */
static void add_leads(hr_lane_entry *table, int width, const short_symbols *list,
                      const hr_lane_entry *rests) {
    for (int i = 0; i < list->count && list->items[i].symbol.code_bits < width; i++) {
        hr_huffman_symbol symbol = list->items[i].symbol;
        int bits = symbol.code_bits + symbol.value_bits, spare = width - bits;
        if (symbol.ends_block || symbol.advance > HR_LEAD_SPAN || symbol.value_bits > 7 || spare < LEAST_REST)
            continue;
        for (uint32_t raw = 0; raw < 1u << symbol.value_bits; raw++) {
            uint32_t prefix = list->items[i].word << symbol.value_bits | raw;
            uint8_t value = (uint8_t)hr_huffman_value(raw, symbol.value_bits);
            packed_entry lead = (FIELD(lead, value) << 8 * (symbol.advance - 1)) +
                                FIELD(advance, symbol.advance) + FIELD(bits, bits);
            add_lead(table + (prefix << spare), rests + (1 << spare), (size_t)1 << spare, lead, prefix, bits);
        }
    }
}

/* The fewest bits that a lead can have. */
static int shortest_of(const short_symbols *list) {
    int shortest = HR_WIDEST_LOOKUP;
    for (int i = 0; i < list->count && list->items[i].symbol.code_bits < shortest; i++) {
        hr_huffman_symbol symbol = list->items[i].symbol;
        if (!symbol.ends_block) shortest = HR_MIN(shortest, symbol.code_bits + symbol.value_bits);
    }
    return shortest;
}

static uint16_t start_of(int owner, int kind) {
    return hr_table_start(owner * TABLES_A_COMPONENT + kind, lookup_bits[kind]);
}

static void build_lane_tables(hr_lanes *lanes, int owner, const hr_jpeg_component *component) {
    short_symbols dc, ac;
    list_short_symbols(&dc, component->dc_code, true);
    list_short_symbols(&ac, component->ac_code, false);
    hr_lane_entry rests[1 << HR_WIDEST_LOOKUP];
    int shortest_lead =
        HR_MIN(shortest_of(&dc) + lookup_bits[MAIN_TABLE] - lookup_bits[DC_TABLE], shortest_of(&ac));
    for (int width = LEAST_REST; width <= lookup_bits[MAIN_TABLE] - shortest_lead; width++)
        build_singles(rests + (1 << width), width, &ac);
    for (int kind = 0; kind < TABLES_A_COMPONENT; kind++) {
        bool is_dc = kind == DC_TABLE;
        hr_lane_entry *table = lanes->entries + start_of(owner, kind);
        hr_huffman_code_build(&lanes->codes[owner * TABLES_A_COMPONENT + kind],
                              is_dc ? component->dc_code : component->ac_code, is_dc);
        build_singles(table, lookup_bits[kind], is_dc ? &dc : &ac);
        if (kind != TAIL_TABLE) add_leads(table, lookup_bits[kind], is_dc ? &dc : &ac, rests);
    }
}

static void build_layout(hr_lanes *lanes, const uint8_t *layout) {
    int mcu_blocks = layout[0];
    for (int block = 1; block <= HR_UNIT_BLOCKS; block++) {
        int owner = layout[mcu_blocks - (HR_UNIT_BLOCKS - block) % mcu_blocks];
        uint16_t *after = lanes->table_after + block * 64;
        after[-1] = start_of(owner, DC_TABLE);
        for (int k = 0; k < 63; k++)
            after[k] = start_of(owner, k + HR_LEAD_SPAN < 63 ? MAIN_TABLE : TAIL_TABLE);
    }
}

/* The idle entry consumes nothing, and its mask takes a lane from the unit's last position to that of the
 * next block, where it stays and its stores do no harm. */
static void build_idle_table(hr_lanes *lanes) {
    static_assert(HR_UNIT_BLOCKS % 2 == 0, "the idle mask must move a lane out of the last block");
    fill_entries(lanes->entries + hr_table_start(IDLE_TABLE, 1), 2, FIELD(end_mask, 127));
    for (int position = 0; position < HR_UNIT_POSITIONS; position++)
        lanes->table_after[position] = hr_table_start(IDLE_TABLE, 1);
}

static hr_status require_tables(hr_workspace *work, hr_error *err) {
    if (work->jpeg) return HR_OK;
    work->jpeg = aligned_alloc(_Alignof(struct hr_jpeg_tables), sizeof *work->jpeg);
    if (!work->jpeg) return hr_fail_memory(err);
    memset(work->jpeg, 0, sizeof *work->jpeg);
    build_idle_table(&work->jpeg->lanes);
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
    hr_huffman_code_build(&tables->dc_code, component->dc_code, true);
    hr_huffman_code_build(&tables->ac_code, component->ac_code, false);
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
