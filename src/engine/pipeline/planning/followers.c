/* Planning the columns that follow a map's picture. Its chain stays fused, and notes its moves as it runs. */
#include "engine/pipeline/planning/planner.h"
#include "transforms/vision/place.h"

typedef struct {
    hr_table *table;
    const hr_map_params *params;
    hr_follow_options options;
    hr_size size; /* of the picture at the end */
    unsigned mask_revision;
} follower_planner;

static hr_status find_final_size(const hr_chain *chain, hr_size *out, hr_error *err) {
    const hr_column *picture = &chain->steps[chain->step_count - 1].output;
    for (size_t i = chain->step_count; i-- > chain->first_followed;)
        if (hr_step_moves_channels_first(&chain->steps[i])) picture = &chain->steps[i].input;
    if (hr_require_picture(picture, err) != HR_OK) {
        hr_error_prefix(err, "others follow column \"%s\"", picture->name);
        return HR_ERR_INVALID;
    }
    const int64_t *dims = picture->shape.dims;
    if (dims[0] > HR_MAX_SIDE || dims[1] > HR_MAX_SIDE) return hr_check_picture_size(dims[1], dims[0], err);
    *out = (hr_size){(int)dims[1], (int)dims[0]};
    return HR_OK;
}

static bool places_by_opencv_nearest(const hr_bound_transform *step) {
    const hr_descriptor *descriptor = &step->transform->descriptor;
    for (size_t i = 0; step->transform->place && i < descriptor->param_count; i++) {
        const hr_param *param = &descriptor->params[i];
        if (param->choices == hr_interpolation_names)
            return *(const int *)((const char *)step->params + param->offset) == HR_OPENCV_NEAREST;
    }
    return false;
}

/* 1: under opencv_nearest, a mask takes the same pixels as its picture. */
static unsigned revision_of_masks(const hr_bound_stage *stage) {
    for (size_t i = 0; i < stage->transform_count; i++)
        if (places_by_opencv_nearest(&stage->transforms[i])) return 1;
    return 0;
}

static void add_options(hr_digest *digest, const hr_follow_options *options) {
    hr_int_list order = options->flipped_key_points;
    hr_digest_add_number(digest, (uint64_t)options->box_format);
    hr_digest_add(digest, &options->min_visibility, sizeof options->min_visibility);
    hr_digest_add(digest, &options->mask_fill, sizeof options->mask_fill);
    for (size_t i = 0; i < order.count; i++) hr_digest_add_number(digest, (uint64_t)order.values[i]);
}

static hr_status derive(const follower_planner *planner, const hr_follower *follower, const char *name,
                        hr_value *guide, hr_value **out, hr_error *err) {
    hr_table *table = planner->table;
    size_t column;
    HR_TRY(hr_schema_require(&table->schema, name, &column, err));
    hr_following following = {follower, planner->options};
    hr_value *inputs[] = {table->values[column], guide};
    hr_value model = {.kind = &hr_value_followed,
                      .column = table->columns[column],
                      .inputs = {inputs, HR_COUNTOF(inputs)},
                      .detail = hr_arena_copy(&table->plan->arena, &following, sizeof following)};
    if (!model.detail) return hr_fail_memory(err);
    if (hr_plan_require_sample_value(inputs[0], err) != HR_OK ||
        follower->infer(&planner->options, planner->size, &model.column, err) != HR_OK) {
        hr_error_prefix(err, "column \"%s\"", name);
        return HR_ERR_INVALID;
    }
    hr_digest_add_text(&model.definition, follower->name);
    add_options(&model.definition, &planner->options);
    if (follower == &hr_follower_mask) hr_plan_revise(&model.definition, planner->mask_revision);
    return hr_plan_value(table, model, out, err);
}

static hr_status replace(const follower_planner *planner, const hr_follower *follower, hr_text_list names,
                         hr_value *guide, hr_error *err) {
    for (size_t i = 0; i < names.count; i++) {
        hr_value *value;
        HR_TRY(derive(planner, follower, names.values[i], guide, &value, err));
        HR_TRY(hr_table_put(planner->table, value, true, err));
    }
    return HR_OK;
}

static hr_status plan_boxes(const follower_planner *planner, hr_value *moves, hr_error *err) {
    const hr_map_params *params = planner->params;
    hr_text_list boxes = {&params->boxes, 1};
    hr_value *kept;
    HR_TRY(derive(planner, &hr_follower_kept_boxes, params->boxes, moves, &kept, err));
    HR_TRY(replace(planner, &hr_follower_boxes, boxes, moves, err));
    HR_TRY(replace(planner, &hr_follower_per_box, boxes, kept, err));
    for (size_t i = 0; i < params->per_box.count; i++) {
        hr_text_list name = {&params->per_box.values[i], 1};
        bool is_mask = hr_lists_name(params->masks, name.values[0]);
        HR_TRY(replace(planner, is_mask ? &hr_follower_mask_per_box : &hr_follower_per_box, name, kept, err));
    }
    return HR_OK;
}

hr_status hr_plan_followers(hr_table *table, const hr_bound_stage *stage, hr_value *picture, hr_error *err) {
    const hr_map_params *params = stage->params;
    follower_planner planner = {table, params,
                                .options = {params->box_format, params->min_visibility,
                                            params->flipped_key_points, params->mask_fill},
                                .mask_revision = revision_of_masks(stage)};
    picture->chain.first_followed = picture->chain.step_count - stage->transform_count;
    HR_TRY(find_final_size(&picture->chain, &planner.size, err));

    hr_value *moves, model = {.kind = &hr_value_moves,
                              .column = {picture->column.name, HR_U8, {1, {-1}}},
                              .inputs = {&picture, 1}};
    hr_digest_add_number(&model.definition, picture->chain.first_followed);
    HR_TRY(hr_plan_value(table, model, &moves, err));
    picture->moves = moves;
    HR_TRY(replace(&planner, &hr_follower_mask, params->masks, moves, err));
    HR_TRY(replace(&planner, &hr_follower_key_points, params->key_points, moves, err));
    return params->boxes ? plan_boxes(&planner, moves, err) : HR_OK;
}
