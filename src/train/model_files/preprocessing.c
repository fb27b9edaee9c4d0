/* The pipeline that a net carries, so that predictions see their input as evaluation did. */
#include "core/json.h"
#include "core/path.h"
#include "dataset/description.h"
#include "headrace/unstable.h"
#include "train/model_files/model_files.h"
#include "train/model_files/trimming.h"
#include "train/recipe_data.h"

#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, PICTURES_A_BATCH = 32 };

void hr_net_keep_preprocessing(hr_net *net, const hr_recipe *recipe) {
    if (!recipe->keys.eval_pipeline) return;
    json_t *columns = json_array();
    int failed = 0;
    const hr_text_list lists[] = {recipe->keys.input_column, recipe->network.columns};
    for (size_t list = 0; list < HR_COUNTOF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            failed |= json_array_append_new(columns, json_string(lists[list].values[i]));
    json_t *saved = json_pack("{s:i, s:o, s:I, s:O}", "version", VERSION, "columns", columns, "seed",
                              (json_int_t)recipe->keys.seed, "pipeline", recipe->keys.eval_pipeline);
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

/* How much of the saved pipeline is used. */
typedef enum { AS_EVALUATED, INPUTS_AND_FILE_NAME, INPUTS, ALL_COLUMNS } extent;

typedef struct {
    const hr_net *net;
    json_t *saved;
    const char *path;
    hr_net_rows rows;
    hr_arena arena;
} request;

/* Whether the first map decodes. A net that was trained on arrays of pixels has none that does. */
static bool decodes(const json_t *stages) {
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const json_t *transforms = json_object_get(json_array_get(stages, i), "transforms");
        if (transforms) return strcmp(hr_op_named_in(json_array_get(transforms, 0)), "decode") == 0;
    }
    return false;
}

static bool has_batches(const json_t *stages) {
    for (size_t i = 0; i < json_array_size(stages); i++)
        if (hr_is_batch_stage(json_array_get(stages, i))) return true;
    return false;
}

/* Makes `column`, which the stages start from, of a picture's file. */
static bool begin_with_picture(const hr_net *net, json_t *stages, const char *column) {
    const hr_shape *shape = &net->inputs[0].column.shape;
    bool is_gray = shape->rank == 3 || (shape->rank == 4 && (shape->dims[1] == 1 || shape->dims[3] == 1));
    int failed = 0;
    if (!decodes(stages))
        failed |=
            json_array_insert_new(stages, 0,
                                  json_pack("{s:s, s:s, s:[{s:s, s:s}]}", "op", "map", "column", column,
                                            "transforms", "op", "decode", "mode", is_gray ? "gray" : "rgb"));
    if (strcmp(column, "image") != 0)
        failed |= json_array_insert_new(
            stages, 0,
            json_pack("{s:s, s:s, s:s}", "op", "rename", "input_columns", "image", "output_columns", column));
    if (!has_batches(stages))
        failed |=
            json_array_append_new(stages, json_pack("{s:s, s:i}", "op", "batch", "size", PICTURES_A_BATCH));
    return !failed;
}

static hr_status load_for_pictures(request *r, json_t *description, json_t *needed, const char *home,
                                   hr_pipeline **out, hr_error *err) {
    json_object_del(needed, "file_name");
    if (json_object_size(needed) != 1)
        return hr_fail(err, HR_ERR_INVALID, "%s: the model takes more than a picture", r->net->origin);
    json_object_del(description, "source");
    const char *folder = hr_path_folder(&r->arena, home);
    const char *column = json_object_iter_key(json_object_iter(needed));
    if (!folder || !begin_with_picture(r->net, json_object_get(description, "stages"), column))
        return hr_fail_memory(err);
    HR_TRY(hr_pipeline_from_json(description, folder, r->net->origin, out, err));
    hr_pipeline_source(*out, "pictures", HR_ARGS(hr_text("path", r->path)));
    return HR_OK;
}

static hr_status load(request *r, json_t *description, json_t *needed, hr_pipeline **out, hr_error *err) {
    const char *home = r->net->recipe_path ? r->net->recipe_path : r->net->origin;
    if (r->rows == HR_PICTURE_FILES) return load_for_pictures(r, description, needed, home, out, err);
    hr_recipe recipe = {.path = home, .keys = {.pipeline = description, .eval_pipeline = description}};
    recipe.keys.seed = json_integer_value(json_object_get(r->saved, "seed"));
    return hr_recipe_pipeline(&recipe, r->rows == HR_TRAIN_SPLIT ? HR_TRAINING : HR_EVALUATING, r->path,
                              r->net->origin, &r->arena, out, err);
}

static bool trim(const request *r, extent used, json_t *description, json_t *needed) {
    if (used == AS_EVALUATED) return true;
    /* A row that was skipped or replaced would put the predictions out of step with the data. */
    if (r->rows == HR_EVERY_ROW || r->rows == HR_PICTURE_FILES) {
        json_object_del(description, "on_error");
        json_object_del(description, "max_bad_share");
    }
    int failed = used == INPUTS_AND_FILE_NAME && json_object_set_new(needed, "file_name", json_true());
    if (!json_object_get(description, "stages"))
        failed |= json_object_set_new(description, "stages", json_array());
    const json_t *columns = json_object_get(r->saved, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++)
        failed |= json_object_set_new(needed, json_string_value(json_array_get(columns, i)), json_true());
    return !failed && hr_keep_every_row(description) &&
           (used == ALL_COLUMNS || hr_keep_columns(description, needed));
}

static hr_status make_pipeline(request *r, extent used, hr_pipeline **out, hr_error *err) {
    json_t *description = json_deep_copy(json_object_get(r->saved, "pipeline")), *needed = json_object();
    bool is_trimmed = description && needed && trim(r, used, description, needed);
    hr_status status = is_trimmed ? load(r, description, needed, out, err) : hr_fail_memory(err);
    json_decref(description);
    json_decref(needed);
    return status;
}

static bool opens(request *r, extent used, hr_pipeline **out) {
    hr_iter *iter = NULL;
    bool is_open =
        make_pipeline(r, used, out, NULL) == HR_OK && hr_iter_open(*out, NULL, &iter, NULL) == HR_OK;
    hr_iter_free(iter);
    if (is_open) return true;
    hr_pipeline_free(*out);
    *out = NULL;
    return false;
}

/* Only opening shows which columns the data has, and which a transform adds. If nothing opens, the caller
 * gets the pipeline that asks least of the data, and so its failure. */
static hr_status choose_pipeline(request *r, hr_pipeline **out, hr_error *err) {
    if (r->rows == HR_PICTURE_FILES) return make_pipeline(r, INPUTS_AND_FILE_NAME, out, err);
    for (extent used = r->rows == HR_TEST_SPLIT ? AS_EVALUATED : INPUTS_AND_FILE_NAME; used <= ALL_COLUMNS;
         used++)
        if (opens(r, used, out)) return HR_OK;
    return make_pipeline(r, INPUTS, out, err);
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
    request r = {net, .path = path, .rows = rows};
    hr_status status = read_saved(net, &r.saved, err);
    if (status == HR_OK) status = choose_pipeline(&r, out, err);
    if (status == HR_OK) name_as_inputs(net, json_object_get(r.saved, "columns"), *out);
    json_decref(r.saved);
    hr_arena_free(&r.arena);
    return status;
}
