#include "transforms/vision/colour/draws.h"
#include "transforms/vision/colour/enhance.h"
#include "transforms/vision/colour/range.h"

#include <math.h>

typedef struct {
    hr_number_list brightness, contrast, saturation, hue;
} color_adjust_params;

static const struct {
    const char *name;
    hr_enhancement *enhance;
    double neutral, least;
} qualities[HR_QUALITIES] = {
    {"brightness", hr_adjust_brightness, 1, 0},
    {"contrast", hr_adjust_contrast, 1, 0},
    {"saturation", hr_adjust_saturation, 1, 0},
    {"hue", hr_adjust_hue, 0, -0.5},
};

static hr_number_list range_of(const color_adjust_params *params, int quality) {
    return (hr_number_list[]){params->brightness, params->contrast, params->saturation, params->hue}[quality];
}

static hr_status check(const void *bound, hr_error *err) {
    const color_adjust_params *params = bound;
    for (int quality = 0; quality < HR_QUALITIES; quality++)
        HR_TRY(hr_check_ascending(qualities[quality].name, range_of(params, quality), err));
    if (params->hue.count == 1 && params->hue.values[0] < 0)
        return hr_fail(err, HR_ERR_INVALID, "\"hue\" as one number must not be negative");
    return HR_OK;
}

static double draw_factor(const color_adjust_params *params, int quality, hr_rng *rng) {
    hr_number_list range = range_of(params, quality);
    if (range.count == 2) return hr_rng_uniform(rng, range.values[0], range.values[1]);
    double neutral = qualities[quality].neutral, reach = range.values[0];
    return hr_rng_uniform(rng, fmax(neutral - reach, qualities[quality].least), neutral + reach);
}

hr_jitter hr_draw_jitter(hr_call *call) {
    double factors[HR_QUALITIES];
    int order[HR_QUALITIES] = {0};
    for (int quality = 0; quality < HR_QUALITIES; quality++) {
        factors[quality] = draw_factor(call->params, quality, &call->rng);
        size_t place = hr_rng_below(&call->rng, (uint64_t)quality + 1);
        order[quality] = order[place];
        order[place] = quality;
    }
    const char *names[HR_QUALITIES];
    for (int i = 0; i < HR_QUALITIES; i++) names[i] = qualities[order[i]].name;
    HR_TELL_DRAWS(call, hr_texts("order", names, HR_QUALITIES),
                  hr_number("brightness", factors[HR_BRIGHTNESS]),
                  hr_number("contrast", factors[HR_CONTRAST]),
                  hr_number("saturation", factors[HR_SATURATION]), hr_number("hue", factors[HR_HUE]));

    hr_jitter jitter = {0};
    for (int i = 0; i < HR_QUALITIES; i++) {
        if (factors[order[i]] == qualities[order[i]].neutral) continue;
        jitter.qualities[jitter.count] = order[i];
        jitter.factors[jitter.count++] = factors[order[i]];
    }
    return jitter;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_jitter jitter = hr_draw_jitter(call);
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    for (int i = 0; i < jitter.count; i++) {
        qualities[jitter.qualities[i]].enhance(&edit, jitter.factors[i]);
        edit.in = edit.out;
    }
    hr_edit_copy(&edit);
    return HR_OK;
}

#define FACTOR_PARAM(field)                                                                                  \
    HR_PARAM(color_adjust_params, field, NUMBERS), .fallback = "0", .max = HR_MOST_BLEND_FACTOR,             \
                                                   .min_count = 1, .max_count = 2

static const hr_param params[] = {
    {FACTOR_PARAM(brightness), .doc = "The range of the factor. One number v is max(0, 1 - v) to 1 + v."},
    {FACTOR_PARAM(contrast), .doc = "Likewise."},
    {FACTOR_PARAM(saturation), .doc = "Likewise."},
    {HR_PARAM(color_adjust_params, hue, NUMBERS), .fallback = "0", .min = -0.5, .max = 0.5, .min_count = 1,
     .max_count = 2, .doc = "The range of the turn. One number v is -v to v."},
};

const hr_transform hr_transform_random_color_adjust = {
    .descriptor = {"random_color_adjust",
                   "Colour jitter: adjusts brightness, contrast, saturation and hue by uniform factors, in a "
                   "random order.",
                   HR_PARAMS(color_adjust_params, params), check},
    .random = true,
    .infer = hr_infer_edit,
    .apply = apply,
};
