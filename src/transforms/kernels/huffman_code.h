/* A JPEG Huffman code in canonical form, and what its symbols mean. */
#ifndef HR_TRANSFORMS_KERNELS_HUFFMAN_CODE_H
#define HR_TRANSFORMS_KERNELS_HUFFMAN_CODE_H

#include "core/portable.h"

enum {
    HR_LONGEST_CODE = 16,
    HR_LONGEST_VALUE = 11, /* bits of a coefficient, or of a DC difference, in an 8-bit JPEG */
};

typedef struct {
    uint32_t limit[HR_LONGEST_CODE + 2]; /* by length: one past the last code, left-aligned in 16 bits */
    int32_t offset[HR_LONGEST_CODE + 2]; /* by length: from a code to its place in `symbols` */
    uint8_t symbols[256];
    bool is_dc;
} hr_huffman_code;

typedef struct {
    int code_bits, value_bits;
    int advance; /* to the coefficient that it sets, from the one before */
    bool ends_block, is_valid;
} hr_huffman_symbol;

HR_PORTABLE hr_huffman_symbol hr_huffman_meaning(bool is_dc, int code_bits, int symbol) {
    int value_bits = symbol & 15, zeros = symbol >> 4;
    bool ends_block = !is_dc && value_bits == 0 && zeros != 15;
    if (value_bits > HR_LONGEST_VALUE) return (hr_huffman_symbol){code_bits, 0, 1, true, false};
    return (hr_huffman_symbol){code_bits, value_bits, ends_block ? 1 : zeros + 1, ends_block, true};
}

/* The symbol at the top of `window`, by search. One that is not valid ends the block, so that decoding ends.
 */
HR_PORTABLE hr_huffman_symbol hr_huffman_search(const hr_huffman_code *code, uint64_t window) {
    uint32_t top = (uint32_t)(window >> 48);
    int bits = 1;
    for (int length = 1; length <= HR_LONGEST_CODE; length++) bits += top >= code->limit[length];
    if (bits > HR_LONGEST_CODE) return (hr_huffman_symbol){HR_LONGEST_CODE, 0, 1, true, false};
    int symbol = code->symbols[(int32_t)(top >> (HR_LONGEST_CODE - bits)) + code->offset[bits]];
    return hr_huffman_meaning(code->is_dc, bits, symbol);
}

/* The number that `bits` value bits stand for: those that begin with a zero are negative. */
HR_PORTABLE int hr_huffman_value(uint32_t raw, int bits) {
    uint32_t all_ones = (1u << bits) - 1;
    return (int)(raw > all_ones / 2 ? raw : raw - all_ones);
}

/* The same for the value bits that follow a code at the top of `window`. */
HR_PORTABLE int hr_huffman_value_in(uint64_t window, int code_bits, int value_bits) {
    return hr_huffman_value((uint32_t)(window << code_bits >> 1 >> (63 - value_bits)), value_bits);
}

#endif
