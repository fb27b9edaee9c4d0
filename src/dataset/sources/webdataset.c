/* Tar shards in WebDataset's layout as a source. */
#include "core/path.h"
#include "dataset/containers/member_columns.h"
#include "dataset/containers/shard_names.h"
#include "dataset/containers/stored_schema.h"
#include "dataset/containers/survey.h"
#include "dataset/containers/tar_samples.h"

typedef struct {
    hr_source_files files;
    hr_text_list columns;
    int missing;
} webdataset_params;

typedef struct {
    hr_sequential samples;
    const webdataset_params *params;
    bool has_seen_a_header;
    hr_span stored_schema;
    hr_member *members; /* by column */
} webdataset;

/* What the members of one row have given so far. */
typedef struct {
    bool *is_present; /* by column */
    int next_column;
    size_t unpacked_bytes;
} sample_progress;

/* Members tend to come in the order of the columns, so the search starts at `from`. */
static int column_of(const webdataset *source, const char *suffix, int from) {
    int picture = -1, count = (int)source->samples.base.schema.column_count;
    for (int tried = 0, i = from; tried < count; tried++, i++) {
        if (i == count) i = 0;
        if (source->members[i].form == HR_MEMBER_PICTURE) picture = i;
        if (source->members[i].form != HR_MEMBER_KEY && strcmp(source->members[i].suffix, suffix) == 0)
            return i;
    }
    return hr_is_picture_extension(suffix) ? picture : -1;
}

static hr_status read_member(const webdataset *source, hr_tar_member *member, const hr_row_request *request,
                             sample_progress *progress, hr_tensor *values, hr_error *err) {
    int at = column_of(source, member->suffix, progress->next_column);
    if (at < 0 && source->params->columns.count) return HR_OK;
    if (at < 0)
        return hr_fail(err, HR_ERR_TYPE,
                       "most of the first samples have no such member; name the \"columns\" to read");
    const hr_column *column = &source->samples.base.schema.columns[at];
    if (progress->is_present[at])
        return hr_fail(err, HR_ERR_CORRUPT, "the sample has two members for \"%s\"", column->name);
    progress->is_present[at] = true;
    progress->next_column = at + 1;
    if (!request->wanted[at]) return HR_OK;
    if (member->is_gzipped)
        HR_TRY(hr_member_inflate(&member->bytes, &progress->unpacked_bytes, request->arena, err));
    return hr_member_read(source->members[at].form, column, member->bytes, request->arena, &values[at], err);
}

static hr_status stand_in(const webdataset *source, size_t at, hr_span key, hr_arena *arena, hr_tensor *out,
                          hr_error *err) {
    const hr_column *column = &source->samples.base.schema.columns[at];
    const hr_member *member = &source->members[at];
    if (member->form == HR_MEMBER_KEY)
        return hr_tensor_of_span(out, HR_STRING, key.data, key.size, arena, err);
    hr_shape empty = {.rank = column->shape.rank};
    bool has_empty_value =
        member->form != HR_MEMBER_NPY || (empty.rank && hr_shape_fits(&empty, &column->shape));
    if (source->params->missing == HR_MISSING_FAIL || source->stored_schema.size || !has_empty_value)
        return hr_fail(err, HR_ERR_TYPE,
                       "sample \"%.*s\" has no %s%s member; a sample's members must follow each other, and "
                       "\"missing\": \"empty\" lets it lack some",
                       (int)key.size, (const char *)key.data, member->form == HR_MEMBER_PICTURE ? "" : ".",
                       member->form == HR_MEMBER_PICTURE ? "picture" : member->suffix);
    if (hr_dtype_is_span(column->dtype)) return hr_tensor_of_span(out, column->dtype, "", 0, arena, err);
    HR_TRY(hr_tensor_alloc(out, column->dtype, &empty, arena, err));
    if (member->form == HR_MEMBER_INTEGER) hr_tensor_set_integer(out, 0, -1);
    return HR_OK;
}

static hr_status parse(hr_sequential *base, hr_sequential_record record, const hr_row_request *request,
                       hr_tensor *values, hr_error *err) {
    const webdataset *source = (webdataset *)base;
    size_t count = base->base.schema.column_count;
    sample_progress progress = {.is_present = hr_arena_array(request->arena, count, sizeof(bool))};
    if (!progress.is_present) return hr_fail_memory(err);
    hr_cursor sample = {.data = record.bytes.data, .size = record.bytes.size};
    hr_span key = {0};
    for (hr_tar_member member;;) {
        HR_TRY(hr_tar_next_member(&sample, &member, err));
        if (!member.suffix) break;
        if (!key.data)
            key = (hr_span){hr_arena_copy(request->arena, member.entry.name, member.key_length),
                            member.key_length};
        if (!key.data) return hr_fail_memory(err);
        hr_status status = read_member(source, &member, request, &progress, values, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", member.entry.name);
        HR_TRY(status);
    }
    if (!key.data) return hr_fail(err, HR_ERR_CORRUPT, "the file has changed since it was indexed");
    for (size_t i = 0; i < count; i++)
        if (!progress.is_present[i] && request->wanted[i])
            HR_TRY(stand_in(source, i, key, request->arena, &values[i], err));
    return HR_OK;
}

static hr_status read_stored_schema(hr_sequential *base, size_t file, hr_input *input, hr_error *err) {
    (void)file;
    webdataset *source = (webdataset *)base;
    hr_span comment;
    hr_status status = hr_tar_peek_comment(input, &comment, err);
    if (status != HR_OK) return status == HR_ERR_CORRUPT ? HR_OK : status; /* its first row will be bad */
    bool is_first = !source->has_seen_a_header;
    source->has_seen_a_header = true;
    return hr_stored_schema_note(comment, is_first, &base->base.arena, &source->stored_schema, err);
}

static hr_status find_columns(webdataset *source, const hr_member **members, hr_error *err) {
    hr_source *base = &source->samples.base;
    bool takes_rare = source->params->columns.count || source->params->missing == HR_MISSING_EMPTY;
    if (!source->stored_schema.size)
        return hr_columns_from_members(&source->samples, takes_rare, &base->schema, members, err);
    hr_status status = hr_stored_schema_parse(source->stored_schema, &base->arena, &base->schema, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", hr_file_path(source->samples.files->file));
    HR_TRY(status);
    *members = hr_members_of_schema(&base->schema, &base->arena);
    return *members ? HR_OK : hr_fail_memory(err);
}

static hr_status find(hr_sequential *base, size_t file, hr_input *input, bool *found, hr_error *err) {
    (void)file;
    return hr_tar_find_sample(base, ((webdataset *)base)->stored_schema, input, found, err);
}

static bool is_plain(hr_span start) {
    return start.size >= HR_TAR_BLOCK && hr_tar_header_is_sound(start.data);
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_sequential_format format = {
        .name = "tar 2", .find = find, .parse = parse, .prepare = read_stored_schema, .is_plain = is_plain};
    webdataset *source = (webdataset *)base;
    source->params = params;
    hr_text_list paths = source->params->files.path;
    HR_TRY(hr_refuse_usage(paths.values[0], source->params->files.usage, err));
    HR_TRY(hr_expand_shard_sets(&paths, &base->arena, err));
    HR_TRY(hr_sequential_open(&source->samples, &format, paths, err));
    const hr_member *members;
    const size_t *positions;
    HR_TRY(find_columns(source, &members, err));
    HR_TRY(hr_choose_columns(&base->schema, source->params->columns, &base->arena, &positions, err));
    source->members = hr_arena_array(&base->arena, base->schema.column_count, sizeof *members);
    if (!source->members) return hr_fail_memory(err);
    for (size_t i = 0; i < base->schema.column_count; i++) source->members[i] = members[positions[i]];
    return HR_OK;
}

static bool is_tar(const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_FILE) return false;
    uint8_t header[HR_TAR_BLOCK];
    return hr_has_ending(path, hr_tar_endings) ||
           is_plain((hr_span){header, hr_peek_decompressed(path, header, sizeof header)});
}

static bool recognise(const char *path) {
    return hr_recognise_container(path, is_tar);
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "The shards, plain or compressed; or the name that a set of them was written under."},
    {HR_USAGE_PARAM, .doc = "There are no splits."},
    {HR_PARAM(webdataset_params, columns, TEXTS), .fallback = "null",
     .doc = "The columns to read; samples may then differ in their other members. By default, all."},
    {HR_PARAM(webdataset_params, missing, CHOICE), .choices = hr_missing_names, .fallback = "\"fail\"",
     .doc = "Whether a sample that lacks a member is bad, or has an empty value for it: -1 for a label."},
};

const hr_source_kind hr_source_webdataset = {
    .descriptor = {"webdataset",
                   "Tar files whose members KEY.SUFFIX make samples. Gives image (a picture's bytes), label "
                   "(from .cls), a column for each other suffix, and key.",
                   HR_PARAMS(webdataset_params, params)},
    .size = sizeof(webdataset),
    .open = open_source,
    .recognise = recognise,
};
