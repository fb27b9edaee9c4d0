/* What the host tells the GPU about a batch of pictures. Every pointer is an address on the GPU. The host has
 * checked all that a kernel indexes with, so no bytes of a JPEG can lead one out of its memory. */
#ifndef HR_TRANSFORMS_GPU_WORK_H
#define HR_TRANSFORMS_GPU_WORK_H

#include "core/random.h"
#include "transforms/kernels/huffman_code.h"
#include "transforms/vision/axis.h"
#include "transforms/vision/colour/jitter.h"
#include "transforms/vision/sampling.h"

enum {
    HR_GPU_LOOKUP_BITS = 10,
    HR_GPU_LOOKUP_SIZE = 1 << HR_GPU_LOOKUP_BITS,
    HR_GPU_MOST_CODES = 6,
    HR_GPU_ALIGNMENT = 256,
};

/* A seek point. A segment runs from one to the next. */
typedef struct {
    uint32_t position; /* in bits, into the picture's `bytes` */
    int16_t dc[3];
} hr_gpu_point;

/* The samples that one output is made from. */
typedef struct {
    int32_t first, count;
} hr_gpu_taps;

/* In scratch memory: an hr_gpu_taps for each output, then the weights, by tap and then by output. */
typedef struct {
    size_t offset;
    bool is_shared; /* with the component before, which fills it */
} hr_gpu_filter;

enum { HR_GPU_X, HR_GPU_Y };

typedef struct {
    int16_t quantiser[64]; /* by slot */
    int blocks_x, blocks_y;
    int dc_code, ac_code; /* among the picture's `codes` */

    size_t plane; /* in scratch memory */
    int stride;
    int origin[2]; /* the sample at the plane's corner; by axis, like the next two */
    hr_sampling sampling[2];
    hr_gpu_filter filters[2];
} hr_gpu_component;

/* The part of a JPEG that a view needs. Its scratch memory begins with a lookup table for each code. */
typedef struct {
    const uint8_t *bytes;       /* with their stuffing */
    const hr_gpu_point *points; /* by row of `region`: one more than its segments */
    const hr_huffman_code *codes;
    int code_count, component_count;
    int restart_interval, spacing;
    int first_segment, segments_a_row;
    hr_size mcus;  /* of the whole picture */
    hr_box region; /* in MCUs */
    hr_colour colour;
    hr_gpu_component components[3];

    hr_axis view[2]; /* of the picture as it is stored */
    bool resizes;
    bool mirror_x, mirror_y, transpose; /* from an output to its place in that view, in this order */
} hr_gpu_jpeg;

typedef struct {
    int quality;
    float factor;
    unsigned turn; /* instead, for the hue */
} hr_gpu_adjustment;

typedef enum {
    HR_GPU_LEFT_OUT,
    HR_GPU_BLANK,
    HR_GPU_COPIED, /* the CPU has made it */
    HR_GPU_DECODED,
} hr_gpu_picture_kind;

typedef struct {
    hr_gpu_picture_kind kind;
    uint32_t place;                /* in the batch */
    size_t scratch, scratch_bytes; /* its own part of the pass's */
    const void *made;              /* if it is copied */
    hr_gpu_jpeg jpeg;

    /* A contrast needs the mean of what came before, so the pixels wait in scratch memory from there on. */
    hr_gpu_adjustment adjustments[HR_QUALITIES];
    int adjustment_count, before_contrast;
    size_t waiting_pixels, column_sums, mean;

    hr_box erased;
    hr_rng noise;
} hr_gpu_picture;

/* How pixels are written. The host's own kernels fill the tables with the bits of each possible result. */
typedef struct {
    hr_size size;
    int element_bytes;
    bool planar;
    const uint32_t *levels; /* by channel, then by level */

    uint32_t paint[3]; /* of an erased box */
    bool paints_noise;
    bool noise_is_planar;      /* the layout when it was erased, which orders the draws */
    const uint32_t *quantiles; /* NULL if the noise is of levels */
} hr_gpu_format;

/* Pictures that are made together. */
typedef struct {
    hr_gpu_format format;
    const hr_gpu_picture *pictures;
    uint8_t *is_unsound; /* by picture: set if decoding did not keep to its points */
    uint32_t count;
    uint32_t most_segments; /* of one picture */
    bool has_contrast;
    size_t scratch_bytes;
    uint8_t *scratch;
    uint8_t *batch;
} hr_gpu_pass;

/* MixUp or CutMix of consecutive rows. */
typedef struct {
    uint32_t first, count;
    bool pastes;
    float own_share, other_share; /* unless it pastes */
    hr_box box;                   /* if it does, in a picture of `size` with `depth` elements a pixel */
    hr_size size;
    int depth;
} hr_gpu_group;

typedef struct {
    const hr_gpu_group *groups;
    const bool *is_filler; /* by row; may be NULL */
    uint32_t count;
    uint32_t elements; /* of a row */
    bool is_float;     /* rather than uint8 */
    uint8_t *batch;
} hr_gpu_mixing;

#endif
