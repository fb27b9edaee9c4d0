/* case_fold and normalize_utf8. */
#include "transforms/text/icu.h"
#include "transforms/text/strings.h"

typedef struct {
    int normalize_form;

    const UNormalizer2 *normalizer;
} form_params;

static hr_status prepare_form(void *bound, hr_binder *binder, hr_error *err) {
    (void)binder;
    form_params *params = bound;
    return hr_normalizer_open(params->normalize_form, &params->normalizer, err);
}

static hr_status prepare_fold(void *bound, hr_binder *binder, hr_error *err) {
    ((form_params *)bound)->normalize_form = HR_NFKC_CASEFOLD;
    return prepare_form(bound, binder, err);
}

static hr_status normalize_one(hr_call *call, hr_span text, hr_span *out, hr_error *err) {
    const form_params *params = call->params;
    bool stays = params->normalize_form != HR_NFKC_CASEFOLD && hr_is_ascii(text);
    return hr_normalize_text(stays ? NULL : params->normalizer, text, &call->work->scratch, out, err);
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    return hr_map_strings(call, normalize_one, in, out, err);
}

static const hr_param params[] = {
    {HR_PARAM(form_params, normalize_form, CHOICE), .fallback = "\"nfkc\"", .choices = hr_normal_form_names,
     .doc = "The form."},
};

const hr_transform hr_transform_normalize_utf8 = {
    .descriptor = {"normalize_utf8", "Puts each string into one of Unicode's normal forms.",
                   HR_PARAMS(form_params, params)},
    .prepare = prepare_form,
    .infer = hr_infer_strings,
    .apply = apply,
};

const hr_transform hr_transform_case_fold = {
    .descriptor = {.name = "case_fold",
                   .doc = "Folds the case of each string by Unicode's NFKC_Casefold, which also removes "
                          "invisible characters.",
                   .params_size = sizeof(form_params)},
    .prepare = prepare_fold,
    .infer = hr_infer_strings,
    .apply = apply,
};
