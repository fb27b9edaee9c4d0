/* Changes a pipeline file by what the descriptors allow, since changed bytes seldom get past the names. */
#ifndef TESTS_FUZZ_PIPELINE_MUTATOR_H
#define TESTS_FUZZ_PIPELINE_MUTATOR_H

#include "dataset/builder.h"
#include "dataset/description.h"

#include <math.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room)
    __attribute__((weak)); /* absent in a replay */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

#define DRAW_FROM(rng, list) (list)[hr_rng_below(rng, HR_COUNTOF(list))]

static json_t *draw_op(hr_rng *rng, const hr_registry *registry);

/* Mostly small, and often at an end of its range. */
static double draw_number(hr_rng *rng, const hr_param *param) {
    bool is_bounded = param->min != 0 || param->max != 0;
    double least = is_bounded ? param->min : -1e300, most = is_bounded ? param->max : 1e300;
    double small = (double)hr_rng_below(rng, 10), any = exp2(hr_rng_uniform(rng, -20, 64));
    double choices[] = {least, most, small, small, small, -small, hr_rng_uniform(rng, -1, 1), any, -any};
    return fmin(fmax(DRAW_FROM(rng, choices), least), fmin(most, 1e300));
}

static json_t *draw_element(hr_rng *rng, const hr_param *param) {
    static const char *const words[] = {"image", "label", "x",   "ids", "text",       "boxes",        "index",
                                        "",      "a",     "1:3", ".*",  "rows.jsonl", "x:float32:2x9"};
    size_t choices = 0;
    while (param->choices && param->choices[choices]) choices++;
    double number = draw_number(rng, param);
    switch (param->type) {
    case HR_PARAM_BOOL: return json_boolean(hr_rng_below(rng, 2));
    case HR_PARAM_INT:
    case HR_PARAM_INTS: return json_integer(number >= 0x1p63 ? INT64_MAX : (json_int_t)fmax(number, -0x1p63));
    case HR_PARAM_NUMBER:
    case HR_PARAM_NUMBERS: return json_real(number);
    case HR_PARAM_CHOICE: return json_string(param->choices[hr_rng_below(rng, choices)]);
    case HR_PARAM_OBJECT: return json_object();
    case HR_PARAM_LIST: return json_pack("[o]", draw_op(rng, &hr_transform_registry));
    default: return json_string(DRAW_FROM(rng, words));
    }
}

static void draw_param(hr_rng *rng, const hr_param *param, json_t *object) {
    bool is_list =
        param->type == HR_PARAM_INTS || param->type == HR_PARAM_NUMBERS || param->type == HR_PARAM_TEXTS;
    json_t *value = is_list ? json_array() : draw_element(rng, param);
    size_t count = is_list ? HR_MAX(param->min_count, 1 + hr_rng_below(rng, 4)) : 0;
    if (param->max_count) count = HR_MIN(count, param->max_count);
    for (size_t i = 0; i < count; i++) json_array_append_new(value, draw_element(rng, param));
    json_object_set_new(object, param->name, value);
}

static json_t *draw_op(hr_rng *rng, const hr_registry *registry) {
    const hr_descriptor *op = registry->entries[hr_rng_below(rng, registry->count)];
    json_t *object = json_pack("{s:s}", "op", op->name);
    for (size_t i = 0; i < op->param_count; i++)
        if (!op->params[i].fallback || hr_rng_below(rng, 5) == 0) draw_param(rng, &op->params[i], object);
    return object;
}

static void change_param(hr_rng *rng, json_t *object) {
    const hr_registry *registries[] = {&hr_transform_registry, &hr_stage_registry, &hr_source_registry,
                                       &hr_join_registry};
    const char *name = json_string_value(json_object_get(object, "op"));
    const hr_descriptor *op = &hr_pipeline_descriptor;
    for (size_t i = 0; name && i < HR_COUNTOF(registries); i++)
        if (hr_registry_find(registries[i], name, &op, NULL) == HR_OK) break;
    if (op->param_count > 0) draw_param(rng, &op->params[hr_rng_below(rng, op->param_count)], object);
}

static void change_list(hr_rng *rng, json_t *list, const hr_registry *registry) {
    size_t place = hr_rng_below(rng, json_array_size(list) + 1);
    if (hr_rng_below(rng, 3) == 0) json_array_remove(list, place);
    json_array_insert_new(list, place, draw_op(rng, registry));
}

static void collect_objects(json_t *value, json_t *found) {
    if (json_is_object(value)) json_array_append(found, value);
    for (size_t i = 0; i < json_array_size(value); i++) collect_objects(json_array_get(value, i), found);
    for (void *entry = json_object_iter(value); entry; entry = json_object_iter_next(value, entry))
        collect_objects(json_object_iter_value(entry), found);
}

static void change_object(hr_rng *rng, json_t *pipeline) {
    json_t *objects = json_array();
    collect_objects(pipeline, objects);
    json_t *object = json_array_get(objects, hr_rng_below(rng, json_array_size(objects)));
    json_t *stages = json_object_get(object, "stages"), *transforms = json_object_get(object, "transforms");
    if ((stages || transforms) && hr_rng_below(rng, 4) > 0)
        change_list(rng, stages ? stages : transforms, stages ? &hr_stage_registry : &hr_transform_registry);
    else
        change_param(rng, object);
    json_decref(objects);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    hr_rng rng = {seed};
    json_t *pipeline = hr_rng_below(&rng, 8) > 0 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    size_t changed = 0;
    if (json_is_object(pipeline)) {
        change_object(&rng, pipeline);
        changed = json_dumpb(pipeline, (char *)data, room, JSON_COMPACT);
    }
    json_decref(pipeline);
    return changed > 0 && changed <= room ? changed : LLVMFuzzerMutate(data, size, room);
}

#endif
