#include "ops/cuda/choices.h"
#include "support/test.h"

#include <stdlib.h>

/* Each stored choice is the product of the numbers in its key. */
TEST(the_choices_of_version_1_are_recalled) {
    setenv("HEADRACE_CUDA_CHOICES", PROJECT_ROOT "/tests/promises/stored/cuda_choices_1/choices.txt", 1);
    ck_assert_int_eq(hr_recall_choice("gpu 1 product 2 3"), 6);
    ck_assert_int_eq(hr_recall_choice("gpu 1 product 2 4"), 8);
    ck_assert_int_eq(hr_recall_choice("gpu 2 product 2 3"), 12);
}
