/* Lines of text, and the corpora that are nothing else. */
#include "core/path.h"
#include "dataset/sequential/sequential.h"
#include "dataset/tables/lines.h"
#include "dataset/tables/split_files.h"

#include <string.h>

typedef struct {
    hr_source_files files;
    int encoding;
    bool skip_empty;
} text_params;

typedef struct {
    hr_sequential records;
    const text_params *params;
    hr_text_form *forms;     /* by file */
    hr_encoding_votes votes; /* of the file being surveyed */
} text_source;

static hr_status prepare(hr_sequential *source, size_t file, hr_input *input, hr_error *err) {
    text_source *text = (text_source *)source;
    hr_text_sample sample;
    return hr_text_form_detect(input, text->params->encoding, &text->forms[file], &sample, err);
}

static hr_status find(hr_sequential *source, size_t file, hr_input *input, bool *found, hr_error *err) {
    const text_source *text = (text_source *)source;
    const char *blanks = text->params->skip_empty ? " \t" : NULL;
    return hr_find_text_record(&text->forms[file], hr_measure_line, blanks, input, found, err);
}

static hr_status survey(hr_sequential *source, hr_sequential_record record, hr_error *err) {
    (void)err;
    hr_encoding_vote(&((text_source *)source)->votes, record.bytes);
    return HR_OK;
}

static hr_status summarise(hr_sequential *source, size_t file, hr_buffer *summary, hr_error *err) {
    (void)file, (void)err;
    text_source *text = (text_source *)source;
    hr_buffer_append(summary, &text->votes, sizeof text->votes);
    text->votes = (hr_encoding_votes){0};
    return HR_OK;
}

static hr_status parse(hr_sequential *source, hr_sequential_record record, const hr_row_request *request,
                       hr_tensor *values, hr_error *err) {
    hr_span line;
    HR_TRY(hr_decode_record(&((text_source *)source)->forms[record.file], record.bytes, request->arena, &line,
                            err));
    return hr_tensor_of_span(values, HR_STRING, line.data, line.size, request->arena, err);
}

static hr_status open_lines(hr_source *base, const text_params *params, hr_text_list paths, hr_error *err) {
    static const hr_column column = {"text", HR_STRING, {0}};
    static const hr_sequential_format known = {
        .name = "text 1", .is_text = true, .find = find, .parse = parse, .prepare = prepare};
    static const hr_sequential_format surveyed = {.name = "text 1",
                                                  .is_text = true,
                                                  .find = find,
                                                  .parse = parse,
                                                  .prepare = prepare,
                                                  .survey = survey,
                                                  .summarise = summarise};
    text_source *text = (text_source *)base;
    text->params = params;
    text->forms = hr_arena_array(&base->arena, paths.count, sizeof *text->forms);
    if (!text->forms) return hr_fail_memory(err);
    hr_digest_add_number(&text->records.options, (uint64_t)params->encoding);
    hr_digest_add_number(&text->records.options, params->skip_empty);
    HR_TRY(hr_sequential_open(&text->records, params->encoding == HR_ENCODING_AUTO ? &surveyed : &known,
                              paths, err));
    const hr_observer *observer = &base->observer;
    for (size_t i = 0; i < paths.count; i++) {
        const hr_buffer *summary = &text->records.files[i].index.summary;
        hr_encoding_votes votes = {0};
        if (summary->size == sizeof votes) memcpy(&votes, summary->data, sizeof votes);
        if (hr_text_form_settle(&text->forms[i], votes, paths.values[i], observer)) observer = NULL;
    }
    base->schema = (hr_schema){.columns = &column, .column_count = 1};
    return HR_OK;
}

static hr_status open_text_file(hr_source *base, const void *bound, hr_error *err) {
    const text_params *params = bound;
    HR_TRY(hr_refuse_usage(params->files.path.values[0], params->files.usage, err));
    return open_lines(base, params, params->files.path, err);
}

static bool recognise_text_file(const char *path) {
    static const char *const suffixes[] = {".txt", ".text", ".tokens"};
    for (size_t i = 0; i < HR_COUNTOF(suffixes); i++)
        if (hr_path_has_format_suffix(path, suffixes[i])) return hr_path_kind_of(path) == HR_PATH_FILE;
    return false;
}

#define SKIP_EMPTY_PARAM                                                                                     \
    HR_PARAM(text_params, skip_empty, BOOL), .fallback = "false",                                            \
                                             .doc = "Leaves out lines with nothing but spaces and tabs."

static const hr_param text_file_params[] = {
    {HR_PATH_PARAM, .doc = "Text files, plain or compressed with gzip or zstd."},
    {HR_USAGE_PARAM, .doc = "Not used: a text file has no splits."},
    {HR_ENCODING_PARAM(text_params)},
    {SKIP_EMPTY_PARAM},
};

const hr_source_kind hr_source_text_file = {
    .descriptor = {"text_file", "A row for each line of text files. Gives text, without the line end.",
                   HR_PARAMS(text_params, text_file_params)},
    .size = sizeof(text_source),
    .open = open_text_file,
    .recognise = recognise_text_file,
};

static const hr_split_files wiki_files = {{"wiki.%s.tokens", "wiki.%s.raw"}, {"train", "valid", "test"}};
static const hr_split_files penn_files = {{"ptb.%s.txt"}, {"train", "valid", "test"}};

static hr_status open_corpus(hr_source *base, const text_params *params, const hr_split_files *names,
                             hr_error *err) {
    hr_text_list paths;
    HR_TRY(hr_split_files_choose(names, &params->files, &base->arena, &paths, err));
    return open_lines(base, params, paths, err);
}

static hr_status open_wiki_text(hr_source *base, const void *params, hr_error *err) {
    return open_corpus(base, params, &wiki_files, err);
}

static hr_status open_penn_treebank(hr_source *base, const void *params, hr_error *err) {
    return open_corpus(base, params, &penn_files, err);
}

static bool wiki_has_split(const char *path, const char *usage) {
    return hr_split_files_exist(&wiki_files, path, usage);
}

static bool penn_has_split(const char *path, const char *usage) {
    return hr_split_files_exist(&penn_files, path, usage);
}

static bool recognise_wiki_text(const char *path) {
    return wiki_has_split(path, NULL);
}

static bool recognise_penn_treebank(const char *path) {
    return penn_has_split(path, NULL);
}

static const hr_param corpus_params[] = {
    {HR_PATH_PARAM, .doc = "The folder of the files."},
    {HR_USAGE_PARAM, .doc = "\"train\" (the default), \"valid\", \"test\" or \"all\"."},
    {SKIP_EMPTY_PARAM},
};

const hr_source_kind hr_source_wiki_text = {
    .descriptor = {"wiki_text",
                   "WikiText: the lines of wiki.train.tokens (or .raw) and its like. Gives text.",
                   HR_PARAMS(text_params, corpus_params)},
    .size = sizeof(text_source),
    .open = open_wiki_text,
    .recognise = recognise_wiki_text,
    .has_split = wiki_has_split,
};

const hr_source_kind hr_source_penn_treebank = {
    .descriptor = {"penn_treebank", "Penn Treebank: the lines of ptb.train.txt and its like. Gives text.",
                   HR_PARAMS(text_params, corpus_params)},
    .size = sizeof(text_source),
    .open = open_penn_treebank,
    .recognise = recognise_penn_treebank,
    .has_split = penn_has_split,
};
