#include "headrace/catalog.h"

#include "catalog/probe.h"
#include "core/limits.h"
#include "core/nearest.h"
#include "dataset/builder.h"
#include "dataset/description.h"
#include "engine/graph/compile.h"
#include "engine/pipeline/options.h"
#include "train/compression/calibration.h"
#include "train/model_files/model_files.h"
#include "train/registries.h"
#include "train/weights/start.h"
#include "train/weights/weights.h"

#include <string.h>

static const hr_descriptor *const files[] = {&hr_pipeline_descriptor, &hr_recipe_descriptor};
static const hr_descriptor *const options[] = {
    &hr_iter_options_descriptor,    &hr_convert_options_descriptor,
    &hr_train_options_descriptor,   &hr_stage_transform.descriptor,
    &hr_stage_predicate.descriptor, &hr_device_options_descriptor,
    &hr_compile_options_descriptor, &hr_optimizer_options_descriptor,
    &hr_network_recipe_descriptor,  &hr_early_stopping_descriptor,
    &hr_start_descriptor,           &hr_weights_fill_descriptor,
    &hr_weights_save_descriptor,    &hr_model_file_descriptor,
    &hr_model_output_descriptor,    &hr_quantize_descriptor,
    &hr_limits_descriptor};

static const hr_registry file_registry = {"file", files, HR_COUNTOF(files)};
static const hr_registry option_registry = {"options", options, HR_COUNTOF(options)};

static const char *const type_names[] = {
    [HR_PARAM_BOOL] = "bool",       [HR_PARAM_INT] = "int",     [HR_PARAM_NUMBER] = "number",
    [HR_PARAM_TEXT] = "text",       [HR_PARAM_CHOICE] = "text", [HR_PARAM_INTS] = "ints",
    [HR_PARAM_NUMBERS] = "numbers", [HR_PARAM_TEXTS] = "texts", [HR_PARAM_OBJECT] = "object",
    [HR_PARAM_LIST] = "list",
};

static json_t *list_choices(const char *const *choices) {
    json_t *list = json_array();
    for (; *choices; choices++) {
        if (json_array_append_new(list, json_string(*choices)) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *describe_param(const hr_param *param) {
    json_t *fallback = param->fallback ? json_loads(param->fallback, JSON_DECODE_ANY, NULL) : NULL;
    if (param->fallback && !fallback) return NULL;
    json_t *object =
        json_pack("{s:s, s:s, s:s, s:o*, s:s}", "name", param->name, "type", type_names[param->type], "takes",
                  hr_param_expectation(param).text, "default", fallback, "doc", param->doc);
    if (!param->choices || json_object_set_new(object, "choices", list_choices(param->choices)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *describe_op(const hr_op *op) {
    int results = op->count_outputs ? 0 : (int)hr_op_output_count(op, NULL, 0);
    return json_pack("{s:s, s:i, s:i}", "inputs", op->inputs ? op->inputs : "", "results", results, "updates",
                     op->storage == HR_STORAGE_UPDATE || op->updates_first ? results : 0);
}

static json_t *describe(const char *kind, const hr_descriptor *descriptor) {
    json_t *params = json_array();
    for (size_t i = 0; i < descriptor->param_count; i++) {
        if (json_array_append_new(params, describe_param(&descriptor->params[i])) == 0) continue;
        json_decref(params);
        return NULL;
    }
    json_t *entry = json_pack("{s:s, s:s, s:s, s:o}", "kind", kind, "name", descriptor->name, "doc",
                              descriptor->doc, "params", params);
    if (kind != hr_op_registry()->kind ||
        json_object_update_new(entry, describe_op((const hr_op *)descriptor)) == 0)
        return entry;
    json_decref(entry);
    return NULL;
}

static hr_status collect(json_t *list, const char *name, hr_error *err) {
    const hr_registry *const registries[] = {
        &file_registry,         &hr_source_registry, &hr_join_registry, &hr_stage_registry,
        &hr_transform_registry, &hr_layer_registry,  &hr_loss_registry, &hr_optimizer_registry,
        &hr_schedule_registry,  hr_op_registry(),    &option_registry,
    };
    hr_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < HR_COUNTOF(registries); i++) {
        for (size_t k = 0; k < registries[i]->count; k++) {
            const hr_descriptor *descriptor = registries[i]->entries[k];
            if (name) hr_nearest_offer(&nearest, descriptor->name);
            if (name && strcmp(name, descriptor->name) != 0) continue;
            json_t *entry = describe(registries[i]->kind, descriptor);
            if (json_array_append_new(list, entry) != 0) return hr_fail_memory(err);
            if (name && registries[i] == hr_op_registry())
                HR_TRY(hr_probe_op((const hr_op *)descriptor, entry, err));
        }
    }
    return json_array_size(list) > 0 ? HR_OK : hr_fail_unknown(err, "name", &nearest);
}

hr_status hr_describe(const char *name, char **json, hr_error *err) {
    json_t *list = json_array();
    hr_status status = collect(list, name, err);
    *json = status == HR_OK ? json_dumps(list, JSON_REAL_PRECISION(17)) : NULL;
    json_decref(list);
    return status == HR_OK && !*json ? hr_fail_memory(err) : status;
}
