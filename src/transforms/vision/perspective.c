/* perspective and random_perspective. */
#include "transforms/vision/warp_params.h"

enum { CORNERS = 4, COORDINATES = 2 * CORNERS };

typedef struct {
    hr_number_list start_points, end_points, fill_value;
    double distortion_scale, prob;
    int interpolation;
} perspective_params;

static bool find_way_back(const double *start, const double *end, hr_matrix *out) {
    hr_point from[CORNERS], to[CORNERS];
    for (size_t i = 0; i < CORNERS; i++) {
        from[i] = (hr_point){end[2 * i], end[2 * i + 1]};
        to[i] = (hr_point){start[2 * i], start[2 * i + 1]};
    }
    return hr_matrix_between(from, to, out);
}

static hr_status check_fixed(const void *bound, hr_error *err) {
    const perspective_params *params = bound;
    hr_matrix unused;
    if (find_way_back(params->start_points.values, params->end_points.values, &unused)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "three of \"start_points\" or of \"end_points\" lie on a line");
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const perspective_params *params = bound;
    return hr_require_warpable(column, params->interpolation, params->fill_value, err);
}

/* Moves each corner inwards. Returns false if the picture stays as it is. */
static bool draw_way_back(hr_call *call, hr_size size, hr_matrix *out) {
    const perspective_params *params = call->params;
    static const bool is_far[COORDINATES] = {0, 0, 1, 0, 1, 1, 0, 1};
    bool is_chosen = hr_rng_uniform(&call->rng, 0, 1) < params->prob;
    double start[COORDINATES], end[COORDINATES];
    for (int i = 0; i < COORDINATES; i++) {
        int length = i % 2 ? size.height : size.width, half = length / 2;
        double inwards = (double)hr_rng_below(&call->rng, (uint64_t)(params->distortion_scale * half) + 1);
        start[i] = is_far[i] ? length - 1 : 0;
        end[i] = is_far[i] ? start[i] - inwards : inwards;
    }
    bool applied = is_chosen && find_way_back(start, end, out);
    HR_TELL_DRAWS(call, hr_bool("applied", applied),
                  hr_numbers("end_points", applied ? end : start, COORDINATES));
    return applied;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const perspective_params *params = call->params;
    hr_warp warp = {.interpolation = (hr_interpolation)params->interpolation, .fill = params->fill_value};
    HR_TRY(hr_tensor_picture_size(in, &warp.size, err));
    bool moves = call->transform->random
                     ? draw_way_back(call, warp.size, &warp.to_source)
                     : find_way_back(params->start_points.values, params->end_points.values, &warp.to_source);
    if (moves) return hr_warp_tensor(call, in, &warp, out, err);
    *out = *in;
    return HR_OK;
}

#define POINTS_PARAM(field)                                                                                  \
    HR_PARAM(perspective_params, field, NUMBERS), .min = -HR_MAX_SIDE, .max = HR_MAX_SIDE,                   \
                                                  .min_count = COORDINATES, .max_count = COORDINATES

static const hr_param fixed_params[] = {
    {POINTS_PARAM(start_points), .doc = "The x and y of four points of the picture, in one list."},
    {POINTS_PARAM(end_points), .doc = "Where they go."},
    HR_WARP_SAMPLING_PARAM(perspective_params, interpolation, "bilinear"),
    HR_FILL_PARAM(perspective_params),
};

static const hr_param random_params[] = {
    {HR_PARAM(perspective_params, distortion_scale, NUMBER), .fallback = "0.5", .max = 1,
     .doc = "How far a corner may move, as a share of the way to the middle."},
    {HR_PARAM(perspective_params, prob, NUMBER), .fallback = "0.5", .max = 1,
     .doc = "The chance that the picture is changed."},
    HR_WARP_SAMPLING_PARAM(perspective_params, interpolation, "bilinear"),
    HR_FILL_PARAM(perspective_params),
};

const hr_transform hr_transform_perspective = {
    .descriptor = {"perspective",
                   "Projects a picture so that four points land on four others, within one level of Pillow.",
                   HR_PARAMS(perspective_params, fixed_params), check_fixed},
    .warps = true,
    .infer = infer,
    .apply = apply,
};

const hr_transform hr_transform_random_perspective = {
    .descriptor = {"random_perspective", "Moves a picture's corners inwards by random amounts, by chance.",
                   HR_PARAMS(perspective_params, random_params)},
    .random = true,
    .warps = true,
    .infer = infer,
    .apply = apply,
};
