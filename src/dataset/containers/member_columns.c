#include "dataset/containers/member_columns.h"

#include "core/npy.h"
#include "dataset/containers/survey.h"
#include "dataset/containers/tar_samples.h"

/* An array that cannot be read leaves no trace here; its row will say why. */
static hr_status note_array(hr_tar_member *member, size_t *unpacked, hr_arena *scratch, hr_sighting *sighting,
                            hr_error *err) {
    hr_tensor array;
    hr_status status = member->is_gzipped ? hr_member_inflate(&member->bytes, unpacked, scratch, err) : HR_OK;
    if (status == HR_OK) status = hr_npy_read(member->bytes, scratch, &array, err);
    if (status != HR_OK) return status == HR_ERR_MEMORY ? status : HR_OK;
    sighting->rows_of_kind[array.dtype]++;
    if (sighting->rows_of_kind[array.dtype] == 1) sighting->rank = array.shape.rank;
    return HR_OK;
}

static hr_status survey_sample(hr_survey *survey, hr_span record, hr_arena *scratch, hr_error *err) {
    hr_cursor sample = {.data = record.data, .size = record.size};
    bool has_picture = false;
    size_t unpacked = 0;
    for (hr_tar_member member;;) {
        HR_TRY(hr_tar_next_member(&sample, &member, err));
        if (!member.suffix) return HR_OK;
        hr_sighting *sighting;
        HR_TRY(hr_survey_note(survey, (hr_span){(const uint8_t *)member.suffix, strlen(member.suffix)},
                              &sighting, err));
        if (hr_member_form_of(member.suffix) == HR_MEMBER_NPY)
            HR_TRY(note_array(&member, &unpacked, scratch, sighting, err));
        if (!hr_is_picture_extension(member.suffix)) continue;
        sighting->pictures += !has_picture; /* so these add up to the samples that have one */
        has_picture = true;
    }
}

typedef struct {
    const hr_survey *survey;
    bool takes_rare;
    hr_column *columns;
    hr_member *members;
    size_t count;
} column_list;

static void add(column_list *list, hr_column column, hr_member member) {
    list->columns[list->count] = column;
    list->members[list->count++] = member;
}

static void add_member(column_list *list, const char *name, const hr_sighting *sighting,
                       hr_dtype integer_type) {
    if (!sighting || !(list->takes_rare || hr_sighting_is_usual(list->survey, sighting))) return;
    hr_member_form form = hr_member_form_of(sighting->name);
    hr_column column = {name, form == HR_MEMBER_TEXT ? HR_STRING : HR_BYTES, {0}};
    if (form == HR_MEMBER_INTEGER) column.dtype = integer_type;
    if (form == HR_MEMBER_NPY) {
        column.dtype = (hr_dtype)hr_sighting_usual_kind(sighting);
        while (column.shape.rank < sighting->rank) column.shape.dims[column.shape.rank++] = -1;
    }
    add(list, column, (hr_member){sighting->name, form});
}

/* Samples may differ in their picture's format. If it is usual to have two, the formats tell them apart. */
static bool has_one_picture(const column_list *list) {
    hr_sighting first = {0}, further = {0};
    for (size_t i = 0; i < list->survey->count; i++) {
        const hr_sighting *sighting = &list->survey->sightings[i];
        first.rows += sighting->pictures;
        if (hr_is_picture_extension(sighting->name)) further.rows += sighting->rows - sighting->pictures;
    }
    bool is_wanted = list->takes_rare ? first.rows > 0 : hr_sighting_is_usual(list->survey, &first);
    return is_wanted && !hr_sighting_is_usual(list->survey, &further);
}

static const char *first_picture_column(const column_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        const char *suffix = list->members[i].suffix, *dot = strrchr(suffix, '.');
        if (hr_is_picture_extension(dot ? dot + 1 : suffix)) return list->columns[i].name;
    }
    return NULL;
}

hr_status hr_columns_from_members(hr_sequential *source, bool takes_rare, hr_schema *out,
                                  const hr_member **members, hr_error *err) {
    hr_survey survey = {.arena = &source->base.arena};
    HR_TRY(hr_survey_first_rows(source, survey_sample, &survey, err));
    if (survey.rows == 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: there are no samples: no member is named KEY.EXTENSION",
                       hr_file_path(source->files->file));
    column_list list = {.survey = &survey,
                        .takes_rare = takes_rare,
                        .columns = hr_arena_array(survey.arena, survey.count + 1, sizeof(hr_column)),
                        .members = hr_arena_array(survey.arena, survey.count + 1, sizeof(hr_member))};
    if (!list.columns || !list.members) return hr_fail_memory(err);
    bool has_image = has_one_picture(&list) && !hr_survey_find(&survey, "image");
    if (has_image) add(&list, (hr_column){"image", HR_BYTES, {0}}, (hr_member){"img", HR_MEMBER_PICTURE});
    add_member(&list, hr_survey_find(&survey, "label") ? "cls" : "label", hr_survey_find(&survey, "cls"),
               HR_I32);
    for (size_t i = 0; i < survey.count; i++) {
        const char *suffix = survey.sightings[i].name;
        if (strcmp(suffix, "cls") == 0 || (has_image && hr_is_picture_extension(suffix))) continue;
        add_member(&list, suffix, &survey.sightings[i], HR_I64);
    }
    const char *key_name = hr_survey_find(&survey, "key") ? "__key__" : "key";
    add(&list, (hr_column){key_name, HR_STRING, {0}}, (hr_member){"", HR_MEMBER_KEY});
    *out = (hr_schema){
        .columns = list.columns, .column_count = list.count, .picture_column = first_picture_column(&list)};
    *members = list.members;
    return HR_OK;
}
