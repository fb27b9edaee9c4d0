#include "core/path.h"
#include "core/staged_file.h"
#include "support/test.h"

static size_t files_present(void) {
    hr_error err;
    hr_folder listing;
    ASSERT_OK(hr_list_folder(test_path("."), test_arena(), &listing, &err));
    return listing.count;
}

static hr_staged_file *stage(void) {
    hr_error err;
    hr_staged_file *file;
    ASSERT_OK(hr_staged_create(test_path("out"), &file, &err));
    ASSERT_OK(hr_staged_write(file, 4, "ef", 2, &err));
    ASSERT_OK(hr_staged_write(file, 0, "ab", 2, &err));
    ASSERT_OK(hr_staged_finish(file, &err));
    return file;
}

TEST(the_name_appears_only_when_published) {
    hr_error err;
    hr_staged_file *file = stage();
    ck_assert_int_eq(hr_path_kind_of(test_path("out")), HR_PATH_MISSING);
    ASSERT_OK(hr_staged_publish(file, false, &err));
    hr_staged_free(file);
    hr_span contents = test_read_file(test_path("out"));
    ck_assert_uint_eq(contents.size, 6);
    ck_assert_mem_eq(contents.data, "ab\0\0ef", 6);
    ck_assert_uint_eq(files_present(), 1);
}

TEST(an_unpublished_file_leaves_nothing) {
    hr_staged_free(stage());
    ck_assert_uint_eq(files_present(), 0);
}

TEST(a_name_taken_meanwhile_is_replaced_only_when_asked) {
    hr_error err;
    hr_staged_file *file = stage();
    test_write_file(test_path("out"), "old", 3);
    ASSERT_FAILS(hr_staged_publish(file, false, &err), HR_ERR_EXISTS, "out: already exists");
    ck_assert_mem_eq(test_read_file(test_path("out")).data, "old", 3);
    ASSERT_OK(hr_staged_publish(file, true, &err));
    ck_assert_mem_eq(test_read_file(test_path("out")).data, "ab", 2);
    hr_staged_free(file);
}
