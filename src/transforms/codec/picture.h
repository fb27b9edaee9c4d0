/* A picture that may still be encoded: its size is known, and only what a view needs of it gets decoded. */
#ifndef HR_TRANSFORMS_CODEC_PICTURE_H
#define HR_TRANSFORMS_CODEC_PICTURE_H

#include "transforms/codec/jpeg/jpeg.h"
#include "transforms/vision/canvas.h"
#include "transforms/vision/pixels.h"

#define HR_NOT_A_PICTURE "not a JPEG, PNG, BMP, GIF or WebP picture"

enum { HR_PICTURE_MARK_SIZE = 18 }; /* this many first bytes tell the format */

typedef enum { HR_DECODE_RGB, HR_DECODE_GRAY, HR_DECODE_MASK } hr_decode_mode;

/* The parameters of the "decode" transform. */
typedef struct {
    bool apply_exif;
    bool accept_damaged;
    bool reduced_idct;
    int mode; /* an hr_decode_mode. The functions here give RGB whatever it is */
} hr_decode_options;

typedef struct {
    hr_size size; /* upright */
    int orientation;
    hr_bitmap bitmap; /* as stored; without data while `jpeg` stands for it */
    hr_jpeg *jpeg;
    const hr_decode_options *options;
} hr_picture;

/* Whether the bytes begin as those of a format that can be decoded. */
bool hr_picture_recognise(hr_span bytes);

hr_picture hr_picture_of_bitmap(hr_bitmap bitmap);

/* The picture lives in the workspace's scratch memory, and borrows `encoded` and `options`. */
HR_MUST_USE hr_status hr_picture_open(hr_picture *out, hr_encoded *encoded, const hr_decode_options *options,
                                      hr_workspace *work, hr_error *err);

HR_MUST_USE hr_status hr_picture_render(hr_picture *picture, const hr_view *view, const hr_canvas *canvas,
                                        hr_workspace *work, hr_error *err);

/* Renders to interleaved bytes in scratch memory. */
HR_MUST_USE hr_status hr_picture_to_bitmap(hr_picture *picture, const hr_view *view, hr_workspace *work,
                                           hr_bitmap *out, hr_error *err);

/* Decodes all of an encoded picture. */
HR_MUST_USE hr_status hr_picture_decode(hr_encoded *encoded, const hr_decode_options *options,
                                        hr_workspace *work, hr_bitmap *out, hr_error *err);

#endif
