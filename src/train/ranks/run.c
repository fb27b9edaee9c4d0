#include "train/ranks/run.h"

#include "core/digest.h"

#include <stdlib.h>
#include <string.h>

const hr_observer *hr_observer_of_rank(const hr_observer *observer, hr_observer *room) {
    if (!observer || hr_group_rank() == 0) return observer;
    *room = (hr_observer){NULL, observer->progress, observer->context};
    return room;
}

static hr_status check_same_run(const hr_loop *loop, hr_error *err) {
    char *recipe = json_dumps(loop->model.recipe->json, JSON_COMPACT | JSON_SORT_KEYS);
    if (!recipe) return hr_fail_memory(err);
    hr_digest digest = {0};
    hr_digest_add(&digest, recipe, strlen(recipe));
    free(recipe);
    hr_safetensors weights = hr_variables_weights(loop->model.parts.variables);
    for (size_t i = 0; i < weights.tensor_count; i++)
        hr_digest_add_number(&digest, hr_tensor_bytes(&weights.tensors[i].tensor));
    hr_digest_add_number(&digest, loop->training.iter ? hr_iter_samples(loop->training.iter) : 0);
    hr_digest_add_number(&digest, loop->held_out.iter ? hr_iter_samples(loop->held_out.iter) : 0);
    hr_digest_add_number(&digest, loop->model.placement.shards_optimizer);
    bool is_same;
    HR_TRY(hr_group_compare(digest.low, &is_same, err));
    return is_same ? HR_OK
                   : hr_fail(err, HR_ERR_INVALID,
                             "the ranks differ in their recipe, their weights or the length of their data");
}

hr_status hr_loop_start_alike(hr_loop *loop, hr_error *err) {
    if (hr_group_size() == 1) return HR_OK;
    HR_TRY(check_same_run(loop, err));
    hr_safetensors weights = hr_variables_weights(loop->model.parts.variables);
    for (const hr_named_tensor *weight = weights.tensors; weight < weights.tensors + weights.tensor_count;
         weight++) {
        const hr_placed_weight *placed = hr_placement_find(&loop->model.placement, weight->name);
        if (placed && placed->owner == HR_EVERY_RANK) continue;
        HR_TRY(hr_group_broadcast(weight->tensor.data, hr_tensor_bytes(&weight->tensor), 0, err));
    }
    return HR_OK;
}

hr_status hr_loop_agree(hr_loop *loop, bool *saves, hr_error *err) {
    int32_t wishes[] = {loop->is_stopping, saves && *saves};
    HR_TRY(hr_group_reduce(wishes, HR_COUNTOF(wishes), HR_I32, HR_GROUP_MAX, err));
    loop->is_stopping = wishes[0];
    if (saves) *saves = wishes[1];
    return HR_OK;
}
