/* What the runner needs of the helpers. */
#ifndef TESTS_SUPPORT_HELPERS_H
#define TESTS_SUPPORT_HELPERS_H

void test_clean_up(void);

#endif
