#include "twins.h"

#include "core/random.h"

enum { ONE = 1 << HR_WARP_BITS, LONGEST = 42 };

static int32_t between(hr_rng *rng, int low, int high) {
    return (int32_t)hr_rng_uniform(rng, (double)low * ONE, (double)high * ONE);
}

/* Small pictures, so that lines often cross their edges and their last pixel. */
LOOP_TEST(warped_lines_match_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    hr_rng rng = {1};
    for (int trial = 0; trial < 4000; trial++) {
        hr_warp_line line = {.width = 1 + (int)hr_rng_below(&rng, 9),
                             .height = 4 + (int)hr_rng_below(&rng, 5),
                             .channels = 1 + trial % 4,
                             .fill = {9, 8, 7, 6},
                             .count = (int)hr_rng_below(&rng, LONGEST)};
        line.pixels = test_random_bytes((size_t)line.width * line.height * line.channels, trial);
        line.x = between(&rng, -1, line.width + 1);
        line.y = between(&rng, -1, line.height + 1);
        line.step_x = between(&rng, -1, 1) / 3;
        line.step_y = between(&rng, -1, 1) / 3;
        int32_t xs[LONGEST], ys[LONGEST];
        for (int i = 0; i < line.count && trial & 8; i++) {
            xs[i] = between(&rng, -1, line.width + 1);
            ys[i] = between(&rng, -1, line.height + 1);
            line.xs = xs;
            line.ys = ys;
        }
        new_outputs(&pair, (size_t)line.count * line.channels);
        for (int i = 0; i < 2; i++) {
            line.out = pair.out[i];
            (trial & 4 ? pair.dsp[i].warp.nearest : pair.dsp[i].warp.bilinear)(&line);
        }
        assert_alike(&pair, "warp", trial);
    }
}

TEST(a_blended_line_holds_the_edge_and_then_fills) {
    hr_warp_kernels kernels;
    hr_warp_kernels_init(&kernels, 0);
    uint8_t out[6];
    const uint8_t pixels[] = {0, 100, 40, 200};
    kernels.bilinear(&(hr_warp_line){pixels, 2, 2, 1, {7}, -ONE / 2, ONE, ONE / 2, 0, out, .count = 6});
    ck_assert_mem_eq(out, ((uint8_t[]){7, 20, 20, 85, 150, 7}), 6);
}
