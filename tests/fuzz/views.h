/* What the fuzz targets do with a picture: render a view of it that a number selects. */
#ifndef TESTS_FUZZ_VIEWS_H
#define TESTS_FUZZ_VIEWS_H

#include "core/cpu.h"
#include "core/random.h"
#include "fuzz.h"
#include "transforms/codec/picture.h"

#include <stdlib.h>
#include <string.h>

/* Kept between inputs, as a worker's is, so that tables or coefficients left behind by one would show in the
 * next. */
static inline hr_workspace *fresh_workspace(bool scalar) {
    static hr_workspace spaces[2];
    if (!spaces[scalar].dsp.jpeg.idct) hr_workspace_init(&spaces[scalar], scalar ? 0 : hr_cpu_flags());
    hr_arena_reset(&spaces[scalar].scratch);
    return &spaces[scalar];
}

static inline int draw(hr_rng *rng, int bound) {
    return (int)hr_rng_below(rng, (uint64_t)bound);
}

static inline hr_view draw_view(hr_rng *rng, hr_size size) {
    hr_box crop = {.width = 1 + draw(rng, size.width), .height = 1 + draw(rng, size.height)};
    crop.x = draw(rng, size.width - crop.width + 1);
    crop.y = draw(rng, size.height - crop.height + 1);
    hr_placement placement = hr_placement_of(crop);
    placement.flip = draw(rng, 2);
    placement.antialias = draw(rng, 2);
    if (draw(rng, 2)) placement.size = (hr_size){1 + draw(rng, 40), 1 + draw(rng, 40)};
    hr_view view = hr_view_of_whole(size);
    hr_view_compose(&view, &placement);
    return view;
}

static inline hr_status render_view(hr_encoded encoded, uint64_t choice, hr_workspace *work, hr_bitmap *out) {
    hr_rng rng = {choice};
    hr_decode_options options = {.apply_exif = true, .reduced_idct = draw(&rng, 2)};
    hr_picture picture;
    HR_TRY(hr_picture_open(&picture, &encoded, &options, work, NULL));
    hr_view view = draw_view(&rng, picture.size);
    return hr_picture_to_bitmap(&picture, &view, work, out, NULL);
}

static inline void require_same(const hr_bitmap *a, const hr_bitmap *b) {
    if (a->size.width != b->size.width || a->size.height != b->size.height) abort();
    if (memcmp(a->data, b->data, (size_t)a->size.width * a->size.height * 3) != 0) abort();
}

#endif
