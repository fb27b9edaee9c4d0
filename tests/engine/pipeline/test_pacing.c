#include "engine/pipeline/iter.h"
#include "engine/pipeline/pacing.h"
#include "support/pipelines.h"

enum { MEGABYTE = 1000000 };

static hr_iter *pace(hr_pacing *pacing, const char *stages, int megabytes) {
    hr_pipeline *pipeline = test_numbers(100);
    test_add_stages(pipeline, "{'op': 'batch', 'size': 10}%s", stages);
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", 2), hr_int("memory", megabytes)));
    hr_pacing_init(pacing, iter->plan, MEGABYTE);
    return iter;
}

TEST(deepening_doubles_up_to_a_quarter_of_the_budget) {
    hr_pacing pacing;
    hr_iter *iter = pace(&pacing, "", 40);
    static const size_t depths[] = {2, 4, 8, 10, 10};
    for (size_t i = 0; i < HR_COUNTOF(depths); i++) {
        ck_assert(hr_pacing_make_room(&pacing, depths[i] - 1, 0));
        ck_assert(!hr_pacing_make_room(&pacing, depths[i], 0));
        hr_pacing_deepen(&pacing);
    }
    hr_iter_free(iter);
}

TEST(a_prefetch_stage_holds_against_deepening_and_threads) {
    hr_pacing pacing;
    hr_iter *iter = pace(&pacing, ", {'op': 'prefetch', 'size': 3}", 1000);
    hr_pacing_deepen(&pacing);
    hr_pacing_set_threads(&pacing, 100);
    ck_assert_uint_eq(pacing.depth, 3);
    hr_iter_free(iter);
}

TEST(added_depth_is_not_used_while_a_stream_s_rows_fill_the_budget) {
    hr_pacing pacing;
    hr_iter *iter = pace(&pacing, "", 40);
    hr_pacing_deepen(&pacing);
    iter->plan->memory->streamed_bytes = (size_t)11 * MEGABYTE;
    ck_assert(hr_pacing_make_room(&pacing, 1, 0));
    ck_assert(!hr_pacing_make_room(&pacing, 2, 0));
    hr_iter_free(iter);
}

TEST(added_threads_are_paid_for_once) {
    hr_pacing pacing;
    hr_iter *iter = pace(&pacing, "", 40);
    pacing.thread_bytes = (size_t)9 * MEGABYTE;
    ck_assert_uint_eq(hr_pacing_affordable_threads(&pacing), 2 + 4);
    hr_pacing_set_threads(&pacing, 6);
    size_t used = pacing.budget->used;
    ck_assert_uint_ge(used, (size_t)36 * MEGABYTE);
    hr_pacing_set_threads(&pacing, 2);
    hr_pacing_set_threads(&pacing, 6);
    ck_assert_uint_eq(pacing.budget->used, used);
    ck_assert_uint_eq(hr_pacing_affordable_threads(&pacing), 6);
    hr_iter_free(iter);
}
