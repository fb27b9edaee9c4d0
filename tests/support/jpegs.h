/* JPEGs of every kind that our decoder takes, made by libjpeg-turbo. They live in test_arena(). */
#ifndef TESTS_SUPPORT_JPEGS_H
#define TESTS_SUPPORT_JPEGS_H

#include "core/random.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_size size;
    int factors[3][2]; /* blocks across and down, by component; grey if the second has none */
    int quality, restart_interval;
    bool optimise, as_rgb, without_codes;
    int noise; /* 0 to 255 */
} test_jpeg_recipe;

int test_draw(hr_rng *rng, int bound);

/* Consecutive numbers go through the subsamplings. */
test_jpeg_recipe test_draw_jpeg_recipe(hr_rng *rng, int number);
hr_span test_encode_jpeg(const test_jpeg_recipe *wanted, hr_rng *rng);
hr_span test_make_seek_entry(hr_span jpeg, int spacing, hr_workspace *work);
hr_placement test_draw_crop(hr_rng *rng, hr_size size);

#endif
