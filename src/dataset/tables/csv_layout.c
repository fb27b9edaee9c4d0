#include "dataset/tables/csv_layout.h"

#include <string.h>

enum { MOST_ROWS = 100, MOST_TITLES = 20, QUOTED_ROWS_PER_FAULT = 10 };

typedef struct {
    hr_span record;
    size_t line;          /* from 1, counting a record as one */
    hr_csv_field *fields; /* NULL if the record is malformed, or has too many */
    size_t count;
    size_t filled, used; /* the fields that are not empty, and those up to the last of them */
} sampled_row;

/* The first rows that are not blank, as one dialect reads them. */
typedef struct {
    hr_csv_dialect dialect;
    const hr_csv_params *params;
    sampled_row rows[MOST_ROWS];
    size_t row_count;
    size_t width, agreeing; /* the most usual number of fields, and how many rows have it */
} reading;

static hr_span next_record(const hr_csv_dialect *dialect, hr_text_sample sample, size_t *offset) {
    hr_span rest = {sample.bytes.data + *offset, sample.bytes.size - *offset};
    rest.size = hr_csv_measure(&dialect->form, rest, sample.is_whole);
    *offset += rest.size;
    return rest;
}

static hr_status split_row(const hr_csv_dialect *dialect, sampled_row *row, hr_arena *arena, hr_error *err) {
    size_t capacity = 1;
    for (size_t i = 0; i < row->record.size; i++)
        capacity += row->record.data[i] == (uint8_t)dialect->delimiter;
    if (hr_is_past_limit(HR_LIMIT_COLUMNS,
                         capacity)) { /* the delimiters may be quoted, or part empty fields */
        hr_status status = hr_csv_split(dialect, row->record, arena, NULL, 0, &row->count, err);
        if (status == HR_OK && hr_is_past_limit(HR_LIMIT_COLUMNS, row->count)) return HR_OK;
        capacity = hr_limit_value(HR_LIMIT_COLUMNS);
    }
    hr_csv_field *fields = hr_arena_array(arena, capacity, sizeof *fields);
    if (!fields) return hr_fail_memory(err);
    hr_status status = hr_csv_split(dialect, row->record, arena, fields, capacity, &row->count, err);
    row->fields = status == HR_OK ? fields : NULL;
    if (status != HR_OK) row->count = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (hr_cell_trim(fields[i].text).size == 0) continue;
        row->filled++;
        row->used = i + 1;
    }
    return status == HR_ERR_CORRUPT ? HR_OK : status;
}

static hr_status read_rows(reading *table, hr_text_sample sample, hr_arena *arena, hr_error *err) {
    const hr_csv_dialect *dialect = &table->dialect;
    table->row_count = table->width = table->agreeing = 0;
    size_t offset = dialect->form.start;
    for (size_t line = 1; table->row_count < MOST_ROWS; line++) {
        hr_span record = next_record(dialect, sample, &offset);
        if (record.size == 0) break;
        if (hr_record_is_blank(&dialect->form, record, HR_CSV_BLANKS(dialect))) continue;
        table->rows[table->row_count] = (sampled_row){.record = record, .line = line};
        HR_TRY(split_row(dialect, &table->rows[table->row_count++], arena, err));
    }
    for (size_t i = 0; i < table->row_count; i++) {
        size_t width = table->rows[i].count, agreeing = 0;
        for (size_t k = 0; k < table->row_count; k++) agreeing += width && table->rows[k].count == width;
        if (agreeing < table->agreeing || (agreeing == table->agreeing && width <= table->width)) continue;
        table->width = width;
        table->agreeing = agreeing;
    }
    return HR_OK;
}

/* Tab-separated files come both with quoting and without, and in the latter a field may start with a quote.
 */
static hr_status doubt_quotes(hr_csv_dialect *dialect, hr_text_sample sample, hr_arena *arena,
                              hr_error *err) {
    size_t quoted = 0, malformed = 0, offset = dialect->form.start;
    dialect->doubts_quotes = true;
    for (hr_span record; (record = next_record(dialect, sample, &offset)).size;) {
        if (!memchr(record.data, '"', record.size)) continue;
        sampled_row row = {.record = record};
        HR_TRY(split_row(dialect, &row, arena, err));
        malformed += !row.fields;
        for (size_t i = 0; row.fields && i < row.count; i++) quoted += row.fields[i].is_quoted;
    }
    dialect->has_quotes = malformed * QUOTED_ROWS_PER_FAULT <= quoted;
    return HR_OK;
}

static hr_status read_with(reading *table, char delimiter, hr_text_sample sample, hr_arena *arena,
                           hr_error *err) {
    int quotes = table->params->quotes;
    table->dialect = (hr_csv_dialect){
        .form = table->dialect.form, .delimiter = delimiter, .has_quotes = quotes != HR_CSV_QUOTES_TEXT};
    if (delimiter == '\t' && quotes == HR_CSV_QUOTES_AUTO)
        HR_TRY(doubt_quotes(&table->dialect, sample, arena, err));
    return read_rows(table, sample, arena, err);
}

/* The delimiter under which most rows agree; on a tie, the one that is rarer within fields. */
static hr_status choose_delimiter(reading *table, hr_text_sample sample, char usual, hr_arena *arena,
                                  hr_error *err) {
    char best = usual;
    size_t best_score = 0;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        if (!memchr(sample.bytes.data, *candidate, sample.bytes.size)) continue;
        HR_TRY(read_with(table, *candidate, sample, arena, err));
        size_t parted = 0;
        for (size_t i = 0; i < table->row_count; i++) parted += table->rows[i].count > 1;
        if (table->width < 2 || 2 * parted < table->row_count) continue;
        size_t score = 2 * table->agreeing + (table->rows[0].count == table->width ? 3 : 0);
        if (score <= best_score) continue;
        best = *candidate;
        best_score = score;
    }
    return read_with(table, best, sample, arena, err);
}

static hr_cell_kind kind_at(const reading *table, const sampled_row *row, size_t column) {
    hr_span text = column < row->count ? hr_cell_trim(row->fields[column].text) : (hr_span){0};
    if (!text.size || hr_csv_is_missing(table->params, text)) return HR_CELL_MISSING;
    return hr_cell_classify(text, (hr_number_style){0});
}

/* Columns are often named by their position or by a year. */
static bool could_be_name(hr_span text, size_t numbers_before) {
    int64_t value;
    hr_tensor tensor = {.dtype = HR_I64, .data = &value};
    if (hr_cell_store(hr_cell_trim(text), (hr_number_style){0}, &tensor, 0, NULL) != HR_OK) return false;
    return value == (int64_t)numbers_before || (value >= 1900 && value <= 2100);
}

/* Text above numbers is surely names; text above text is taken to be. */
typedef enum { SURELY_NAMES, NAMES, VALUES, EITHER } row_role;

static row_role role_of(const reading *table, size_t index) {
    const unsigned numeric = HR_CELLS_NUMBER | HR_CELL_PADDED | HR_CELL_FOREIGN | HR_CELL_BOOL;
    const sampled_row *row = &table->rows[index];
    size_t numbers = 0, possible_names = 0;
    for (size_t column = 0; column < row->count; column++) {
        unsigned below = 0, own = kind_at(table, row, column);
        for (size_t i = index + 1; i < table->row_count; i++)
            if (table->rows[i].count == table->width) below |= kind_at(table, &table->rows[i], column);
        if (own == HR_CELL_TEXT && below & numeric && !(below & HR_CELL_TEXT)) return SURELY_NAMES;
        if (!(own & numeric)) continue;
        possible_names += could_be_name(row->fields[column].text, numbers++);
    }
    if (numbers == 0) return NAMES;
    return numbers > 1 && possible_names == numbers ? EITHER : VALUES;
}

static bool looks_like_title(const reading *table, const sampled_row *row) {
    if (kind_at(table, row, 0) != HR_CELL_TEXT) return false;
    bool stands_apart = row->fields[0].text.data[0] == '#' || row[1].line > row->line + 1;
    return row->used == 1 || (stands_apart && (row->count != table->width || row->used < table->width));
}

/* Rows that look like a title need names after them. Rows that are merely short need more proof. */
static size_t count_titles(const reading *table) {
    size_t count = 0;
    bool is_plain = true;
    for (; table->width > 1 && count < MOST_TITLES && count + 2 < table->row_count; count++) {
        const sampled_row *row = &table->rows[count];
        if (looks_like_title(table, row)) continue;
        bool is_short =
            2 * row->used <= row[1].used || (row->count != table->width && row->used < table->width);
        if (!is_short) break;
        is_plain = false;
    }
    const sampled_row *header = &table->rows[count];
    if (count == 0 || header->filled < 2 || 2 * header->filled <= header->used) return 0;
    row_role role = role_of(table, count);
    return role == SURELY_NAMES || (role == NAMES && is_plain) ? count : 0;
}

static hr_status check_header(const reading *table, size_t index, hr_error *err) {
    const sampled_row *header = &table->rows[index];
    size_t wider = 0;
    for (size_t i = index + 1; i < table->row_count; i++) wider += table->rows[i].used > header->count;
    if (!header->fields || wider < 2 || 2 * wider <= table->row_count - index - 1) return HR_OK;
    return hr_fail(
        err, HR_ERR_CORRUPT,
        "the header has %zu field%s, but most rows have %zu; if it is a title, give \"skip_lines\", and "
        "otherwise \"field_delim\", or \"column_names\" with \"header\": \"present\"",
        header->count, header->count == 1 ? "" : "s", table->width);
}

/* As in "1, 2, 3". */
static bool is_spaced(const reading *table, size_t first) {
    size_t spaced = 0, tight = 0;
    for (const sampled_row *row = &table->rows[first]; row < table->rows + table->row_count; row++)
        for (size_t i = 1; i < row->count; i++) {
            hr_span text = row->fields[i].text;
            if (row->fields[i].is_quoted || text.size == 0 || row == &table->rows[first]) continue;
            *(text.data[0] == ' ' ? &spaced : &tight) += 1;
        }
    return spaced && !tight;
}

static hr_status find_header(const reading *table, hr_text_sample sample, hr_csv_layout *out, hr_error *err) {
    const hr_csv_params *params = table->params;
    int header = params->header;
    if (header == HR_CSV_HEADER_AUTO && params->column_names.count) header = HR_CSV_HEADER_ABSENT;
    size_t first = header == HR_CSV_HEADER_ABSENT || params->skip_lines >= 0 ? 0 : count_titles(table);
    const sampled_row *row = &table->rows[first];
    if (header == HR_CSV_HEADER_AUTO) {
        row_role role = role_of(table, first);
        if (role == EITHER)
            return hr_fail(
                err, HR_ERR_CORRUPT,
                "the first row could hold names or values; give \"header\": \"present\" or \"absent\"");
        out->doubts_header = role == VALUES;
        header = role == VALUES ? HR_CSV_HEADER_ABSENT : HR_CSV_HEADER_PRESENT;
    }
    out->dialect.is_spaced = is_spaced(table, first);
    out->width = table->width;
    if (header == HR_CSV_HEADER_ABSENT) return HR_OK;
    if (!params->column_names.count) HR_TRY(check_header(table, first, err));
    out->title_lines = first ? row->line - 1 : 0;
    out->header = row->record;
    out->width = HR_MAX(row->count, 1);
    out->dialect.form.start = (uint64_t)(row->record.data - sample.bytes.data) + row->record.size;
    return HR_OK;
}

static hr_status skip_lines(hr_text_form *form, hr_text_sample sample, int64_t count, hr_error *err) {
    for (int64_t i = 0; i < count; i++) {
        hr_span rest = {sample.bytes.data + form->start, sample.bytes.size - form->start};
        size_t size = hr_measure_line(form, rest, sample.is_whole);
        if (size == 0)
            return hr_fail(err, HR_ERR_CORRUPT, "\"skip_lines\" is more than the start of the file has");
        form->start += size;
    }
    return HR_OK;
}

static hr_status find_layout(hr_input *input, reading *table, hr_arena *scratch, hr_csv_layout *out,
                             hr_error *err) {
    const hr_csv_params *params = table->params;
    hr_text_sample sample;
    HR_TRY(hr_text_form_detect(input, params->table.encoding, &table->dialect.form, &sample, err));
    /* An editor may have put one LF after lines that end in CR, which would make a header of them all. */
    if (sample.is_whole && hr_measure_line(&table->dialect.form, sample.bytes, true) == sample.bytes.size)
        table->dialect.form.newline = '\r';
    HR_TRY(skip_lines(&table->dialect.form, sample, params->skip_lines, err));
    char usual = hr_path_has_format_suffix(hr_file_path(input->file), ".tsv") ? '\t' : ',';
    if (params->field_delim)
        HR_TRY(read_with(table, params->field_delim[0], sample, scratch, err));
    else
        HR_TRY(choose_delimiter(table, sample, usual, scratch, err));
    for (const sampled_row *row = table->rows; row < table->rows + table->row_count; row++)
        if (hr_is_past_limit(HR_LIMIT_COLUMNS, row->count))
            return hr_fail_limit(err, HR_LIMIT_COLUMNS, "line %zu has %zu columns", row->line, row->count);
    *out = (hr_csv_layout){.dialect = table->dialect,
                           .doubts_quotes = table->dialect.doubts_quotes && !table->dialect.has_quotes};
    if (table->row_count) return find_header(table, sample, out, err);
    if (sample.is_whole) return HR_OK;
    if (hr_is_past_limit(HR_LIMIT_LINE_BYTES, sample.bytes.size))
        return hr_fail_limit(err, HR_LIMIT_LINE_BYTES, "the first row is too long");
    return hr_fail(err, HR_ERR_CORRUPT, "no whole row is found at the start of the file; it may be cut off");
}

hr_status hr_csv_find_layout(hr_input *input, const hr_csv_params *params, hr_arena *arena,
                             hr_csv_layout *out, hr_error *err) {
    hr_arena scratch = {0};
    reading table = {.params = params};
    hr_status status = find_layout(input, &table, &scratch, out, err);
    hr_arena_free(&scratch);
    if (status != HR_OK) return status;
    out->header.data = hr_arena_copy(arena, out->header.data, out->header.size);
    return out->header.data ? HR_OK : hr_fail_memory(err);
}
