/* LJ Speech, and the sets that copy its layout: wavs/ID.wav, and a line of metadata.csv for each. Despite its
 * name that file is not CSV: bars separate the fields, and quotation marks are text. */
#include "core/bytes.h"
#include "core/path.h"
#include "core/text_file.h"
#include "dataset/sources/audio/sound_files.h"
#include "dataset/sources/list_lines.h"
#include "mindrecord/utf8.h"
#include "transforms/audio/sound_file.h"

#include <limits.h>
#include <string.h>

enum { TRANSCRIPTION = 2, NORMALIZED_TRANSCRIPT };

static const hr_column columns[] = {
    HR_WAVEFORM_COLUMNS, {"transcription", HR_STRING, {0}}, {"normalized_transcript", HR_STRING, {0}}};

static const char metadata_name[] = "metadata.csv";

typedef struct {
    hr_sound_files files;
    const char *metadata_path;
    hr_span *lines; /* by row */
} lj_speech;

enum { ID, WRITTEN, SPOKEN, FIELD_COUNT };

/* Keeps the first FIELD_COUNT fields, and returns how many there are; empty ones after those do not count. */
static size_t split_fields(hr_span line, hr_span fields[FIELD_COUNT]) {
    size_t count = 0;
    for (size_t i = 0;; i++) {
        const uint8_t *bar = memchr(line.data, '|', line.size);
        size_t size = bar ? (size_t)(bar - line.data) : line.size;
        hr_span field = hr_trim_blanks((hr_span){line.data, size});
        if (i < FIELD_COUNT) fields[i] = field;
        if (i < FIELD_COUNT || field.size) count = i + 1;
        if (!bar) return count;
        line = (hr_span){bar + 1, line.size - size - 1};
    }
}

/* As a spreadsheet saves an empty row. */
static bool is_only_bars(hr_span line) {
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] != '|') return false;
    return true;
}

/* Prose has quotation marks, but not doubled ones within others, and an id has none. */
static bool is_quoted_as_csv(const hr_span *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (hr_span_starts_with(fields[i], "\"") &&
            (i == ID || memmem(fields[i].data, fields[i].size, "\"\"", 2)))
            return true;
    return false;
}

static hr_status parse_line(hr_span line, hr_arena *arena, hr_tensor *values, hr_error *err) {
    hr_span fields[FIELD_COUNT];
    size_t count = split_fields(line, fields);
    if (count < 2 || count > FIELD_COUNT)
        return hr_fail(err, HR_ERR_CORRUPT,
                       "expected ID|TEXT or ID|TEXT|NORMALIZED TEXT, but there are %zu bars", count - 1);
    if (!hr_utf8_is_clean(line))
        return hr_fail(err, HR_ERR_CORRUPT, "the text is not UTF-8; save the file as that");
    if (is_quoted_as_csv(fields, count))
        return hr_fail(
            err, HR_ERR_CORRUPT,
            "the line is quoted as in CSV, but quotation marks are text here; save the file without quoting");
    hr_span written = fields[WRITTEN], spoken = fields[count - 1];
    HR_TRY(hr_tensor_of_span(&values[TRANSCRIPTION], HR_STRING, written.data, written.size, arena, err));
    return hr_tensor_of_span(&values[NORMALIZED_TRANSCRIPT], HR_STRING, spoken.data, spoken.size, arena, err);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const lj_speech *self = (const lj_speech *)base;
    hr_status status = parse_line(self->lines[request->row], request->arena, values, err);
    if (status != HR_OK) hr_error_prefix(err, "%s: row %" PRIu64, self->metadata_path, request->row);
    HR_TRY(status);
    return hr_sound_files_decode(&self->files, request, values, err);
}

/* NULL when memory is short. */
static const char *find_recording(const char *root, hr_span id, hr_arena *arena) {
    const char *bare =
        hr_arena_printf(arena, "wavs/%.*s", (int)HR_MIN(id.size, PATH_MAX), (const char *)id.data);
    if (!bare || hr_path_has_suffix(bare, ".wav")) return bare;
    const char *usual = hr_arena_printf(arena, "%s.wav", bare);
    if (!usual || hr_folder_has(root, usual)) return usual;
    const char *upper = hr_arena_printf(arena, "%s.WAV", bare);
    return !upper || hr_folder_has(root, upper) ? upper : usual;
}

static hr_status list_rows(lj_speech *self, const char *root, hr_span text, hr_error *err) {
    hr_source *base = &self->files.base;
    hr_span line, fields[FIELD_COUNT];
    size_t count = 0;
    for (hr_list_lines lines = {.rest = text}; hr_take_listed_line(&lines, &line);)
        count += !is_only_bars(line);
    if (count == 0) return hr_fail(err, HR_ERR_CORRUPT, "%s: the file is empty", self->metadata_path);
    HR_TRY(hr_sound_files_start(&self->files, root, count, err));
    self->lines = hr_arena_array(&base->arena, count, sizeof *self->lines);
    if (!self->lines) return hr_fail_memory(err);
    for (hr_list_lines lines = {.rest = text}; hr_take_listed_line(&lines, &line);) {
        if (is_only_bars(line)) continue;
        split_fields(line, fields);
        const char *name = find_recording(root, fields[ID], &base->arena);
        if (!name) return hr_fail_memory(err);
        self->lines[base->rows] = line;
        hr_digest_add(&self->files.listing, line.data, line.size);
        hr_sound_files_add(&self->files, name);
    }
    return HR_OK;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {
        .read = read_row, HR_SOUND_FILES_METHODS, .digest_of = "metadata"};
    const hr_source_files *params = bound;
    lj_speech *self = (lj_speech *)base;
    const char *root = params->path.values[0];
    base->methods = &methods;
    base->schema = (hr_schema){.columns = columns, .column_count = HR_COUNTOF(columns)};
    if (params->path.count > 1) return hr_fail(err, HR_ERR_INVALID, "\"path\" must be one folder");
    HR_TRY(hr_refuse_usage(root, params->usage, err));
    HR_TRY(hr_sound_load_library(err));
    self->metadata_path = hr_path_join(&base->arena, root, metadata_name);
    if (!self->metadata_path) return hr_fail_memory(err);
    hr_span text;
    HR_TRY(hr_read_text_within(self->metadata_path, HR_LIMIT_LIST_BYTES, &base->arena, &text, err));
    return list_rows(self, root, text, err);
}

static bool recognise(const char *path) {
    uint8_t start[256];
    hr_arena arena = {0};
    const char *metadata = hr_path_join(&arena, path, metadata_name);
    size_t size = metadata ? hr_peek_file(metadata, start, sizeof start) : 0;
    hr_arena_free(&arena);
    return size > 0 && memchr(start, '|', size) && hr_folder_has(path, "wavs");
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder with metadata.csv and wavs."},
    {HR_USAGE_PARAM, .doc = "There are no splits."},
};

const hr_source_kind hr_source_lj_speech = {
    .descriptor =
        {"lj_speech",
         "LJ Speech, or a set in its layout. Gives waveform (float32 [channels, time]), sample_rate, "
         "transcription and normalized_transcript.",
         HR_PARAMS(hr_source_files, params)},
    .size = sizeof(lj_speech),
    .open = open_source,
    .recognise = recognise,
    .revision = hr_sound_files_revision,
};
