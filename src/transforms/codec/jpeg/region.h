/* Decoding a rectangle of a JPEG into planes, starting from seek points. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_REGION_H
#define HR_TRANSFORMS_CODEC_JPEG_REGION_H

#include "transforms/codec/jpeg/seek_entry.h"
#include "transforms/workspace.h"

typedef struct {
    hr_box mcus;
    hr_planes planes; /* in scratch memory */
    struct {
        uint8_t *corner; /* of the first MCU */
        int block_side;  /* 8; or 2 or 1, for a reduced IDCT */
    } targets[3];
} hr_jpeg_region;

/* Finds the MCUs that the pixels of `reach` depend on, and allocates their planes. A plane whose samples
 * would still be no larger than `coarsest` pixels gets a reduced IDCT; 1 asks for none. */
HR_MUST_USE hr_status hr_jpeg_plan_region(hr_jpeg_region *out, const hr_jpeg_header *header, hr_box reach,
                                          int coarsest, hr_arena *arena, hr_error *err);

/* The same, without the memory. */
void hr_jpeg_find_region(hr_jpeg_region *out, const hr_jpeg_header *header, hr_box reach, int coarsest);

/* `rows` are the bytes that hr_seek_entry_rows() gives for the region's rows. Any bytes and any entry that
 * opened are safe; *is_sound is cleared, and the planes are of no use, if decoding did not keep to the
 * entry's points. */
HR_MUST_USE hr_status hr_jpeg_decode_region(const hr_jpeg_region *region, const hr_jpeg_header *header,
                                            const hr_seek_entry *entry, const uint8_t *rows,
                                            hr_workspace *work, bool *is_sound, hr_error *err);

#endif
