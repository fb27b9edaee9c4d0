/* One JPEG's entry in a seek index: where decoding can start in each row of MCUs, and checksums of the bytes
 * that this holds for. docs/seek-index.md gives the format. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_SEEK_ENTRY_H
#define HR_TRANSFORMS_CODEC_JPEG_SEEK_ENTRY_H

#include "transforms/codec/jpeg/header.h"
#include "transforms/kernels/jpeg_kernels.h"

enum { HR_DC_LIMIT = 2048 }; /* twice what pixels can give */

/* All that is needed to decode from the start of an MCU. */
typedef struct {
    uint32_t byte; /* in the JPEG as it is stored */
    uint32_t bit;  /* consumed of that byte, from the top */
    int dc[3];     /* the predictors, from -HR_DC_LIMIT to below HR_DC_LIMIT */
} hr_seek_point;

typedef struct {
    uint8_t *bytes; /* the stored form; written to only while the entry is being made */
    size_t size;
    uint32_t jpeg_size, scan_offset, header_checksum, scan_end;
    hr_size picture, mcu_size, mcus;
    int orientation;
    int spacing; /* MCUs from one point to the next */
    int points_a_row;
} hr_seek_entry;

/* The least spacing whose entry has at most `budget` bytes; or, if there is none, one point a row. */
int hr_seek_spacing_within(const hr_jpeg_header *header, size_t budget);

/* The spacing below which more points gain nothing. */
int hr_seek_finest_spacing(const hr_jpeg_header *header);

/* Making an entry: start it, set every point in order, set `scan_end`, and seal it if it is to be stored. */
HR_MUST_USE hr_status hr_seek_entry_start(hr_seek_entry *out, const hr_jpeg_header *header, size_t jpeg_size,
                                          int spacing, hr_arena *arena, hr_error *err);

/* False if the row is too long for the format. */
bool hr_seek_entry_set(hr_seek_entry *entry, int row, int index, const hr_seek_point *point);

void hr_seek_entry_seal(hr_seek_entry *entry, const uint8_t *jpeg, const hr_jpeg_kernels *kernels);

/* False if the stored form is damaged, or is for a JPEG of another size. */
bool hr_seek_entry_open(hr_seek_entry *out, hr_span stored, uint64_t jpeg_size,
                        const hr_jpeg_kernels *kernels);

bool hr_seek_entry_describes(const hr_seek_entry *entry, const hr_jpeg_header *header);

/* Where the point after a row's last would be is the next row's start. Nothing about a point is checked. */
hr_seek_point hr_seek_entry_point(const hr_seek_entry *entry, int row, int index);

/* Consecutive points, all of which the row has. */
void hr_seek_entry_points(const hr_seek_entry *entry, int row, int first, int count, hr_seek_point *out);

typedef struct {
    size_t start, end;
} hr_byte_range;

/* The bytes of rows [first_row, end_row). They lie within the JPEG. */
hr_byte_range hr_seek_entry_rows(const hr_seek_entry *entry, int first_row, int end_row);

/* `bytes` are those that hr_seek_entry_rows() gives for the same rows. */
bool hr_seek_entry_rows_match(const hr_seek_entry *entry, int first_row, int end_row, const uint8_t *bytes,
                              const hr_jpeg_kernels *kernels);

#endif
