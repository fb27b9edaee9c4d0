#include "core/cast.h"
#include "transforms/text/strings.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int data_type;

    locale_t plain; /* so that the program's locale cannot change the decimal point */
} to_number_params;

static void free_locale(void *locale) {
    freelocale(locale);
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    to_number_params *params = bound;
    if (params->data_type == HR_BOOL) return hr_fail(err, HR_ERR_INVALID, "\"data_type\" cannot be bool");
    params->plain = newlocale(LC_ALL_MASK, "C", NULL);
    return params->plain ? hr_binder_defer(binder, free_locale, params->plain, err) : hr_fail_memory(err);
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_infer_strings(params, column, err));
    column->dtype = ((const to_number_params *)params)->data_type;
    return HR_OK;
}

/* Each of these stores element `index`, and says whether it was in range. */

static bool store_real(const char *text, char **end, locale_t locale, hr_tensor *out, size_t index) {
    errno = 0;
    double value = strtod_l(text, end, locale);
    bool was_finite = !isinf(value) || errno == ERANGE;
    hr_store_number(out, index, value);
    return !was_finite || !isinf(hr_tensor_number(out, index));
}

static bool store_whole(const char *text, char **end, locale_t locale, hr_tensor *out, size_t index) {
    bool is_unsigned = out->dtype == HR_U64 && !strchr(text, '-');
    errno = 0;
    int64_t value =
        is_unsigned ? (int64_t)strtoull_l(text, end, 10, locale) : strtoll_l(text, end, 10, locale);
    if (errno == ERANGE || (out->dtype == HR_U64 && !is_unsigned && value < 0)) return false;
    hr_tensor_set_integer(out, index, value);
    return hr_tensor_integer(out, index) == value;
}

static hr_status convert(hr_call *call, hr_span text, hr_tensor *out, size_t index, hr_error *err) {
    const to_number_params *params = call->params;
    HR_TRY(hr_check_text(text, err));
    char *copy = hr_arena_array(&call->work->scratch, text.size + 1, 1), *end;
    if (!copy) return hr_fail_memory(err);
    if (text.size) memcpy(copy, text.data, text.size);
    bool is_real = hr_dtype_is_float(out->dtype);
    bool fits = (is_real ? store_real : store_whole)(copy, &end, params->plain, out, index);
    if (end == copy || end + strspn(end, " \t\r\n") != copy + text.size || strpbrk(copy, "xX("))
        return hr_fail(err, HR_ERR_TYPE, "\"%.*s\" is not a %s number", HR_QUOTED(text),
                       is_real ? "decimal" : "whole");
    if (fits) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%.*s is out of range for %s", HR_QUOTED(text),
                   hr_dtype_name(out->dtype));
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const to_number_params *params = call->params;
    HR_TRY(hr_call_output(call, params->data_type, &in->shape, out, err));
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++)
        HR_TRY(convert(call, ((const hr_span *)in->data)[i], out, i, err));
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(to_number_params, data_type, CHOICE), .choices = hr_number_type_names,
     .doc = "The type of the result."},
};

const hr_transform hr_transform_to_number = {
    .descriptor =
        {"to_number",
         "Reads each string as a decimal number. One that is out of range, or has anything but white "
         "space around it, makes a bad row.",
         HR_PARAMS(to_number_params, params)},
    .prepare = prepare,
    .infer = infer,
    .apply = apply,
};
