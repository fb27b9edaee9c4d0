/* The user's functions of the tests. tests/support/pipeline_model/functions.py has the same in Python. */
#include "core/tensor.h"
#include "driver/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MODULUS = 10007, RUN_LENGTHS = 7 };

/* Adds up all the inputs, and fails on a multiple of "bad_every". */
static hr_status add_up(const json_t *stage, const hr_tensor *inputs, int64_t *total, hr_error *err) {
    *total = driver_integer(stage, "salt");
    for (size_t i = 0; i < json_array_size(json_object_get(stage, "columns")); i++)
        for (size_t k = 0; k < hr_shape_count(&inputs[i].shape); k++)
            *total += hr_tensor_integer(&inputs[i], k);
    int64_t bad_every = driver_integer(stage, "bad_every");
    if (bad_every && *total % bad_every == 0) return hr_fail(err, HR_ERR_CORRUPT, "planted %" PRId64, *total);
    return HR_OK;
}

static hr_shape shape_of_output(const char *kind, const hr_tensor *first, int64_t total) {
    if (strcmp(kind, "total") == 0) return (hr_shape){0};
    if (strcmp(kind, "run") == 0) return (hr_shape){1, {total % RUN_LENGTHS}};
    return first->shape;
}

static int64_t element_of_output(const char *kind, const hr_tensor *first, int64_t total, int64_t draw,
                                 size_t index) {
    if (strcmp(kind, "shifted") == 0) return hr_tensor_integer(first, index) + 1 + draw;
    if (strcmp(kind, "mixed") == 0) return hr_tensor_integer(first, index) + total;
    return total + (int64_t)index;
}

hr_status driver_transform(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    const json_t *stage = context, *columns = json_object_get(stage, "outputs");
    int64_t total, draw = 0;
    HR_TRY(add_up(stage, inputs, &total, err));
    if (driver_flag(stage, "random")) draw = (int64_t)(hr_sample_random(outputs) * MODULUS);
    total += draw;
    for (size_t column = 0; column < json_array_size(columns); column++) {
        const char *kind = driver_text(json_array_get(columns, column), "kind");
        hr_shape shape = shape_of_output(kind, inputs, total);
        int64_t *elements = calloc(hr_shape_count(&shape) + 1, sizeof *elements);
        if (!elements) return hr_fail_memory(err);
        for (size_t i = 0; i < hr_shape_count(&shape); i++)
            elements[i] = element_of_output(kind, inputs, total, draw, i) % MODULUS;
        hr_status status = hr_sample_set(outputs, column, &(hr_tensor){HR_I64, shape, elements}, err);
        free(elements);
        HR_TRY(status);
    }
    return HR_OK;
}

hr_status driver_predicate(void *context, const hr_tensor *inputs, bool *keep, hr_error *err) {
    int64_t total;
    HR_TRY(add_up(context, inputs, &total, err));
    *keep = total % driver_integer(context, "drop_every") != 0;
    return HR_OK;
}
