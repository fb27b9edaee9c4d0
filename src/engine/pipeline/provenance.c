#include "engine/pipeline/provenance.h"

#include "core/json.h"
#include "core/json_building.h"
#include "dataset/fingerprint.h"
#include "engine/pipeline/iter.h"
#include "engine/pipeline/replay/report.h"

#include <stdlib.h>

json_t *hr_absolute_path_json(const char *path) {
    if (!path) return json_null();
    char *absolute = realpath(path, NULL);
    json_t *text = hr_json_text(absolute ? absolute : path);
    free(absolute);
    return text;
}

json_t *hr_count_or_null(uint64_t count) {
    return count >= HR_UNKNOWN ? json_null() : hr_report_count(count);
}

/* A callback's says nothing of its rows, so it would make different data look equal. */
static json_t *digest_of_fingerprint(hr_source *source) {
    json_t *fingerprint;
    if (hr_source_fingerprint(source, &fingerprint, NULL) != HR_OK) return NULL;
    if (!json_object_get(fingerprint, "digest") &&
        json_array_size(json_object_get(fingerprint, "samples")) == 0) {
        json_decref(fingerprint);
        return json_null();
    }
    hr_digest digest = {0};
    if (hr_digest_take_json(&digest, fingerprint, NULL) != HR_OK) return NULL;
    return json_string(hr_digest_format(digest).text);
}

static json_t *describe_source(const hr_pipeline *pipeline, hr_source *source) {
    const hr_descriptor *descriptor = &pipeline->source->descriptor;
    bool has_files = descriptor->param_count > 0 && strcmp(descriptor->params[0].name, "path") == 0;
    const hr_source_files *files = has_files ? pipeline->source_params : &(const hr_source_files){0};
    json_t *paths = json_array();
    for (size_t i = 0; i < files->path.count; i++)
        hr_append_or_drop(&paths, hr_absolute_path_json(files->path.values[i]));
    json_t *entry =
        json_pack("{s:o, s:o, s:o, s:o}", "op", hr_json_text(descriptor->name), "paths", paths, "rows",
                  hr_count_or_null(source->rows), "fingerprint", digest_of_fingerprint(source));
    if (files->usage) hr_set_or_drop(&entry, "usage", hr_json_text(files->usage));
    return entry;
}

/* The sources are met in the order of their nodes, through which `next_node` moves. */
static void list_sources(json_t **list, const hr_pipeline *pipeline, hr_node *const **next_node) {
    for (size_t i = 0; i < pipeline->input_count; i++) list_sources(list, pipeline->inputs[i], next_node);
    if (!pipeline->source) return;
    while (!(**next_node)->source) ++*next_node;
    hr_append_or_drop(list, describe_source(pipeline, (*(*next_node)++)->source));
}

json_t *hr_iter_provenance(const hr_iter *iter) {
    const hr_row_plan *plan = iter->plan;
    json_t *list = json_array();
    hr_node *const *next_node = plan->nodes;
    list_sources(&list, plan->pipeline, &next_node);
    return list;
}
