/* `headrace model dump` and `headrace model compare`. */
#include "arrays.h"
#include "model.h"
#include "print.h"

#include <headrace/unstable.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

static const double usual_tolerance = 1e-3;

static hr_status dump(const arguments *args, hr_error *err) {
    if (!flag_value(args, "input")) return fail(err, HR_ERR_INVALID, "model dump needs --input");
    hr_net *net;
    arrays inputs = {0};
    hr_status status = open_model(args, args->operands[0], &net, err);
    if (status == HR_OK) status = read_arrays(args, net, &inputs, err);
    if (status == HR_OK)
        status = hr_net_dump(net, inputs.tensors, inputs.count, args->operands[1], args->options, err);
    free_arrays(&inputs);
    hr_net_free(net);
    return status;
}

static double figure(const json_t *layer, const char *key) {
    const json_t *value = json_object_get(layer, key);
    return json_is_number(value) ? json_number_value(value) : INFINITY;
}

static const char *shape_in(const json_t *layer, size_t which) {
    return json_string_value(json_array_get(json_object_get(layer, "shapes"), which));
}

static bool differs_in_shape(const json_t *layer) {
    return json_is_null(json_object_get(layer, "cosine"));
}

static void print_table(const json_t *report) {
    printf("%10s %14s %14s  layer\n", "cosine", "largest error", "largest value");
    size_t index;
    const json_t *layer;
    json_array_foreach(json_object_get(report, "layers"), index, layer) {
        if (differs_in_shape(layer))
            printf("%40s  ", "the shapes differ");
        else
            printf("%10.7f %14.3g %14.3g  ", figure(layer, "cosine"), figure(layer, "largest_error"),
                   figure(layer, "largest_value"));
        print_text(json_string_value(json_object_get(layer, "name")));
        puts(json_is_true(json_object_get(layer, "diverges")) ? " diverges" : "");
    }
    const json_t *unmatched = json_object_get(report, "unmatched");
    printf("%zu compared; %lld only in the first, and %lld only in the second\n", index,
           json_integer_value(json_array_get(unmatched, 0)),
           json_integer_value(json_array_get(unmatched, 1)));
}

static hr_status name_first(const json_t *layer, hr_error *err) {
    const char *name = json_string_value(json_object_get(layer, "name"));
    if (!name) return HR_OK;
    if (differs_in_shape(layer))
        return fail(err, HR_ERR_TYPE, "the first layer that diverges is \"%s\": it is %s and %s", name,
                    shape_in(layer, 0), shape_in(layer, 1));
    return fail(err, HR_ERR_TYPE, "the first layer that diverges is \"%s\": cosine %.7f, largest error %.3g",
                name, figure(layer, "cosine"), figure(layer, "largest_error"));
}

static hr_status compare(const arguments *args, hr_error *err) {
    double tolerance = flag_number(args, "tolerance", usual_tolerance);
    char *text;
    hr_status status = hr_compare_dumps(args->operands[0], args->operands[1], tolerance, &text, err);
    if (status != HR_OK) return status;
    json_t *report = json_loads(text, 0, NULL);
    if (flag_value(args, "json"))
        puts(text);
    else if (report)
        print_table(report);
    status = report ? name_first(json_object_get(report, "first_diverging"), err)
                    : fail(err, HR_ERR_MEMORY, "out of memory");
    json_decref(report);
    hr_free(text);
    return status;
}

static const flag dump_flags[] = {ARRAYS_FLAG, MODEL_FLAGS, MODEL_DEVICE_FLAGS};

static const flag compare_flags[] = {
    {"tolerance", FLAG_NUMBER, "SHARE", NULL,
     "The largest error that a layer may have, as a share of its largest value; 0.001 by default."},
    JSON_FLAG,
};

const command model_dump_command = {
    "model dump", "MODEL OUT",         2,   2, "Saves what every layer gives for an input, as safetensors.",
    dump_flags,   COUNTOF(dump_flags), dump};

const command model_compare_command = {
    "model compare",
    "DUMP DUMP",
    2,
    2,
    "Compares two dumps layer by layer, and fails with the first that diverges.",
    compare_flags,
    COUNTOF(compare_flags),
    compare};
