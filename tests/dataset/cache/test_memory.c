#include "dataset/cache/values.h"

static const size_t sizes[] = {1000, 150000};

LOOP_TEST(a_full_cache_keeps_what_fits_and_says_so_once, HR_COUNTOF(sizes)) {
    hr_budget budget = {.limit = 4 << 20};
    size_t size = sizes[_i], most = budget.limit / size;
    hr_cache *cache = open_cache(NULL, &budget);
    put_rows(cache, 0, 2 * most, size);
    ck_assert_uint_le(budget.used, budget.limit);
    ck_assert_uint_eq(count_rows(cache, 0, most * 8 / 10, size), most * 8 / 10);
    ck_assert_uint_le(count_rows(cache, 0, 2 * most, size) * size, budget.used);
    assert_one_notice("raise the \"memory\" option (now 4194304 bytes)");
    hr_cache_close(cache);
    ck_assert_uint_eq(budget.used, 0);
}

TEST(a_budget_that_others_have_spent_holds_nothing) {
    hr_budget budget = {.limit = 1000, .used = 2000};
    hr_cache *cache = open_cache(NULL, &budget);
    put_rows(cache, 0, 10, 1);
    ck_assert_uint_eq(count_rows(cache, 0, 10, 1), 0);
    hr_cache_close(cache);
    ck_assert_uint_eq(budget.used, 2000);
}

TEST(a_value_stays_in_place_and_is_kept_once) {
    hr_error err;
    hr_cache *cache = open_cache(NULL, ample_budget());
    hr_column column = {"x", HR_U8, {1, {4}}};
    hr_tensor first, second;
    bool found;
    ASSERT_OK(hr_cache_put(cache, &(hr_cache_key){0}, &(hr_tensor){HR_U8, {1, {4}}, "abcd"}, NULL, &err));
    ASSERT_OK(hr_cache_get(cache, &(hr_cache_key){0}, &column, NULL, &first, &found, &err));
    put_rows(cache, 0, 20000, 8);
    size_t used = ample_budget()->used;
    put_rows(cache, 0, 20000, 8);
    ck_assert_uint_eq(ample_budget()->used, used);
    ASSERT_OK(hr_cache_get(cache, &(hr_cache_key){0}, &column, NULL, &second, &found, &err));
    ck_assert(found);
    ck_assert_ptr_eq(second.data, first.data);
    ck_assert_mem_eq(first.data, "abcd", 4);
    hr_cache_close(cache);
}
