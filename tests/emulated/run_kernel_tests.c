/* Runs the registered tests without Check, on the best instruction set only: the others run natively. */
#include "core/cpu.h"
#include "support/helpers.h"
#include "support/test.h"

#include <stdio.h>

enum { MOST_TESTS = 64 };

static struct {
    const TTest *test;
    int loops;
} registered[MOST_TESTS];
static int registered_count;

void test_register(const TTest *test, int loops, const char *needed_data) {
    if (registered_count == MOST_TESTS || needed_data) abort();
    registered[registered_count].test = test;
    registered[registered_count++].loops = loops;
}

int main(int argc, char **argv) {
    const char *best = hr_cpu_name(hr_cpu_flags());
    ck_assert_msg(argc == 2, "usage: run_kernel_tests INSTRUCTION_SET");
    ck_assert_msg(strcmp(argv[1], best) == 0, "the kernels are %s, not %s", best, argv[1]);
    ck_assert_msg(registered_count > 0, "there are no tests");
    for (int i = 0; i < registered_count; i++) {
        registered[i].test->fn(registered[i].loops - 1);
        test_clean_up();
    }
    printf("%s: %d kernel tests passed\n", best, registered_count);
    return EXIT_SUCCESS;
}
