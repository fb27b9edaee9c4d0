/* Pure functions only: nothing here makes a request. */
#include "core/remote/aws_settings.h"
#include "core/url.h"
#include "support/test.h"

TEST(a_bucket_has_amazons_url_unless_there_is_an_endpoint) {
    hr_arena arena = {0};
    hr_aws_settings settings = {.region = "eu-west-1"};
    ck_assert_str_eq(hr_aws_bucket_url(&settings, "b-1", &arena), "https://b-1.s3.eu-west-1.amazonaws.com");
    ck_assert_str_eq(hr_aws_bucket_url(&settings, "b.1", &arena), "https://s3.eu-west-1.amazonaws.com/b.1");
    settings.endpoint = "http://127.0.0.1:9/";
    ck_assert_str_eq(hr_aws_bucket_url(&settings, "b", &arena), "http://127.0.0.1:9/b");
    hr_arena_free(&arena);
}

TEST(a_nested_table_gives_its_profile_no_value) {
    const char text[] = "[a]\nregion = x\n[b]\nsts =\n  region = y\n;region = z\nregion=w";
    hr_span file = {(const uint8_t *)text, sizeof text - 1};
    hr_arena arena = {0};
    ck_assert_str_eq(hr_aws_file_value(file, "b", "region", &arena), "w");
    ck_assert_ptr_null(hr_aws_file_value(file, "c", "region", &arena));
    hr_arena_free(&arena);
}

TEST(a_message_loses_the_secrets_of_its_urls) {
    hr_error err;
    hr_error_set(&err, "%s: not %s", "https://me:p@ss@h/a@b?sig=1", "s3://id:key@b/x?.tar");
    ck_assert_str_eq(err.message, "https://h/a@b: not s3://b/x?.tar");
}
