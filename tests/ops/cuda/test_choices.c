#include "ops/cuda/choices.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *use_file(const char *name, const char *contents) {
    const char *path = test_path(name);
    if (contents) test_write_file(path, contents, strlen(contents));
    setenv("HEADRACE_CUDA_CHOICES", path, 1);
    return path;
}

TEST(the_last_choice_for_a_key_is_recalled) {
    use_file("new/folder/choices.txt", NULL);
    ck_assert_int_eq(hr_recall_choice("product 1"), -1);
    hr_remember_choice("product 1", 3);
    hr_remember_choice("product 12", 5);
    hr_remember_choice("product 1", 0);
    ck_assert_int_eq(hr_recall_choice("product 1"), 0);
    ck_assert_int_eq(hr_recall_choice("product 12"), 5);
    ck_assert_int_eq(hr_recall_choice("product"), -1);
}

TEST(damaged_lines_are_passed_over) {
    use_file("choices.txt", "headrace cuda choices 1\na\t2\na\t-1\na\t\na\t3x\na\t99999999999\nb\t4\na\t7");
    ck_assert_int_eq(hr_recall_choice("a"), 2);
    ck_assert_int_eq(hr_recall_choice("b"), 4);
}

TEST(a_file_of_another_version_is_neither_read_nor_written) {
    static const char contents[] = "headrace cuda choices 2\na\t2\n";
    const char *path = use_file("choices.txt", contents);
    hr_remember_choice("a", 1);
    ck_assert_int_eq(hr_recall_choice("a"), -1);
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    ck_assert_int_eq(status.st_size, sizeof contents - 1);
}
