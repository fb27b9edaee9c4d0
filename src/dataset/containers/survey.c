#include "dataset/containers/survey.h"

#include "core/column_finder.h"

#include <stdlib.h>
#include <string.h>

const char *const hr_missing_names[] = {"fail", "empty", NULL};

const hr_sighting *hr_survey_find(const hr_survey *survey, const char *name) {
    if (survey->count == 0) return NULL;
    return bsearch(&name, survey->sightings, survey->count, sizeof *survey->sightings, hr_compare_texts);
}

static hr_status add_name(hr_survey *survey, const char *name, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_COLUMNS, survey->count + 1))
        return hr_fail_limit(err, HR_LIMIT_COLUMNS, "there are too many columns");
    if (survey->count == survey->capacity) {
        size_t capacity = 2 * survey->capacity + 8;
        hr_sighting *larger = hr_arena_alloc(survey->arena, capacity * sizeof *larger);
        if (!larger) return hr_fail_memory(err);
        if (survey->count) memcpy(larger, survey->sightings, survey->count * sizeof *larger);
        survey->sightings = larger;
        survey->capacity = capacity;
    }
    const char *copy = hr_arena_text(survey->arena, name);
    if (!copy ||
        json_object_set_new_nocheck(survey->positions, name, json_integer((json_int_t)survey->count)))
        return hr_fail_memory(err);
    survey->sightings[survey->count++] = (hr_sighting){.name = copy};
    return HR_OK;
}

hr_status hr_survey_note(hr_survey *survey, hr_span name, hr_sighting **out, hr_error *err) {
    char text[1024];
    if (name.size == 0 || name.size >= sizeof text || memchr(name.data, 0, name.size))
        return hr_fail(err, HR_ERR_CORRUPT, "a name is empty, too long or not text");
    *(char *)mempcpy(text, name.data, name.size) = '\0';
    const json_t *known = json_object_get(survey->positions, text);
    if (!known) HR_TRY(add_name(survey, text, err));
    *out = &survey->sightings[known ? (size_t)json_integer_value(known) : survey->count - 1];
    (*out)->rows++;
    return HR_OK;
}

bool hr_sighting_is_usual(const hr_survey *survey, const hr_sighting *sighting) {
    return 4 * sighting->rows > survey->rows;
}

int hr_sighting_usual_kind(const hr_sighting *sighting) {
    int usual = 0;
    for (int kind = 1; kind < HR_SURVEY_KINDS; kind++)
        if (sighting->rows_of_kind[kind] > sighting->rows_of_kind[usual]) usual = kind;
    return usual;
}

static hr_status look_at_rows(hr_sequential *source, hr_survey_fn look, hr_survey *survey, hr_arena *scratch,
                              hr_error *err) {
    hr_error first_fault = {0};
    for (size_t row = 0, bytes = 0; row < HR_SURVEY_ROWS && bytes < HR_SURVEY_BYTES; row++) {
        hr_arena_reset(scratch);
        hr_sequential_record record;
        hr_error cause;
        hr_status status = hr_sequential_fetch(source, row, scratch, &record, &cause);
        if (status == HR_OK && !record.bytes.data) break;
        if (status == HR_OK) {
            bytes += record.bytes.size;
            status = look(survey, record.bytes, scratch, &cause);
            if (status != HR_OK) source->base.methods->name_row(&source->base, row, &cause);
        }
        if (status != HR_OK && status != HR_ERR_CORRUPT) return hr_fail(err, status, "%s", cause.message);
        if (status != HR_OK && row == 0) first_fault = cause;
        survey->rows += status == HR_OK;
    }
    return survey->rows || !first_fault.message[0] ? HR_OK
                                                   : hr_fail(err, HR_ERR_CORRUPT, "%s", first_fault.message);
}

hr_status hr_survey_first_rows(hr_sequential *source, hr_survey_fn look, hr_survey *survey, hr_error *err) {
    hr_arena scratch = {0};
    survey->positions = json_object();
    hr_status status =
        survey->positions ? look_at_rows(source, look, survey, &scratch, err) : hr_fail_memory(err);
    json_decref(survey->positions);
    survey->positions = NULL;
    if (survey->count) qsort(survey->sightings, survey->count, sizeof *survey->sightings, hr_compare_texts);
    hr_arena_free(&scratch);
    return status;
}

hr_status hr_choose_columns(hr_schema *schema, hr_text_list names, hr_arena *arena, const size_t **positions,
                            hr_error *err) {
    size_t count = names.count ? names.count : schema->column_count;
    hr_column *columns = hr_arena_array(arena, count, sizeof *columns);
    size_t *old = hr_arena_array(arena, count, sizeof *old);
    if (!columns || !old) return hr_fail_memory(err);
    hr_column_finder finder = {.schema = schema, .arena = arena};
    for (size_t i = 0; i < count; i++) {
        old[i] = i;
        if (names.count) HR_TRY(hr_require_column(&finder, names.values[i], &old[i], err));
        columns[i] = schema->columns[old[i]];
    }
    schema->columns = columns;
    schema->column_count = count;
    if (schema->picture_column && hr_schema_find(schema, schema->picture_column) < 0)
        schema->picture_column = NULL;
    if (positions) *positions = old;
    return hr_schema_check(schema, err);
}
