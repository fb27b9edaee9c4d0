/* The lookup tables that one thread decodes with. They are rebuilt only when a picture's codes differ from
 * the last one's. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_TABLES_H
#define HR_TRANSFORMS_CODEC_JPEG_TABLES_H

#include "transforms/codec/jpeg/header.h"
#include "transforms/workspace.h"

enum { HR_SKIP_BITS = 11, HR_SKIP_END_OF_BLOCK = 256 };

/* What a walk needs to step over AC symbols: their bits (0-7), the coefficients that they advance (8-19), and
 * the advance before the last of them (20-31), which must not reach the end of the block. The fields add. */
typedef uint32_t hr_skip;

static inline unsigned hr_skip_bits(hr_skip skip) {
    return skip & 0xFF;
}

static inline unsigned hr_skip_advance(hr_skip skip) {
    return skip >> 8 & 0xFFF;
}

static inline unsigned hr_skip_lead(hr_skip skip) {
    return skip >> 20;
}

typedef struct {
    hr_huffman_code dc_code, ac_code;
    struct {
        uint8_t code_bits, value_bits; /* both 0 for a long code */
    } dc[1 << HR_SKIP_BITS];
    hr_skip one[1 << HR_SKIP_BITS];  /* one symbol; 0 for a long code */
    hr_skip many[2 << HR_SKIP_BITS]; /* from 1 << n on: as many symbols as n bits show */
} hr_walk_tables;

/* The skip of one AC symbol; one that is not valid overruns the block. */
static inline hr_skip hr_skip_of(hr_huffman_symbol symbol) {
    unsigned advance = symbol.ends_block ? HR_SKIP_END_OF_BLOCK : (unsigned)symbol.advance;
    return (unsigned)(symbol.code_bits + symbol.value_bits) | (symbol.is_valid ? advance : 65) << 8;
}

/* `stored` is as a header has it. */
void hr_huffman_code_build(hr_huffman_code *code, hr_span stored, bool is_dc);

/* By component. They stay valid until the workspace prepares for another picture. */
HR_MUST_USE hr_status hr_prepare_walk(hr_workspace *work, const hr_jpeg_header *header,
                                      const hr_walk_tables *out[3], hr_error *err);

/* Lanes with the picture's tables and layout. Their coefficients are zero, and whoever uses them leaves them
 * so. */
HR_MUST_USE hr_status hr_prepare_lanes(hr_workspace *work, const hr_jpeg_header *header, hr_lanes **out,
                                       hr_error *err);

#endif
