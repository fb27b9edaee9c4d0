/* Each table of fast JPEG kernels against the scalar one. The lanes need a picture's tables, so the decoder's
 * tests cover them. */
#include "twins.h"

#include "core/random.h"

enum { LONGEST = 300, UNSTUFF_SPARE = 64 };

typedef enum { LIKE_A_PHOTOGRAPH, FULL_RANGE, EXTREME, ONE_COEFFICIENT, BLOCK_KINDS } block_kind;

static void fill_block(int16_t *block, block_kind kind, hr_rng *rng) {
    int only = (int)hr_rng_below(rng, 64);
    for (int i = 0; i < 64; i++) {
        int16_t any = (int16_t)hr_rng_next(rng);
        switch (kind) {
        case LIKE_A_PHOTOGRAPH: block[i] = (int16_t)(any % (2 + 64 / (i + 1))); break;
        case EXTREME: block[i] = any < 0 ? INT16_MIN : INT16_MAX; break;
        case ONE_COEFFICIENT: block[i] = (int16_t)(i == only ? any % 64 : 0); break;
        default: block[i] = any; break;
        }
    }
}

/* Off the vector alignment, as in a header. */
static const int16_t *random_quantiser(block_kind kind, hr_rng *rng) {
    int16_t *quantiser = (int16_t *)hr_arena_array(test_arena(), 65, sizeof *quantiser) + 1;
    uint32_t choices = kind == FULL_RANGE ? 1 << 16 : kind == EXTREME ? 1 : 16;
    for (int i = 0; i < 64; i++) quantiser[i] = (int16_t)(1 + hr_rng_below(rng, choices));
    return quantiser;
}

/* The blocks between those of the run belong to other components, and must be left alone. */
static void assert_only_run_is_zeroed(const hr_block_run *run, const int16_t *before, size_t length) {
    for (size_t i = 0; i < length; i++) {
        int expected = i % run->block_step < 64 ? 0 : before[i];
        if (run->coefficients[i] != expected) ck_abort_msg("coefficient %zu is not %d", i, expected);
    }
}

LOOP_TEST(idct_matches_scalar_and_zeroes_its_blocks, test_cpu_count()) {
    twins pair = twins_of(_i);
    hr_rng rng = {1};
    for (size_t trial = 0; trial < (size_t)6 * BLOCK_KINDS * HR_UNIT_BLOCKS; trial++) {
        block_kind kind = (block_kind)(trial % BLOCK_KINDS);
        hr_block_run run = {.block_step = (size_t)64 * (1 + hr_rng_below(&rng, 3)),
                            .count = 1 + (int)(trial / BLOCK_KINDS % HR_UNIT_BLOCKS),
                            .quantiser = random_quantiser(kind, &rng),
                            .out_step = (size_t)8 * (1 + hr_rng_below(&rng, 2))};
        run.stride = run.count * run.out_step + hr_rng_below(&rng, 9);
        size_t length = (run.count - 1) * run.block_step + 64;
        int16_t *blocks = hr_arena_array(test_arena(), length, sizeof *blocks);
        for (size_t at = 0; at < length; at += 64) fill_block(blocks + at, kind, &rng);
        new_outputs(&pair, 8 * run.stride);
        for (int i = 0; i < 2; i++) {
            run.coefficients = hr_arena_copy(test_arena(), blocks, length * sizeof *blocks);
            run.out = pair.out[i];
            pair.dsp[i].jpeg.idct(&run);
            assert_only_run_is_zeroed(&run, blocks, length);
        }
        assert_alike(&pair, "idct", trial);
    }
}

static void compare_unstuffing(twins *pair, const uint8_t *in, size_t size) {
    size_t written[2];
    new_outputs(pair, size + UNSTUFF_SPARE);
    for (int i = 0; i < 2; i++) {
        written[i] = pair->dsp[i].jpeg.unstuff(pair->out[i], in, size);
        ck_assert_msg(written[i] == written[0], "%s keeps %zu of %zu bytes, not %zu", pair->name, written[i],
                      size, written[0]);
        memset(pair->out[i] + written[i], 0, size + UNSTUFF_SPARE - written[i]); /* may hold anything */
    }
    assert_alike(pair, "unstuff", size);
}

LOOP_TEST(unstuff_matches_scalar_with_runs_of_ff, test_cpu_count()) {
    twins pair = twins_of(_i);
    hr_rng rng = {2};
    for (size_t size = 0; size <= LONGEST; size++) {
        uint8_t *in = test_random_bytes(size, size);
        compare_unstuffing(&pair, in, size);
        for (int runs = 0; runs < 8 && size > 0; runs++) {
            size_t start = hr_rng_below(&rng, size), length = 1 + hr_rng_below(&rng, 1u << runs);
            memset(in + start, 0xFF, HR_MIN(length, size - start));
            compare_unstuffing(&pair, in, size);
        }
        memset(in, 0xFF, size);
        compare_unstuffing(&pair, in, size);
    }
}

LOOP_TEST(unstuff_matches_scalar_with_one_ff_anywhere, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t size = 1; size <= 131; size++) {
        uint8_t *in = hr_arena_alloc(test_arena(), size);
        for (size_t marked = 0; marked < size; marked++) {
            for (size_t i = 0; i < size; i++) in[i] = i == marked ? 0xFF : (uint8_t)i;
            compare_unstuffing(&pair, in, size);
        }
    }
}

LOOP_TEST(upsample_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 1; count <= LONGEST; count++) {
        hr_upsample_row row = {.near = test_random_bytes(count, count),
                               .far = test_random_bytes(count, LONGEST + count),
                               .count = (int)count,
                               .even_bias = count % 2 ? 8 : 4,
                               .odd_bias = count % 2 ? 7 : 8,
                               .scratch = hr_arena_array(test_arena(), count + 2, sizeof(uint16_t))};
        new_outputs(&pair, 2 * count);
        for (int i = 0; i < 2; i++) pair.dsp[i].jpeg.upsample(pair.out[i], &row);
        assert_alike(&pair, "upsample", count);
    }
}

LOOP_TEST(ycc_to_rgb_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        const uint8_t *ycc[3];
        for (size_t i = 0; i < 3; i++) ycc[i] = test_random_bytes(count, 3 * count + i);
        size_t step = count + GUARD;
        new_outputs(&pair, 3 * step);
        for (int i = 0; i < 2; i++) {
            uint8_t *rgb[] = {pair.out[i], pair.out[i] + step, pair.out[i] + 2 * step};
            pair.dsp[i].jpeg.ycc_to_rgb(rgb, ycc, count);
        }
        assert_alike(&pair, "ycc_to_rgb", count);
    }
}

/* The values are libxxhash's, at lengths that take each of its paths. */
LOOP_TEST(checksum_is_the_low_half_of_xxh3, test_cpu_count()) {
    static const struct {
        size_t size;
        uint64_t hash;
    } known[] = {{0, 0x2D06800538D394C2},    {3, 0x5F4299FC161C9CBB},   {16, 0x8355E3A6F61770DB},
                 {100, 0x004E4F921A64BD1C},  {240, 0x375A384D957FE865}, {241, 0x02E8CD95421C6D02},
                 {1024, 0xE5D78BAFA45B2AA5}, {5000, 0xB418500FC42320EE}};
    twins pair = twins_of(_i);
    for (size_t k = 0; k < HR_COUNTOF(known); k++) {
        uint8_t *data = (uint8_t *)hr_arena_alloc(test_arena(), known[k].size + 1) + 1;
        for (size_t i = 0; i < known[k].size; i++) data[i] = (uint8_t)(i % 251);
        for (int i = 0; i < 2; i++)
            ck_assert_uint_eq(pair.dsp[i].jpeg.checksum(data, known[k].size), (uint32_t)known[k].hash);
    }
}
