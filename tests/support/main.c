/* Runs every registered test; each file is a suite and each test a case of it. As in pytest,
 * --deselect=PREFIX leaves out the tests whose "tests/FOLDER/FILE.c::NAME" begins so. */
#include "core/path.h"
#include "support/helpers.h"
#include "support/test.h"

#include <stdio.h>

enum { MOST_TESTS = 2048, SECONDS_A_TEST = 120 };

typedef struct {
    const TTest *test;
    int loops;
    const char *needed_data;
} registration;

static registration registered[MOST_TESTS];
static size_t registered_count;

void test_register(const TTest *test, int loops, const char *needed_data) {
    if (registered_count == MOST_TESTS) abort();
    registered[registered_count++] = (registration){test, loops, needed_data};
}

/* "core/test_random" for tests/core/test_random.c. */
static const char *suite_name(hr_arena *names, const char *file) {
    const char *name = file; /* a compiler cache may have made it relative */
    for (const char *found; (found = strstr(name, "/tests/"));) name = found + strlen("/tests/");
    return hr_arena_printf(names, "%.*s", (int)(strlen(name) - strlen(".c")), name);
}

static bool is_skipped(const registration *entry) {
    if (!entry->needed_data) return false;
    bool missing = hr_path_kind_of(test_data_path(entry->needed_data)) == HR_PATH_MISSING;
    if (missing)
        printf("skipped %s: the test data \"%s\" is absent\n", entry->test->name, entry->needed_data);
    test_clean_up();
    return missing;
}

static bool is_deselected(hr_arena *names, const TTest *test, char **flags) {
    const char *flag =
        hr_arena_printf(names, "--deselect=tests/%s.c::%s", suite_name(names, test->file), test->name);
    for (; *flags; flags++)
        if (strncmp(flag, *flags, strlen(*flags)) == 0) return true;
    return false;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "--deselect=", strlen("--deselect=")) == 0) continue;
        fprintf(stderr, "usage: [CK_RUN_SUITE=FOLDER/FILE] %s [--deselect=PREFIX]...\n", argv[0]);
        return EXIT_FAILURE;
    }
    static hr_arena names;
    SRunner *runner = srunner_create(NULL);
    Suite *suite = NULL;
    const char *suite_file = "";
    int skipped = 0;
    for (size_t i = 0; i < registered_count; i++) {
        const registration *entry = &registered[i];
        if (is_deselected(&names, entry->test, argv + 1)) continue;
        if (is_skipped(entry)) {
            skipped++;
            continue;
        }
        if (strcmp(suite_file, entry->test->file) != 0) {
            suite_file = entry->test->file;
            suite = suite_create(suite_name(&names, suite_file));
            srunner_add_suite(runner, suite);
        }
        TCase *test_case = tcase_create(entry->test->name);
        tcase_set_timeout(test_case, SECONDS_A_TEST);
        tcase_add_checked_fixture(test_case, NULL, test_clean_up);
        tcase_add_loop_test(test_case, entry->test, 0, entry->loops);
        suite_add_tcase(suite, test_case);
    }
    fflush(stdout);
    srunner_run_all(runner, CK_SILENT);
    srunner_print(runner, CK_NORMAL);
    int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    printf("%d passed, %d failed, %d skipped\n", run - failed, failed, skipped);
    srunner_free(runner);
    return failed || run == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
