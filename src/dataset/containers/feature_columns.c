#include "dataset/containers/feature_columns.h"

#include "core/json.h"
#include "headrace/pipeline.h"
#include "transforms/codec/picture.h"

hr_status hr_survey_example(hr_survey *survey, hr_span example, hr_error *err) {
    hr_feature_walk walk = {.example = hr_proto_open(example)};
    for (hr_feature feature; hr_next_feature(&walk, &feature);) {
        size_t count;
        walk.example.failed = !hr_feature_count(&feature, &count);
        if (walk.example.failed) break;
        hr_sighting *sighting;
        HR_TRY(hr_survey_note(survey, feature.name, &sighting, err));
        if (feature.kind != HR_FEATURE_EMPTY) sighting->rows_of_kind[feature.kind]++;
        if (count != 1) sighting->rank = 1;
        if (count == 1 && feature.kind == HR_FEATURE_BYTES)
            sighting->pictures += hr_picture_recognise(hr_proto_find(feature.list, 1));
    }
    return walk.example.failed ? hr_fail(err, HR_ERR_CORRUPT, "not a tf.train.Example") : HR_OK;
}

static hr_feature_kind kind_seen(const hr_survey *survey, const char *name) {
    const hr_sighting *sighting = hr_survey_find(survey, name);
    return sighting ? (hr_feature_kind)hr_sighting_usual_kind(sighting) : HR_FEATURE_EMPTY;
}

hr_status hr_columns_from_survey(const hr_survey *survey, bool takes_rare, hr_missing missing, hr_schema *out,
                                 hr_error *err) {
    static const hr_dtype types[] = {[HR_FEATURE_EMPTY] = HR_BYTES,
                                     [HR_FEATURE_BYTES] = HR_BYTES,
                                     [HR_FEATURE_FLOATS] = HR_F32,
                                     [HR_FEATURE_INTEGERS] = HR_I64};
    hr_column *columns = hr_arena_array(survey->arena, survey->count, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    *out = (hr_schema){.columns = columns};
    for (size_t i = 0; i < survey->count; i++) {
        const hr_sighting *sighting = &survey->sightings[i];
        if (!takes_rare && !hr_sighting_is_usual(survey, sighting)) continue;
        bool is_list = sighting->rank || (missing == HR_MISSING_EMPTY && sighting->rows < survey->rows);
        hr_shape shape = is_list ? (hr_shape){1, {-1}} : (hr_shape){0};
        columns[out->column_count++] =
            (hr_column){sighting->name, types[hr_sighting_usual_kind(sighting)], shape};
    }
    return HR_OK;
}

static hr_status shape_from_json(json_t *entry, hr_shape *out, hr_error *err) {
    json_t *rank = json_object_get(entry, "rank"), *shape = json_object_get(entry, "shape");
    if (!json_is_array(shape)) {
        json_int_t axes = json_is_integer(rank) ? json_integer_value(rank) : -1;
        *out = axes == 1 ? (hr_shape){1, {-1}} : (hr_shape){0};
        return !shape && (axes == 0 || axes == 1)
                   ? HR_OK
                   : hr_fail(err, HR_ERR_INVALID, "it needs a \"shape\" list, or a \"rank\" of 0 or 1");
    }
    if (json_array_size(shape) > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_INVALID, "it has more than %d axes", HR_MAX_RANK);
    out->rank = (int)json_array_size(shape);
    int unknown = 0;
    for (int axis = 0; axis < out->rank; axis++) {
        json_t *length = json_array_get(shape, (size_t)axis);
        if (!json_is_integer(length))
            return hr_fail(err, HR_ERR_INVALID, "\"shape\" must hold whole numbers");
        out->dims[axis] = json_integer_value(length);
        unknown += out->dims[axis] < 0;
    }
    return unknown > 1 ? hr_fail(err, HR_ERR_INVALID, "only one axis may be unknown") : HR_OK;
}

static hr_status column_from_json(json_t *entry, const hr_survey *survey, hr_column *column, hr_error *err) {
    const char *type = json_string_value(json_object_get(entry, "type"));
    if (!type || !hr_dtype_from_name(type, &column->dtype))
        return hr_fail(err, HR_ERR_INVALID, "\"type\" must be one such as int64, float32, string or bytes");
    HR_TRY(shape_from_json(entry, &column->shape, err));
    /* MindSpore has no bytes type, and says this of an encoded picture. */
    bool is_bytes = column->dtype == HR_U8 && !json_object_get(entry, "shape") &&
                    kind_seen(survey, column->name) != HR_FEATURE_INTEGERS;
    if (is_bytes) *column = (hr_column){column->name, HR_BYTES, {0}};
    return HR_OK;
}

/* The columns are an object by name, or a list of objects that have a "name". */
static hr_status columns_from_json(json_t *all, const hr_survey *survey, hr_schema *out, hr_error *err) {
    size_t count = json_object_size(all) + json_array_size(all);
    hr_column *columns = hr_arena_array(survey->arena, count, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    *out = (hr_schema){.columns = columns, .column_count = count};
    void *pair = json_object_iter(all);
    for (size_t i = 0; i < count; i++, pair = json_object_iter_next(all, pair)) {
        json_t *entry = pair ? json_object_iter_value(pair) : json_array_get(all, i);
        const char *name =
            pair ? json_object_iter_key(pair) : json_string_value(json_object_get(entry, "name"));
        columns[i].name = hr_arena_text(survey->arena, name ? name : "");
        if (!columns[i].name) return hr_fail_memory(err);
        hr_status status = column_from_json(entry, survey, &columns[i], err);
        if (status != HR_OK) hr_error_prefix(err, "column \"%s\"", columns[i].name);
        HR_TRY(status);
    }
    return hr_schema_check(out, err);
}

hr_status hr_columns_from_schema_file(const char *path, const hr_survey *survey, hr_schema *out,
                                      uint64_t *most_rows, hr_error *err) {
    json_t *root;
    HR_TRY(hr_json_load_file(path, &root, err));
    json_int_t rows = json_integer_value(json_object_get(root, "numRows"));
    *most_rows = rows > 0 ? (uint64_t)rows : HR_UNKNOWN;
    hr_status status = columns_from_json(json_object_get(root, "columns"), survey, out, err);
    json_decref(root);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}

/* Bytes are taken for numbers only if those are bytes themselves: anything else is more likely a mistake. */
static hr_feature_kind kind_for(const hr_survey *survey, const hr_column *column) {
    if (hr_dtype_is_span(column->dtype)) return HR_FEATURE_BYTES;
    if (hr_dtype_is_float(column->dtype)) return HR_FEATURE_FLOATS;
    bool is_narrow = column->dtype == HR_U8 || column->dtype == HR_I8;
    return is_narrow && kind_seen(survey, column->name) == HR_FEATURE_BYTES ? HR_FEATURE_BYTES
                                                                            : HR_FEATURE_INTEGERS;
}

hr_status hr_settle_features(const hr_survey *survey, hr_schema *schema, const hr_feature_kind **kinds,
                             hr_error *err) {
    hr_feature_kind *settled = hr_arena_array(survey->arena, schema->column_count, sizeof *settled);
    if (!settled) return hr_fail_memory(err);
    *kinds = settled;
    for (size_t i = 0; i < schema->column_count; i++) {
        const hr_column *column = &schema->columns[i];
        settled[i] = kind_for(survey, column);
        const hr_sighting *sighting = hr_survey_find(survey, column->name);
        bool is_blob = column->dtype == HR_BYTES && column->shape.rank == 0;
        if (!schema->picture_column && is_blob && sighting && 2 * sighting->pictures > sighting->rows)
            schema->picture_column = column->name;
    }
    return HR_OK;
}
