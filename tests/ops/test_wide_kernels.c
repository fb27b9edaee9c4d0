/* The loops of cpu/wide at each width, on lengths that end anywhere in a vector. Buffers are of exactly their
 * size and start as NaN, so a stray access shows under the sanitizer, and a missing store everywhere. */
#include "ops/harness.h"

#include <math.h>

enum { CASES = 12 };

#define INPUTS(...) ((hr_tensor[MOST_TEST_INPUTS]){__VA_ARGS__})
#define RANDOM(...) test_random_floats((hr_shape)SHAPE(__VA_ARGS__), __COUNTER__)

static const hr_tensor key = {HR_I64, SCALAR, (int64_t[]){5}};

static test_outputs compare(const char *name, const char *params, const hr_tensor *inputs) {
    const double reordered = 2e-4; /* sums of some hundred terms below 1, in another order */
    test_outputs want = test_compare_kernels((test_op){name, params}, inputs, reordered);
    for (const hr_tensor *out = want.tensors; out->data; out++) {
        size_t missing = 0;
        for (size_t i = 0; i < hr_shape_count(&out->shape); i++)
            missing += isnan(((float *)out->data)[i]) != 0;
        ck_assert_msg(missing == 0, "%s left %zu elements NaN", name, missing);
    }
    return want;
}

LOOP_TEST(fused_products_match, CASES) {
    int64_t rows = 1 + 5 * _i, columns = 1 + 27 * _i, depth = 1 + 31 * (_i * 7 % CASES);
    compare("fused_matmul",
            "{\"transpose_b\": true, \"has_bias\": true, \"then\": \"exact_gelu\", \"gives_slope\": true}",
            INPUTS(RANDOM(rows, depth), RANDOM(columns, depth), RANDOM(columns)));
    compare(
        "fused_matmul", "{\"has_addend\": true, \"then\": \"mul\"}",
        INPUTS(RANDOM(rows, depth), RANDOM(depth, columns), RANDOM(rows, columns), RANDOM(rows, columns)));
    compare("fused_matmul", "{\"transpose_a\": true, \"gives_row_sums\": true}",
            INPUTS(RANDOM(depth, rows), RANDOM(depth, columns)));
}

LOOP_TEST(operators_on_rows_match, CASES) {
    int64_t length = 3 + 3 * _i;
    hr_tensor x = RANDOM(3, length), weight = RANDOM(length);
    compare("softmax_rows", NULL, INPUTS(x));
    compare("log_softmax_rows", NULL, INPUTS(x));
    compare("gelu_slope", "{\"approximate\": true}", INPUTS(x));
    compare("dropout", NULL, INPUTS(x, key));
    compare("layer_norm", NULL, INPUTS(x, weight, RANDOM(length)));
    compare("layer_norm_grad", NULL, INPUTS(RANDOM(3, length), x, weight));
}

LOOP_TEST(attention_matches, CASES) {
    int64_t queries = 1 + 7 * _i, keys = 1 + 9 * (_i * 5 % CASES), width = 2 + 6 * _i;
    const char *params =
        _i % 3 ? "{\"heads\": 2, \"causal\": true, \"rate\": 0.1}" : "{\"heads\": 2, \"rate\": 0}";
    hr_tensor q = RANDOM(1, queries, 10), k = RANDOM(1, keys, 10), v = RANDOM(1, keys, width);
    hr_tensor mask = _i % 2 ? RANDOM(1, 2, 1, keys) : (hr_tensor){0};
    compare("attend", params, INPUTS(q, k, v, key, mask));
    compare("attend_grad", params, INPUTS(RANDOM(1, queries, width), q, k, v, key, mask));
}

LOOP_TEST(lstms_match, CASES) {
    int64_t hidden = 1 + 3 * _i, gates = 4 * hidden;
    const char *params = _i % 2 ? "{\"reverse\": true}" : NULL;
    hr_tensor lengths = {HR_U8, SHAPE(4), (uint8_t[]){3, 0, 1, 3}};
    hr_tensor h0 = RANDOM(4, hidden), weight = RANDOM(gates, hidden);
    test_outputs steps =
        compare("lstm_steps", params, INPUTS(RANDOM(4, 3, gates), h0, RANDOM(4, hidden), weight, lengths));
    const hr_tensor *saved = steps.tensors;
    compare("lstm_steps_grad", params,
            INPUTS(saved[0], saved[4], weight, h0, saved[1], RANDOM(4, 3, hidden), RANDOM(4, hidden),
                   RANDOM(4, hidden), lengths));
}

TEST(ctc_stays_within_its_scratch_at_the_longest_lengths) {
    hr_tensor targets = {HR_U8, SHAPE(3, 2), (uint8_t[]){1, 2, 2, 2, 1, 0}};
    hr_tensor times = {HR_U8, SHAPE(3), (uint8_t[]){4, 4, 0}},
              lengths = {HR_U8, SHAPE(3), (uint8_t[]){2, 2, 1}};
    compare("ctc_alignments", "{\"zero_infinity\": true}", INPUTS(RANDOM(3, 4, 3), targets, times, lengths));
}
