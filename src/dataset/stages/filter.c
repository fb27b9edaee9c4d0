#include "dataset/stages/known.h"
#include "transforms/tensor/compare.h"

#include <string.h>

static hr_status check(const void *bound, hr_error *err) {
    const hr_filter_params *params = bound;
    if (params->text.values && (params->value.values || params->length))
        return hr_fail(err, HR_ERR_INVALID, "\"text\" goes with neither \"value\" nor \"length\"");
    if (params->comparison > HR_UNEQUAL && params->value.count != 1)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" needs one \"value\"",
                       hr_comparison_names[params->comparison]);
    if (params->comparison == HR_UNEQUAL && !params->value.values && !params->text.values)
        return hr_fail(err, HR_ERR_INVALID, "\"!=\" needs a \"value\" or a \"text\"");
    return HR_OK;
}

hr_status hr_filter_check_column(const hr_filter_params *params, const hr_column *column, hr_error *err) {
    bool is_scalar = column->shape.rank == 0, is_span = hr_dtype_is_span(column->dtype);
    const char *needed = NULL;
    if (params->length && is_scalar && !is_span) needed = "an array, a string or bytes";
    if (params->text.values && !(is_scalar && is_span)) needed = "a string to compare with \"text\"";
    if (!params->length && !params->text.values && (!is_scalar || is_span))
        needed = "one number; or give \"text\" or \"length\"";
    if (!needed) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "column \"%s\" is %s %s, expected %s", column->name,
                   hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text, needed);
}

static bool is_among_texts(hr_text_list texts, hr_span text) {
    for (size_t i = 0; i < texts.count; i++)
        if (strlen(texts.values[i]) == text.size &&
            (!text.size || !memcmp(texts.values[i], text.data, text.size)))
            return true;
    return false;
}

bool hr_filter_keeps(const hr_filter_params *params, const hr_tensor *value) {
    bool wants_none = params->comparison == HR_UNEQUAL;
    if (params->text.values) return is_among_texts(params->text, *(const hr_span *)value->data) != wants_none;
    double number = params->length ? (double)hr_tensor_length(value) : hr_tensor_number(value, 0);
    if (!params->value.values) return number != 0;
    hr_dtype dtype = params->length ? HR_I64 : value->dtype;
    bool found = false;
    for (size_t i = 0; i < params->value.count && !found; i++)
        found =
            hr_compare(number, dtype, wants_none ? HR_EQUAL : params->comparison, params->value.values[i]);
    return found != wants_none;
}

static const hr_param params[] = {
    {HR_PARAM(hr_filter_params, column, TEXT), .doc = "The column to test."},
    {HR_OPERATOR_PARAM(hr_filter_params), .fallback = "\"==\"",
     .doc = "The comparison. With a list, \"==\" means one of them and \"!=\" none."},
    {HR_PARAM(hr_filter_params, value, NUMBERS), .fallback = "null", .min = -9e15, .max = 9e15,
     .min_count = 1,
     .doc = "What a number is compared with. Without it, rows are kept where the column is not 0."},
    {HR_PARAM(hr_filter_params, text, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "What a string is compared with."},
    {HR_PARAM(hr_filter_params, length, BOOL), .fallback = "false",
     .doc = "Tests the length instead: of an array's first axis, or in bytes."},
};

const hr_stage_kind hr_stage_filter = {
    .descriptor = {"filter", "Keeps the rows that pass a test.", HR_PARAMS(hr_filter_params, params), check},
};
