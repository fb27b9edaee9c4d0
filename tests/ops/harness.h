/* Tensors for tests, and running one operator without a graph. Everything lies in the test's arena. */
#ifndef TESTS_OPS_HARNESS_H
#define TESTS_OPS_HARNESS_H

#include "ops/backend.h"
#include "support/test.h"

enum { MOST_TEST_INPUTS = 12 };

#define SHAPE(...)                                                                                           \
    {                                                                                                        \
        HR_COUNTOF(((int64_t[]){__VA_ARGS__})), {                                                            \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    }
#define SCALAR                                                                                               \
    {                                                                                                        \
        0, {                                                                                                 \
            0                                                                                                \
        }                                                                                                    \
    }

/* FLOATS(SHAPE(2, 2), 1, 2, 3, 4) */
#define FLOATS(shape, ...) ((hr_tensor){HR_F32, shape, (float[]){__VA_ARGS__}})

/* An operator by name, with its parameters as JSON (NULL for none). */
typedef struct {
    const char *name, *params;
} test_op;

typedef struct {
    const hr_op *op;
    const void *params;
} test_bound_op;

test_bound_op test_bind_op(test_op op);

/* Uniform in [-1, 1). */
hr_tensor test_random_floats(hr_shape shape, uint64_t seed);

/* Applies the shape rule, and runs the kernel that `backend` selects. `inputs` ends at the first without
 * data, and `out` has room for every output. They and the scratch start as NaN, and are of exactly the size
 * asked for. */
hr_status test_run_op(const hr_backend *backend, test_op op, const hr_tensor *inputs, hr_tensor *out,
                      hr_error *err);

/* NaN equals NaN. */
void test_assert_close(const hr_tensor *got, const hr_tensor *want, double tolerance);

/* Those past the last have no data. */
typedef struct {
    hr_tensor tensors[MOST_TEST_INPUTS];
} test_outputs;

/* Holds the fast kernels, at each instruction set, to the scalar one, whose outputs it returns. Threads may
 * change nothing at all. */
test_outputs test_compare_kernels(test_op op, const hr_tensor *inputs, double tolerance);

#endif
