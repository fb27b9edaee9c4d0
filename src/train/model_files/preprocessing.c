/* The pipeline that a net carries, so that predictions see their input as evaluation did. */
#include "core/json.h"
#include "core/path.h"
#include "dataset/description.h"
#include "train/model_files/model_files.h"
#include "train/recipe_data.h"

#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, PICTURES_A_BATCH = 32 };

static const char *op_of(const json_t *step) {
    const char *op = json_string_value(json_object_get(step, "op"));
    return op ? op : "";
}

static bool picks_rows(const json_t *stage) {
    static const char *const pickers[] = {"shuffle", "split",  "skip",  "take",   "filter",
                                          "shard",   "repeat", "cache", "project"};
    for (size_t i = 0; i < HR_COUNTOF(pickers); i++)
        if (strcmp(op_of(stage), pickers[i]) == 0) return true;
    return strstr(op_of(stage), "_sampler") || strcmp(op_of(stage), "block_shuffle") == 0;
}

/* The one column that a map writes; NULL for several, and for any other stage. */
static const char *column_made_by(const json_t *stage) {
    static const char *const keys[] = {"output_columns", "columns", "column"};
    for (size_t i = 0; strcmp(op_of(stage), "map") == 0 && i < HR_COUNTOF(keys); i++) {
        const json_t *named = json_object_get(stage, keys[i]);
        if (named) return json_string_value(json_array_size(named) == 1 ? json_array_get(named, 0) : named);
    }
    return NULL;
}

static bool makes(const json_t *stage, const char *column) {
    const char *made = column_made_by(stage);
    return made && column && strcmp(made, column) == 0;
}

/* A prediction is made for every row, and rows need no labels. */
static json_t *for_every_row(const hr_recipe *recipe) {
    json_t *pipeline = json_copy(recipe->keys.eval_pipeline), *kept = json_array(), *stage;
    size_t index;
    int failed = 0;
    json_array_foreach(json_object_get(pipeline, "stages"), index, stage) {
        if (!picks_rows(stage) && !makes(stage, recipe->keys.label_column))
            failed |= json_array_append(kept, stage);
    }
    if ((json_object_set_new(pipeline, "stages", kept) | failed) == 0) return pipeline;
    json_decref(pipeline);
    return NULL;
}

void hr_net_keep_preprocessing(hr_net *net, const hr_recipe *recipe) {
    if (!recipe->keys.eval_pipeline) return;
    json_t *columns = json_array();
    int failed = 0;
    const hr_text_list lists[] = {recipe->keys.input_column, recipe->network.columns};
    for (size_t list = 0; list < HR_COUNTOF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            failed |= json_array_append_new(columns, json_string(lists[list].values[i]));
    json_t *saved = json_pack("{s:i, s:o, s:o}", "version", VERSION, "columns", columns, "pipeline",
                              for_every_row(recipe));
    char *text = failed ? NULL : json_dumps(saved, JSON_COMPACT);
    if (text) hr_net_set_metadata(net, HR_PREPROCESSING_KEY, text);
    net->recipe_path = hr_arena_text(&net->arena, recipe->path);
    net->failed |= !text || !net->recipe_path;
    free(text);
    json_decref(saved);
}

static hr_status read_saved(const hr_net *net, json_t **out, hr_error *err) {
    const char *text = hr_net_find_metadata(net, HR_PREPROCESSING_KEY);
    *out = text ? json_loads(text, 0, NULL) : NULL;
    if (!text)
        return hr_fail(err, HR_ERR_INVALID,
                       "%s holds no preprocessing; give a pipeline, or a recipe with an \"eval_pipeline\"",
                       net->origin);
    if (json_integer_value(json_object_get(*out, "version")) > VERSION)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: its preprocessing was saved by a later Headrace",
                       net->origin);
    const json_t *columns = json_object_get(*out, "columns");
    bool is_whole =
        json_is_object(json_object_get(*out, "pipeline")) && json_array_size(columns) == net->input_count;
    for (size_t i = 0; is_whole && i < net->input_count; i++)
        is_whole = json_is_string(json_array_get(columns, i));
    return is_whole ? HR_OK
                    : hr_fail(err, HR_ERR_CORRUPT, "%s: its preprocessing is damaged, or is for other inputs",
                              net->origin);
}

static bool decodes(const json_t *stage) {
    return strcmp(op_of(json_array_get(json_object_get(stage, "transforms"), 0)), "decode") == 0;
}

/* A net that was trained on arrays of pixels gets a decoder first. */
static json_t *for_pictures(const hr_net *net, const json_t *pipeline, const char *column) {
    const hr_shape *shape = &net->inputs[0].column.shape;
    bool is_gray = shape->rank == 3 || (shape->rank == 4 && (shape->dims[1] == 1 || shape->dims[3] == 1));
    json_t *stages = json_array(), *stage;
    size_t index;
    int failed = 0;
    json_array_foreach(json_object_get(pipeline, "stages"), index, stage) {
        if (makes(stage, column)) failed |= json_array_append(stages, stage);
    }
    if (!decodes(json_array_get(stages, 0)))
        failed |=
            json_array_insert_new(stages, 0,
                                  json_pack("{s:s, s:s, s:[{s:s, s:s}]}", "op", "map", "column", column,
                                            "transforms", "op", "decode", "mode", is_gray ? "gray" : "rgb"));
    if (strcmp(column, "image") != 0)
        failed |= json_array_insert_new(
            stages, 0,
            json_pack("{s:s, s:s, s:s}", "op", "rename", "input_columns", "image", "output_columns", column));
    failed |= json_array_append_new(stages, json_pack("{s:s, s:i}", "op", "batch", "size", PICTURES_A_BATCH));
    json_t *made = json_pack("{s:o}", "stages", stages);
    if (!failed) return made;
    json_decref(made);
    return NULL;
}

static hr_status pipeline_of_pictures(const hr_net *net, const json_t *saved, const char *path,
                                      const char *folder, hr_pipeline **out, hr_error *err) {
    if (net->input_count != 1)
        return hr_fail(err, HR_ERR_INVALID, "%s: the model takes more than a picture", net->origin);
    const char *column = json_string_value(json_array_get(json_object_get(saved, "columns"), 0));
    json_t *description = for_pictures(net, json_object_get(saved, "pipeline"), column);
    hr_status status =
        description ? hr_pipeline_from_json(description, folder, net->origin, out, err) : hr_fail_memory(err);
    if (status == HR_OK) hr_pipeline_source(*out, "pictures", HR_ARGS(hr_text("path", path)));
    json_decref(description);
    return status;
}

static hr_status make_pipeline(const hr_net *net, const json_t *saved, const char *path, hr_net_rows rows,
                               hr_arena *arena, hr_pipeline **out, hr_error *err) {
    const char *home = net->recipe_path ? net->recipe_path : net->origin,
               *folder = hr_path_folder(arena, home);
    if (!folder) return hr_fail_memory(err);
    if (rows == HR_PICTURE_FILES) return pipeline_of_pictures(net, saved, path, folder, out, err);
    hr_recipe recipe = {.path = home, .keys.eval_pipeline = json_object_get(saved, "pipeline")};
    recipe.keys.pipeline = recipe.keys.eval_pipeline;
    return hr_recipe_pipeline(&recipe, rows == HR_TRAIN_SPLIT ? HR_TRAINING : HR_EVALUATING, path,
                              net->origin, arena, out, err);
}

/* So that whoever reads the pipeline finds each input under its own name. */
static void name_as_inputs(const hr_net *net, const json_t *columns, hr_pipeline *pipeline) {
    for (size_t i = 0; i < net->input_count; i++) {
        const char *column = json_string_value(json_array_get(columns, i)),
                   *input = net->inputs[i].column.name;
        if (strcmp(column, input) != 0)
            hr_pipeline_stage(pipeline, "rename",
                              HR_ARGS(hr_text("input_columns", column), hr_text("output_columns", input)));
    }
}

hr_status hr_net_pipeline(const hr_net *net, const char *path, hr_net_rows rows, hr_pipeline **out,
                          hr_error *err) {
    *out = NULL;
    json_t *saved;
    hr_arena arena = {0};
    hr_status status = read_saved(net, &saved, err);
    if (status == HR_OK) status = make_pipeline(net, saved, path, rows, &arena, out, err);
    if (status == HR_OK) name_as_inputs(net, json_object_get(saved, "columns"), *out);
    json_decref(saved);
    hr_arena_free(&arena);
    return status;
}
