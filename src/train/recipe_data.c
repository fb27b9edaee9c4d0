#include "train/recipe_data.h"

#include "core/json.h"
#include "core/path.h"
#include "dataset/description.h"

#include <limits.h>
#include <unistd.h>

typedef struct {
    const char *data; /* absolute, since a pipeline's relative paths start at the recipe */
    const char *split;
    int64_t seed;
    hr_arena *arena;
} placer;

static hr_status place_path(const placer *p, const json_t *relative, json_t **out, hr_error *err) {
    const char *name = json_string_value(relative);
    if (relative && (!name || name[0] == '/'))
        return hr_fail(err, HR_ERR_INVALID, "a source's \"path\" must be relative: each run names its data");
    const char *path = name ? hr_path_join(p->arena, p->data, name) : p->data;
    *out = path ? json_string(path) : NULL;
    return *out ? HR_OK : hr_fail(err, HR_ERR_INVALID, "%s: the path is not UTF-8", p->data);
}

static hr_status place_paths(const placer *p, json_t *source, hr_error *err) {
    json_t *given = json_object_get(source, "path"), *placed;
    for (size_t i = 0; i < json_array_size(given); i++) {
        HR_TRY(place_path(p, json_array_get(given, i), &placed, err));
        if (json_array_set_new(given, i, placed) != 0) return hr_fail_memory(err);
    }
    if (json_is_array(given)) return HR_OK;
    HR_TRY(place_path(p, given, &placed, err));
    bool takes_split =
        !json_object_get(source, "usage") && hr_source_has_split(json_string_value(placed), p->split);
    if (json_object_set_new(source, "path", placed) != 0) return hr_fail_memory(err);
    if (takes_split && json_object_set_new(source, "usage", json_string(p->split)) != 0)
        return hr_fail_memory(err);
    return HR_OK;
}

static bool lacks_seed(const json_t *source) {
    return hr_source_takes_seed(json_string_value(json_object_get(source, "op"))) &&
           !json_object_get(source, "seed");
}

/* Whatever is malformed is left for the pipeline to refuse. */
static hr_status place_source(const placer *p, json_t *pipeline, hr_error *err) {
    json_t *source = json_object_get(pipeline, "source"), *inputs = json_object_get(source, "inputs");
    if (lacks_seed(source) && json_object_set_new(source, "seed", json_integer(p->seed)) != 0)
        return hr_fail_memory(err);
    if (json_is_object(source) && !inputs) return place_paths(p, source, err);
    for (size_t i = 0; i < json_array_size(inputs); i++)
        HR_TRY(place_source(p, json_array_get(inputs, i), err));
    return HR_OK;
}

static hr_status load_with_source(const json_t *description, placer p, const char *folder, const char *origin,
                                  hr_pipeline **out, hr_error *err) {
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here)) return hr_fail_errno(err, "cannot tell the current folder");
    p.data = hr_path_join(p.arena, here, p.data);
    json_t *placed = json_deep_copy(description);
    hr_status status = p.data && placed ? place_source(&p, placed, err) : hr_fail_memory(err);
    if (status != HR_OK) hr_error_prefix(err, "%s", origin);
    if (status == HR_OK) status = hr_pipeline_from_json(placed, folder, origin, out, err);
    json_decref(placed);
    return status;
}

hr_status hr_recipe_pipeline(const hr_recipe *recipe, hr_mode mode, const char *path, const char *origin,
                             hr_arena *scratch, hr_pipeline **out, hr_error *err) {
    json_t *description = mode == HR_TRAINING ? recipe->keys.pipeline : recipe->keys.eval_pipeline;
    if (!description)
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: \"eval_pipeline\" is missing, and is needed to evaluate on %s", recipe->path,
                       path);
    const char *folder = hr_path_folder(scratch, recipe->path),
               *split = mode == HR_TRAINING ? "train" : "test";
    if (!folder || !origin) return hr_fail_memory(err);
    if (json_object_get(description, "source")) {
        HR_TRY(load_with_source(description, (placer){path, split, recipe->keys.seed, scratch}, folder,
                                origin, out, err));
    } else {
        HR_TRY(hr_pipeline_from_json(description, folder, origin, out, err));
        const char *usage = hr_source_has_split(path, split) ? split : NULL;
        hr_pipeline_source(*out, NULL, HR_ARGS(hr_text("path", path), hr_text("usage", usage)));
    }
    if (!json_object_get(description, "seed")) hr_pipeline_seed(*out, recipe->keys.seed);
    return HR_OK;
}

hr_status hr_recipe_open_feed(const hr_recipe *recipe, hr_mode mode, const char *path,
                              const hr_arg *run_options, const hr_observer *observer, hr_feed *feed,
                              hr_error *err) {
    *feed = (hr_feed){.name = path, .mode = mode, .owns_iter = true};
    hr_arena scratch = {0};
    hr_pipeline *pipeline = NULL;
    const char *origin =
        hr_arena_printf(&scratch, "%s: %s", recipe->path, mode == HR_TRAINING ? "pipeline" : "eval_pipeline");
    hr_status status = hr_recipe_pipeline(recipe, mode, path, origin, &scratch, &pipeline, err);
    if (status == HR_OK && observer) hr_pipeline_observe(pipeline, observer);
    if (status == HR_OK) status = hr_iter_open(pipeline, run_options, &feed->iter, err);
    if (status == HR_OK) status = hr_feed_connect(feed, recipe, origin, err);
    hr_pipeline_free(pipeline);
    hr_arena_free(&scratch);
    return status;
}
