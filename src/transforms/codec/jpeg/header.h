/* The markers of a JPEG up to its scan, for the kind that our own decoder takes: 8-bit, sequential,
 * Huffman-coded, with one or three components in one scan. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_HEADER_H
#define HR_TRANSFORMS_CODEC_JPEG_HEADER_H

#include "transforms/vision/pixels.h"

enum { HR_MAX_MCU_BLOCKS = 10 };

typedef struct {
    int blocks_x, blocks_y;   /* in an MCU */
    hr_span dc_code, ac_code; /* as stored, and valid: 16 counts by length, then the symbols */
    int16_t quantiser[64];    /* in the order of hr_zigzag_of_slot */
} hr_jpeg_component;

typedef struct {
    hr_size size, mcu_size; /* in pixels */
    hr_size mcus;
    int component_count;
    hr_jpeg_component components[3];
    int mcu_blocks;
    uint8_t component_of[HR_MAX_MCU_BLOCKS]; /* by block of an MCU */
    int restart_interval;                    /* in MCUs; 0 for none */
    hr_colour colour;
    int orientation;
    size_t scan_offset; /* of the first entropy-coded byte */
} hr_jpeg_header;

bool hr_jpeg_recognise(hr_span bytes);

/* False for any other kind of JPEG, and for anything irregular: libjpeg-turbo then decodes it or says why
 * not. The header points into `bytes`, which need reach no further than the scan's first byte. */
bool hr_jpeg_parse_header(hr_span bytes, hr_jpeg_header *out);

#endif
