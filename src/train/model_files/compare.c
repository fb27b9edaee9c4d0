/* Comparing two dumps, value by value. */
#include "core/json.h"
#include "engine/graph/formats/safetensors.h"
#include "headrace/unstable.h"
#include "train/model_files/dump.h"

#include <math.h>
#include <string.h>

/* Whether `value`, as "/layer1.0/Relu", is made within `layer`, as "layer1.0". */
static bool is_of_layer(const char *value, const char *layer) {
    size_t length = strlen(layer);
    return value[0] == '/' && strncmp(value + 1, layer, length) == 0 &&
           (value[1 + length] == '/' || value[1 + length] == '.');
}

/* The name in `other` that goes with tensor `index` of `own`: its own, or that of a layer whose last value it
 * is. */
static const hr_named_tensor *find_partner(const hr_safetensors *own, size_t index,
                                           const hr_safetensors *other) {
    const char *name = own->tensors[index].name;
    const hr_named_tensor *found = NULL;
    for (size_t i = 0; i < other->tensor_count; i++) {
        const hr_named_tensor *candidate = &other->tensors[i];
        if (strcmp(candidate->name, name) == 0) return candidate;
        bool is_last = is_of_layer(name, candidate->name);
        for (size_t later = index + 1; is_last && later < own->tensor_count; later++)
            is_last = !is_of_layer(own->tensors[later].name, candidate->name);
        if (is_last && (!found || strlen(candidate->name) > strlen(found->name))) found = candidate;
    }
    return found;
}

typedef struct {
    double cosine, largest_error, largest_value;
} distance;

/* Equal infinities, and NaN on both sides, agree. Either on one side alone is an infinite error. */
static distance measure(const hr_tensor *one, const hr_tensor *other) {
    distance d = {0};
    double product = 0, squares[2] = {0};
    for (size_t i = 0, count = hr_shape_count(&one->shape); i < count; i++) {
        double a = hr_tensor_number(one, i), b = hr_tensor_number(other, i);
        if (!isfinite(a) || !isfinite(b)) {
            if (a != b && !(isnan(a) && isnan(b))) d.largest_error = INFINITY;
            continue;
        }
        product += a * b;
        squares[0] += a * a;
        squares[1] += b * b;
        d.largest_error = fmax(d.largest_error, fabs(a - b));
        d.largest_value = fmax(d.largest_value, fmax(fabs(a), fabs(b)));
    }
    double lengths = sqrt(squares[0]) * sqrt(squares[1]);
    d.cosine = lengths > 0 ? product / lengths : squares[0] == squares[1];
    return d;
}

static json_t *number_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *compare_pair(const hr_named_tensor *one, const hr_named_tensor *other, double tolerance) {
    bool is_same_shape = hr_shape_equal(&one->tensor.shape, &other->tensor.shape);
    distance d = is_same_shape ? measure(&one->tensor, &other->tensor) : (distance){NAN, NAN, NAN};
    const char *name = one->name[0] == '/' ? other->name : one->name;
    return json_pack("{s:o, s:[s, s], s:o, s:o, s:o, s:b}", "name", hr_json_text(name), "shapes",
                     hr_shape_format(&one->tensor.shape).text, hr_shape_format(&other->tensor.shape).text,
                     "cosine", number_or_null(d.cosine), "largest_error", number_or_null(d.largest_error),
                     "largest_value", number_or_null(d.largest_value), "diverges",
                     !(d.largest_error <= tolerance * d.largest_value));
}

static size_t count_pairs(const hr_safetensors *own, const hr_safetensors *other) {
    size_t count = 0;
    for (size_t i = 0; i < own->tensor_count; i++) count += find_partner(own, i, other) != NULL;
    return count;
}

static hr_status report_on(const hr_safetensors *dumps, double tolerance, char **out, hr_error *err) {
    /* The one that names values leads, since it has them in the order in which they were made. */
    bool second_leads = count_pairs(&dumps[1], &dumps[0]) > count_pairs(&dumps[0], &dumps[1]);
    const hr_safetensors *own = &dumps[second_leads], *other = &dumps[!second_leads];
    json_t *layers = json_array(), *first = NULL;
    int failed = 0;
    for (size_t i = 0; i < own->tensor_count; i++) {
        const hr_named_tensor *partner = find_partner(own, i, other), *mine = &own->tensors[i];
        if (!partner) continue;
        json_t *layer =
            second_leads ? compare_pair(partner, mine, tolerance) : compare_pair(mine, partner, tolerance);
        if (!first && json_is_true(json_object_get(layer, "diverges"))) first = json_incref(layer);
        failed |= json_array_append_new(layers, layer);
    }
    json_int_t pairs = (json_int_t)json_array_size(layers);
    json_t *report = json_pack("{s:o?, s:[I, I], s:o}", "first_diverging", first, "unmatched",
                               (json_int_t)dumps[0].tensor_count - pairs,
                               (json_int_t)dumps[1].tensor_count - pairs, "layers", layers);
    *out = failed || pairs == 0 ? NULL : json_dumps(report, 0);
    json_decref(report);
    if (!failed && pairs == 0) return hr_fail(err, HR_ERR_TYPE, "the two dumps have no layer in common");
    return *out ? HR_OK : hr_fail_memory(err);
}

static hr_status read_dump(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    HR_TRY(hr_safetensors_read(path, arena, out, err));
    const char *version = hr_safetensors_metadata(out, HR_DUMP_VERSION_KEY);
    if (!version || strcmp(version, HR_DUMP_VERSION) == 0) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "%s: the dump has version %s, and this Headrace reads up to " HR_DUMP_VERSION, path,
                   version);
}

hr_status hr_compare_dumps(const char *one, const char *other, double tolerance, char **out, hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_safetensors dumps[2];
    hr_status status = read_dump(one, &arena, &dumps[0], err);
    if (status == HR_OK) status = read_dump(other, &arena, &dumps[1], err);
    if (status == HR_OK) status = report_on(dumps, tolerance, out, err);
    hr_arena_free(&arena);
    return status;
}
