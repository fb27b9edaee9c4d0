/* The kernels of the JPEG decoder. The scalar ones are the definition; every other gives the same bits, on
 * any input. */
#ifndef HR_TRANSFORMS_KERNELS_JPEG_KERNELS_H
#define HR_TRANSFORMS_KERNELS_JPEG_KERNELS_H

#include "transforms/kernels/huffman_code.h"
#include "transforms/kernels/jpeg_block.h"

/* Blocks of one component, evenly spaced in memory and in their plane. */
typedef struct {
    int16_t *coefficients; /* in zigzag order, aligned to 64, and zeroed once they are read */
    size_t block_step;
    int count;                /* at most HR_UNIT_BLOCKS */
    const int16_t *quantiser; /* by slot */
    uint8_t *out;
    size_t out_step, stride;
} hr_block_run;

/* Huffman decoding is a chain of dependent loads, so one core decodes several rows of blocks at once, as
 * lanes. A step has no branch on what it reads: the position in the unit selects the table, and one entry of
 * that holds all that up to two symbols do. */
enum {
    HR_LANES = 4,
    HR_LONGEST_STEP = 18, /* bits, so that three steps fit in one refill */
    HR_LEAD_SPAN = 3,     /* coefficients that an entry can set before its last symbol */
    HR_UNIT_BLOCKS =
        24, /* the most that a lane decodes before its IDCTs run; even, for the idle table's sake */

    HR_WIDEST_LOOKUP = 11,
    HR_TABLE_ROOM = (1 << HR_WIDEST_LOOKUP) + 64,
    HR_LANE_TABLES = 10, /* three for each component, and the idle one */

    /* A position counts coefficients in zigzag order, 64 to a block. Block 0 is unused, every unit ends with
     * block HR_UNIT_BLOCKS, and a lane that has finished idles in the blocks after that. */
    HR_UNIT_END = (HR_UNIT_BLOCKS + 1) * 64 - 1,
    HR_UNIT_POSITIONS = (HR_UNIT_BLOCKS + 3) * 64,

    /* No unit reads further than this past where it started, whatever the bytes. */
    HR_UNIT_REACH = HR_UNIT_BLOCKS * 64 * (HR_LONGEST_CODE + HR_LONGEST_VALUE) / 8 + 64,
};

/* The looked-up bits hold the code and the sign of a symbol, and perhaps one whole symbol before it: the
 * lead. */
typedef struct {
    int8_t lead[HR_LEAD_SPAN]; /* the coefficients that follow the lane's position */
    uint8_t end_mask;          /* 63 moves on to the end of the block */
    uint8_t advance;           /* to the last symbol's coefficient */
    int8_t bits;               /* to consume; negative if the next symbol is too long for the table */
    uint16_t value_offset;     /* added to the consumed bits, it gives the last symbol's value */
} hr_lane_entry;

/* Where a table starts in `entries`. The low six bits double as the shift that takes its index from a window.
 */
static inline uint16_t hr_table_start(int table, int lookup_bits) {
    return (uint16_t)(table * HR_TABLE_ROOM + 64 - lookup_bits);
}

/* One struct, so that one register addresses all of it. */
typedef struct {
    _Alignas(64) int16_t coefficients[HR_LANES][HR_UNIT_POSITIONS];
    hr_lane_entry entries[HR_LANE_TABLES * HR_TABLE_ROOM];
    uint16_t table_after[HR_UNIT_POSITIONS]; /* by position: hr_table_start() for the next symbol */
    hr_huffman_code codes[HR_LANE_TABLES];

    /* By lane. */
    const uint8_t *next_byte[HR_LANES]; /* of data without stuffing */
    uint32_t next_bit[HR_LANES];
    uint32_t position[HR_LANES]; /* of the coefficient that was set last */
    uint32_t stop_at[HR_LANES];  /* HR_UNIT_END; or UINT32_MAX for a lane without work */
} hr_lanes;

/* One row of a plane that has half the picture's resolution on at least one axis. */
typedef struct {
    const uint8_t *near, *far; /* the nearest row of samples, and the next nearest (or the same again) */
    int count;
    uint8_t even_bias, odd_bias; /* libjpeg's rounding, in sixteenths */
    uint16_t *scratch;           /* count + 2 */
} hr_upsample_row;

typedef struct {
    /* Copies entropy-coded bytes without the byte that follows each FF. `out` needs 64 bytes to spare. */
    size_t (*unstuff)(uint8_t *out, const uint8_t *in, size_t size);

    /* Runs every lane until one reaches its `stop_at`. */
    void (*decode_lanes)(hr_lanes *lanes);

    /* Dequantises, transforms and stores 8 x 8 blocks. Products wrap at 16 bits, sums wrap at 32, and the
     * first pass saturates to 16: none of that happens in a file that an encoder made from pixels. */
    void (*idct)(const hr_block_run *run);

    /* Gives two pixels for each sample, repeating the samples at both ends. */
    void (*upsample)(uint8_t *out, const hr_upsample_row *row);

    /* libjpeg's conversion, exactly. */
    void (*ycc_to_rgb)(uint8_t *const rgb[3], const uint8_t *const ycc[3], size_t count);

    /* The low half of XXH3-64. */
    uint32_t (*checksum)(const void *data, size_t size);
} hr_jpeg_kernels;

void hr_jpeg_kernels_init(hr_jpeg_kernels *kernels, unsigned cpu_flags);
void hr_jpeg_kernels_use_avx2(hr_jpeg_kernels *kernels);
void hr_jpeg_kernels_use_avx512(hr_jpeg_kernels *kernels);
void hr_jpeg_kernels_use_neon(hr_jpeg_kernels *kernels);

/* The scalar kernel, for what is left after the last whole vector. */
size_t hr_unstuff_scalar(uint8_t *out, const uint8_t *in, size_t size);

#endif
