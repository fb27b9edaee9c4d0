#include "dataset/tables/csv.h"

#include "dataset/tables/csv_layout.h"

#include <string.h>

/* An hr_evidence for each field follows it in a file's summary. */
typedef struct {
    hr_encoding_votes votes;
    uint64_t rows;
    uint64_t bare_fields; /* where every field is quoted, quotes do not tell text from a missing value */
} csv_summary;

typedef struct hr_csv_file {
    hr_csv_layout layout;
    hr_number_style style;
    csv_summary summary;
} csv_file;

static const hr_csv_params *params_of(const hr_csv_source *csv) {
    return (const hr_csv_params *)csv->table.params;
}

static const char *path_of(const hr_csv_source *csv, size_t file) {
    return hr_file_path(csv->table.records.files[file].file);
}

/* Between commas, a number's own comma is too rare to be guessed. */
static hr_number_style style_of(const hr_csv_params *params, char delimiter) {
    hr_number_style style = {0};
    if (params->thousands) style.thousands = params->thousands[0];
    if (params->decimal)
        style.decimal = params->decimal[0];
    else if (style.thousands == '.')
        style.decimal = ',';
    else if (style.thousands == ',' || delimiter == ',')
        style.decimal = '.';
    return style;
}

static void tell_guesses(const hr_csv_source *csv, size_t file) {
    const hr_observer *observer = &csv->table.records.base.observer;
    const hr_csv_layout *layout = &csv->files[file].layout, *first = &csv->files[0].layout;
    if (layout->title_lines && (file == 0 || layout->title_lines != first->title_lines))
        hr_notice(observer,
                  "%s: passed over a title, and took line %zu as the header; \"skip_lines\" settles it",
                  path_of(csv, file), layout->title_lines + 1);
    if (layout->doubts_header && (file == 0 || !first->doubts_header))
        hr_notice(observer, "%s: the first row holds numbers, so it is read as values; \"header\" settles it",
                  path_of(csv, file));
    if (layout->doubts_quotes && (file == 0 || !first->doubts_quotes))
        hr_notice(observer, "%s: the quotes do not pair up, so they are read as text; \"quotes\" settles it",
                  path_of(csv, file));
}

static hr_status prepare(hr_sequential *source, size_t number, hr_input *input, hr_error *err) {
    hr_csv_source *csv = (hr_csv_source *)source;
    const hr_csv_params *params = params_of(csv);
    csv_file *file = &csv->files[number];
    HR_TRY(hr_csv_find_layout(input, params, &source->base.arena, &file->layout, err));
    tell_guesses(csv, number);
    file->style = style_of(params, file->layout.dialect.delimiter);
    hr_encoding_vote(&file->summary.votes, file->layout.header);
    size_t width = params->column_names.count ? params->column_names.count : file->layout.width;
    if (width == 0 || width == csv->width) return HR_OK;
    if (csv->width)
        return hr_fail(err, HR_ERR_CORRUPT, "the table has %zu columns, but the files before it have %zu",
                       width, csv->width);
    csv->width = width;
    csv->evidence = hr_arena_array(&source->base.arena, width, sizeof *csv->evidence);
    return csv->evidence ? HR_OK : hr_fail_memory(err);
}

static hr_status find(hr_sequential *source, size_t file, hr_input *input, bool *found, hr_error *err) {
    const hr_csv_dialect *dialect = &((hr_csv_source *)source)->files[file].layout.dialect;
    return hr_find_text_record(&dialect->form, hr_csv_measure, HR_CSV_BLANKS(dialect), input, found, err);
}

static hr_status split(const hr_csv_source *csv, hr_sequential_record record, hr_arena *arena,
                       hr_csv_field **out, hr_error *err) {
    size_t count;
    *out = hr_arena_alloc(arena, csv->width * sizeof **out);
    if (!*out) return hr_fail_memory(err);
    HR_TRY(hr_csv_split(&csv->files[record.file].layout.dialect, record.bytes, arena, *out, csv->width,
                        &count, err));
    if (count == csv->width) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "the row that starts with \"%s\" has %zu field%s, but the table has %zu",
                   hr_cell_quote((*out)[0].text).text, count, count == 1 ? "" : "s", csv->width);
}

static hr_status survey(hr_sequential *source, hr_sequential_record record, hr_error *err) {
    hr_csv_source *csv = (hr_csv_source *)source;
    csv_file *file = &csv->files[record.file];
    uint64_t row = file->summary.rows++;
    hr_encoding_vote(&file->summary.votes, record.bytes);
    hr_arena_reset(&csv->table.scratch);
    hr_csv_field *fields;
    hr_status status = split(csv, record, &csv->table.scratch, &fields, err);
    if (status != HR_OK) return status == HR_ERR_CORRUPT ? HR_OK : status; /* a bad row has no say */
    for (size_t i = 0; i < csv->width; i++) {
        hr_span text = hr_cell_trim(fields[i].text);
        file->summary.bare_fields += !fields[i].is_quoted;
        bool is_missing = hr_csv_is_missing(params_of(csv), text);
        hr_cell_kind kind = is_missing ? HR_CELL_MISSING : hr_cell_classify(text, file->style);
        hr_evidence_add(&csv->evidence[i], kind, text, row);
    }
    return HR_OK;
}

static hr_status summarise(hr_sequential *source, size_t file, hr_buffer *summary, hr_error *err) {
    (void)err;
    hr_csv_source *csv = (hr_csv_source *)source;
    hr_buffer_append(summary, &csv->files[file].summary, sizeof(csv_summary));
    if (csv->width == 0) return HR_OK;
    hr_buffer_append(summary, csv->evidence, csv->width * sizeof *csv->evidence);
    memset(csv->evidence, 0, csv->width * sizeof *csv->evidence);
    return HR_OK;
}

static hr_status store(const hr_csv_source *csv, const csv_file *file, hr_csv_field field, hr_tensor *value,
                       hr_error *err) {
    const hr_csv_params *params = params_of(csv);
    hr_span text = hr_cell_trim(field.text);
    bool is_literal = value->dtype == HR_STRING && field.is_quoted && file->summary.bare_fields;
    if (!is_literal && hr_csv_is_missing(params, text))
        return hr_cell_store_missing(params->table.missing_text, value, 0, err);
    if (value->dtype != HR_STRING) return hr_cell_store(text, file->style, value, 0, err);
    *(hr_span *)value->data = field.text;
    return HR_OK;
}

static hr_status parse(hr_sequential *source, hr_sequential_record record, const hr_row_request *request,
                       hr_tensor *values, hr_error *err) {
    const hr_csv_source *csv = (hr_csv_source *)source;
    hr_csv_field *fields;
    HR_TRY(split(csv, record, request->arena, &fields, err));
    hr_span *room = hr_arena_alloc(request->arena, csv->column_count * sizeof *room); /* fits any scalar */
    if (!room) return hr_fail_memory(err);
    for (size_t i = 0; i < csv->column_count; i++) {
        if (!request->wanted[i]) continue;
        values[i] = (hr_tensor){.dtype = csv->columns[i].dtype, .data = &room[i]};
        hr_status status = store(csv, &csv->files[record.file], fields[csv->field_of[i]], &values[i], err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "column \"%s\"", csv->columns[i].name);
        return status;
    }
    return HR_OK;
}

static void close_source(hr_sequential *source) {
    hr_arena_free(&((hr_table_source *)source)->scratch);
}

static void merge_summaries(hr_csv_source *csv) {
    const hr_observer *observer = &csv->table.records.base.observer;
    for (size_t i = 0; i < csv->table.records.file_count; i++) {
        const hr_buffer *saved = &csv->table.records.files[i].index.summary;
        csv_file *file = &csv->files[i];
        if (saved->size < sizeof file->summary) continue;
        memcpy(&file->summary, saved->data, sizeof file->summary);
        const hr_evidence *evidence = (const hr_evidence *)(saved->data + sizeof file->summary);
        size_t count = HR_MIN(csv->width, (saved->size - sizeof file->summary) / sizeof *evidence);
        for (size_t k = 0; k < count; k++) hr_evidence_merge(&csv->evidence[k], &evidence[k], i);
        if (hr_text_form_settle(&file->layout.dialect.form, file->summary.votes, path_of(csv, i), observer))
            observer = NULL;
    }
}

/* Names are empty where the file has none. */
static hr_status read_names(hr_csv_source *csv, size_t file, hr_arena *arena, const char **names,
                            hr_error *err) {
    hr_span header = csv->files[file].layout.header;
    hr_csv_field *fields = NULL;
    hr_status status =
        header.size ? split(csv, (hr_sequential_record){file, header}, arena, &fields, err) : HR_OK;
    if (status != HR_OK) {
        hr_error_prefix(err, "%s: the header", path_of(csv, file));
        return status;
    }
    for (size_t i = 0; i < csv->width; i++) {
        hr_span name = fields ? hr_cell_trim(fields[i].text) : hr_span_of_text("");
        names[i] = hr_arena_printf(arena, "%.*s", (int)name.size, (const char *)name.data);
        if (!names[i]) return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status agree_on_names(hr_csv_source *csv, const char **names, hr_error *err) {
    hr_arena *scratch = &csv->table.scratch;
    size_t first = 0;
    while (csv->files[first].layout.width == 0) first++;
    HR_TRY(read_names(csv, first, &csv->table.records.base.arena, names, err));
    for (size_t file = first + 1; file < csv->table.records.file_count; file++) {
        if (csv->files[file].layout.width == 0) continue;
        hr_arena_reset(scratch);
        const char **others = hr_arena_array(scratch, csv->width, sizeof *others);
        if (!others) return hr_fail_memory(err);
        HR_TRY(read_names(csv, file, scratch, others, err));
        for (size_t i = 0; i < csv->width; i++)
            if (strcmp(names[i], others[i]) != 0)
                return hr_fail(
                    err, HR_ERR_CORRUPT,
                    "%s: column %zu is named \"%s\", but \"%s\" in %s; if the files have no header, "
                    "give \"header\": \"absent\"",
                    path_of(csv, file), i, others[i], names[i], path_of(csv, first));
    }
    return HR_OK;
}

/* A decimal comma is believed only if some number shows it beyond doubt, and 1.234 is then in doubt itself.
 */
static hr_status check_decimal_marks(const hr_csv_source *csv, hr_error *err) {
    const hr_sequential *source = &csv->table.records;
    const hr_witness *comma = NULL;
    for (size_t i = 0; i < csv->column_count && !comma; i++) {
        const hr_evidence *evidence = &csv->evidence[csv->field_of[i]];
        if (csv->columns[i].dtype != HR_STRING && evidence->kinds & HR_CELL_COMMA) comma = &evidence->marked;
    }
    for (size_t i = 0; i < csv->column_count; i++) {
        const hr_evidence *evidence = &csv->evidence[csv->field_of[i]];
        uint64_t kinds = csv->columns[i].dtype == HR_STRING ? 0 : evidence->kinds;
        bool is_point_in_doubt = kinds & HR_CELL_DOUBTFUL_POINT && comma &&
                                 (kinds & HR_CELLS_WITH_COMMA || !(kinds & HR_CELL_REAL));
        bool is_comma_in_doubt = kinds & HR_CELL_DOUBTFUL_COMMA &&
                                 (!comma || (kinds & HR_CELLS_WITH_POINT && !(kinds & HR_CELL_COMMA)));
        if (is_point_in_doubt || is_comma_in_doubt)
            return hr_fail(err, HR_ERR_CORRUPT,
                           "%s in column \"%s\", where a mark could be for decimals or for thousands; give "
                           "\"decimal\" or \"thousands\"",
                           hr_witness_describe(&evidence->marked, source).message, csv->columns[i].name);
    }
    if (comma && csv->files[comma->file].layout.dialect.delimiter != ';')
        hr_notice(&source->base.observer, "%s, so commas are read as decimal marks; \"decimal\" settles it",
                  hr_witness_describe(comma, source).message);
    return HR_OK;
}

static hr_status make_columns(hr_csv_source *csv, const char *const *names, hr_error *err) {
    hr_source *base = &csv->table.records.base;
    csv->columns = hr_arena_array(&base->arena, csv->width, sizeof *csv->columns);
    csv->field_of = hr_arena_array(&base->arena, csv->width, sizeof *csv->field_of);
    if (!csv->columns || !csv->field_of) return hr_fail_memory(err);
    for (size_t i = 0; i < csv->width; i++) {
        const hr_evidence *evidence = &csv->evidence[i];
        if (!names[i][0] && evidence->kinds == HR_CELL_MISSING) continue; /* a spreadsheet's margin */
        hr_column *column = &csv->columns[csv->column_count];
        csv->field_of[csv->column_count++] = i;
        column->name = names[i][0] ? names[i] : hr_arena_printf(&base->arena, "column_%zu", i);
        if (!column->name) return hr_fail_memory(err);
        if (hr_table_given_type(&csv->table, hr_span_of_text(column->name), true, &column->dtype)) continue;
        column->dtype = hr_evidence_type(evidence);
        hr_evidence_explain(evidence, column->name, &csv->table.records);
    }
    base->schema = (hr_schema){.columns = csv->columns, .column_count = csv->column_count};
    hr_status status = hr_schema_check(&base->schema, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path_of(csv, 0));
    if (status != HR_ERR_INVALID) return status;
    hr_error_append(err, "; give \"column_names\", with \"header\": \"present\" if the first row is one");
    return HR_ERR_CORRUPT;
}

static void digest_options(const hr_csv_params *params, hr_digest *digest) {
    const char *texts[] = {params->field_delim, params->decimal, params->thousands};
    const int64_t numbers[] = {params->table.encoding, params->header, params->quotes, params->skip_lines,
                               (int64_t)params->column_names.count};
    hr_digest_add(digest, numbers, sizeof numbers);
    for (size_t i = 0; i < HR_COUNTOF(texts); i++) hr_digest_add_text(digest, texts[i] ? texts[i] : "");
    for (size_t i = 0; i < params->missing.count; i++) hr_digest_add_text(digest, params->missing.values[i]);
}

hr_status hr_csv_open(hr_source *base, const void *bound, hr_error *err) {
    static const hr_sequential_format format = {.name = "csv 3",
                                                .is_text = true,
                                                .find = find,
                                                .parse = parse,
                                                .prepare = prepare,
                                                .survey = survey,
                                                .summarise = summarise,
                                                .close = close_source};
    const hr_csv_params *params = bound;
    hr_csv_source *csv = (hr_csv_source *)base;
    hr_text_list paths = params->table.files.path;
    HR_TRY(hr_table_set_params(&csv->table, &params->table, err));
    csv->files = hr_arena_array(&base->arena, paths.count, sizeof *csv->files);
    if (!csv->files) return hr_fail_memory(err);
    digest_options(params, &csv->table.records.options);
    HR_TRY(hr_sequential_open(&csv->table.records, &format, paths, err));
    if (csv->width == 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the file is empty, or has no row that can be read",
                       paths.values[0]);
    merge_summaries(csv);
    const char **names = hr_arena_array(&base->arena, csv->width, sizeof *names);
    if (!names) return hr_fail_memory(err);
    if (!params->column_names.count) HR_TRY(agree_on_names(csv, names, err));
    HR_TRY(make_columns(csv, params->column_names.count ? params->column_names.values : names, err));
    HR_TRY(check_decimal_marks(csv, err));
    return hr_table_add_columns(&csv->table, err);
}
