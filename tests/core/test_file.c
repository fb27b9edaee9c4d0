#include "core/file.h"
#include "support/test.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static hr_file *open_new(const char *name, const char *text) {
    hr_error err;
    hr_file *file;
    test_write_file(test_path(name), text, strlen(text));
    ASSERT_OK(hr_file_open(test_path(name), &file, &err));
    return file;
}

TEST(ranges_are_filled_whole_or_refused) {
    hr_error err;
    hr_file *file = open_new("digits", "0123456789");
    char text[6] = "";
    ASSERT_OK(
        hr_file_read_ranges(file, (hr_range[]){{7, 3, text}, {10, 0, NULL}, {1, 2, text + 3}}, 3, &err));
    ck_assert_str_eq(text, "78912");
    ASSERT_FAILS(hr_file_read(file, 8, 3, text, &err), HR_ERR_CORRUPT,
                 "digits: the file is cut off: it has 10 bytes");
    ASSERT_FAILS(hr_file_read(file, UINT64_MAX, 2, text, &err), HR_ERR_CORRUPT, "cut off");
    hr_file_close(file);
}

TEST(a_file_that_shrinks_is_an_error) {
    hr_error err;
    hr_file *file = open_new("digits", "0123456789");
    char text[10];
    ck_assert_int_eq(truncate(test_path("digits"), 4), 0);
    ASSERT_FAILS(hr_file_read(file, 2, 5, text, &err), HR_ERR_CORRUPT, "digits: the file shrank");
    hr_file_close(file);
}

TEST(more_files_than_descriptors_may_be_open) {
    enum { FILES = 100 };
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, limit.rlim_max}), 0);
    hr_error err;
    hr_file *files[FILES];
    char text[4] = "";
    for (int i = 0; i < FILES; i++) {
        const char *name = hr_arena_printf(test_arena(), "%03d", i);
        files[i] = open_new(name, name);
    }
    for (int i = 0; i < FILES; i++) {
        ASSERT_OK(hr_file_read(files[i], 0, 3, text, &err));
        ck_assert_int_eq(strtol(text, NULL, 10), i);
    }
    ck_assert_int_eq(rename(test_path("098"), test_path("099")), 0);
    ASSERT_FAILS(hr_file_read(files[99], 0, 3, text, &err), HR_ERR_IO, "099: the file was replaced");
    for (int i = 0; i < FILES; i++) hr_file_close(files[i]);
    setrlimit(RLIMIT_NOFILE, &limit);
}

TEST(only_regular_files_open) {
    hr_error err;
    hr_file *file;
    ck_assert_int_eq(mkfifo(test_path("pipe"), 0600), 0);
    ASSERT_FAILS(hr_file_open(test_path("pipe"), &file, &err), HR_ERR_IO, "pipe: not a regular file");
    ASSERT_FAILS(hr_file_open(test_path("gone"), &file, &err), HR_ERR_IO, "gone: No such file");
}

TEST(a_whole_file_must_be_within_the_limit) {
    hr_error err;
    hr_span contents;
    test_write_file(test_path("five"), "12345", 5);
    ASSERT_OK(hr_read_whole_file(test_path("five"), 5, test_arena(), &contents, &err));
    ck_assert_mem_eq(contents.data, "12345", 5);
    ASSERT_FAILS(hr_read_whole_file(test_path("five"), 4, test_arena(), &contents, &err), HR_ERR_UNSUPPORTED,
                 "has 5 bytes; the limit is 4");
}
