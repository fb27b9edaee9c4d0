/* Sources of random values, for trying a pipeline or a model without data: fake_image and random. */
#include "core/cast.h"
#include "core/random.h"
#include "dataset/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t rows, base_seed, num_classes;
    hr_int_list image_size;
    hr_text_list columns;
} synthetic_params;

typedef struct {
    hr_source base;
    const synthetic_params *params;
    const char *name;
} synthetic;

static void fill(hr_tensor *value, hr_rng *rng) {
    size_t count = hr_shape_count(&value->shape), size = hr_tensor_bytes(value);
    if (hr_dtype_is_integer(value->dtype)) {
        for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
            uint64_t bits = hr_rng_next(rng);
            memcpy((uint8_t *)value->data + done, &bits, HR_MIN(sizeof bits, size - done));
        }
        return;
    }
    for (size_t i = 0; i < count; i++)
        hr_store_number(value, i,
                        value->dtype == HR_BOOL ? (double)hr_rng_below(rng, 2) : hr_rng_uniform(rng, 0, 1));
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const synthetic_params *params = ((synthetic *)base)->params;
    for (size_t i = 0; i < base->schema.column_count; i++) {
        if (!request->wanted[i]) continue;
        const hr_column *column = &base->schema.columns[i];
        hr_rng rng = hr_rng_derive((uint64_t)params->base_seed, i, HR_STREAM_SYNTHETIC, request->row);
        HR_TRY(hr_tensor_alloc(&values[i], column->dtype, &column->shape, request->arena, err));
        if (params->num_classes && column->shape.rank == 0)
            hr_tensor_set_integer(&values[i], 0, (int64_t)hr_rng_below(&rng, (uint64_t)params->num_classes));
        else
            fill(&values[i], &rng);
    }
    return HR_OK;
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    hr_error_prefix(err, "%s: row %" PRIu64, ((const synthetic *)base)->name, row);
}

static bool digest_params(hr_source *base, hr_digest *digest) {
    const synthetic_params *params = ((synthetic *)base)->params;
    hr_digest_add_number(digest, (uint64_t)params->base_seed);
    hr_digest_add_number(digest, (uint64_t)params->num_classes);
    return true;
}

static hr_column *start(hr_source *base, const synthetic_params *params, const char *name, size_t count) {
    static const hr_source_methods methods = {
        .read = read_row, .name_row = name_row, .digest = digest_params};
    hr_column *columns = hr_arena_array(&base->arena, count, sizeof *columns);
    ((synthetic *)base)->params = params;
    ((synthetic *)base)->name = name;
    base->methods = &methods;
    base->rows = (uint64_t)params->rows;
    base->schema = (hr_schema){.columns = columns, .column_count = count};
    return columns;
}

static hr_status open_fake_image(hr_source *base, const void *bound, hr_error *err) {
    const synthetic_params *params = bound;
    hr_column *columns = start(base, params, "fake_image", 2);
    if (!columns) return hr_fail_memory(err);
    const int64_t *size = params->image_size.values;
    columns[0] = (hr_column){"image", HR_U8, {3, {size[0], size[1], size[2]}}};
    columns[1] = (hr_column){"label", HR_I32, {0}};
    return HR_OK;
}

static bool parse_column(char *text, hr_column *out) {
    out->name = strsep(&text, ":");
    const char *type = text ? strsep(&text, ":") : "";
    if (!hr_dtype_from_name(type, &out->dtype) || hr_dtype_is_span(out->dtype)) return false;
    while (text) {
        char *end, *length = strsep(&text, "x");
        if (out->shape.rank == HR_MAX_RANK || *length < '0' || *length > '9') return false;
        out->shape.dims[out->shape.rank++] = strtoll(length, &end, 10);
        if (*end) return false;
    }
    return true;
}

static hr_status open_random(hr_source *base, const void *bound, hr_error *err) {
    const synthetic_params *params = bound;
    hr_column *columns = start(base, params, "random", params->columns.count);
    if (!columns) return hr_fail_memory(err);
    for (size_t i = 0; i < params->columns.count; i++) {
        char *text = hr_arena_text(&base->arena, params->columns.values[i]);
        if (!text) return hr_fail_memory(err);
        if (!parse_column(text, &columns[i]))
            return hr_fail(err, HR_ERR_INVALID, "random: a column must be like \"x:float32:3x4\", not \"%s\"",
                           params->columns.values[i]);
    }
    return hr_schema_check(&base->schema, err);
}

/* clang-format off */
#define ROWS_PARAM(key) \
    {.name = (key), .type = HR_PARAM_INT, .offset = offsetof(synthetic_params, rows), .fallback = "1000", \
     .max = INFINITY, .doc = "The number of rows."}
#define SEED_PARAM \
    {HR_PARAM(synthetic_params, base_seed, INT), .fallback = "0", .max = INFINITY, \
     .doc = "Keys the values, which are the same in every epoch."}
/* clang-format on */

static const hr_param fake_image_params[] = {
    ROWS_PARAM("num_images"),
    {HR_PARAM(synthetic_params, image_size, INTS), .fallback = "[224, 224, 3]", .min = 1, .max = 1 << 20,
     .min_count = 3, .max_count = 3, .doc = "Height, width and channels."},
    {HR_PARAM(synthetic_params, num_classes, INT), .fallback = "10", .min = 1, .max = INT32_MAX,
     .doc = "Labels are below this."},
    SEED_PARAM,
};

static const hr_param random_params[] = {
    ROWS_PARAM("total_rows"),
    {HR_PARAM(synthetic_params, columns, TEXTS), .min_count = 1,
     .doc = "Each as NAME:TYPE or NAME:TYPE:SHAPE, such as \"x:float32:3x4\"."},
    SEED_PARAM,
};

const hr_source_kind hr_source_fake_image = {
    .descriptor = {"fake_image", "Pictures of noise. Gives image (uint8) and label (int32).",
                   HR_PARAMS(synthetic_params, fake_image_params)},
    .size = sizeof(synthetic),
    .open = open_fake_image,
};

const hr_source_kind hr_source_random = {
    .descriptor = {"random",
                   "Uniform random numbers: floats from 0 to 1, and integers of their type's whole range.",
                   HR_PARAMS(synthetic_params, random_params)},
    .size = sizeof(synthetic),
    .open = open_random,
};
