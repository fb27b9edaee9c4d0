/* CSV, JSON Lines and text. A byte chooses the limits and one the source; one or two files follow. */
#include "choices.h"
#include "confined.h"
#include "core/gzip.h"

enum { MOST_OPTIONS = 4, MOST_UNPACKED = 1 << 16 };

typedef struct {
    const char *op, *file_name;
    struct {
        const char *name, *json;
    } options[MOST_OPTIONS];
} table_source;

static const table_source sources[] = {
    {"csv", "a.csv", {{0}}},
    {"jsonl", "a.jsonl", {{0}}},
    {"text_file", "a.txt", {{"skip_empty", "true"}}},
    {"csv", "a.tsv", {{"thousands", "\",\""}}},
    {"csv", "a.csv", {{"header", "\"present\""}, {"label_column", "\"a\""}, {"file_column", "\"b\""}}},
    {"csv",
     "a.csv",
     {{"column_names", "[\"a\", \"b\", \"c\"]"},
      {"types", "[\"a:int8\", \"b:bool\", \"float32\"]"},
      {"skip_lines", "1"}}},
    {"csv", "a.csv", {{"field_delim", "\" \""}, {"quotes", "\"text\""}, {"encoding", "\"utf-16be\""}}},
    {"jsonl", "a.jsonl", {{"types", "[\"a:string\", \"uint16\"]"}, {"missing_text", "\"\""}}},
    {"jsonl", "a.jsonl", {{"label_column", "\"a\""}, {"file_column", "\"b\""}}},
    {"text_file", "a.txt", {{"encoding", "\"utf-16le\""}}},
};

/* Millions of rows would only be slow. */
static bool is_small_unpacked(const char *path) {
    static uint8_t start[MOST_UNPACKED];
    hr_stream *stream;
    size_t got = 0;
    if (hr_stream_open(path, &stream, NULL) == HR_OK)
        (void)!hr_stream_read(stream, start, sizeof start, &got, NULL);
    hr_stream_close(stream);
    return got < sizeof start;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_span rest = {data, size};
    fuzz_choose_limits(&rest);
    const table_source *source = &FUZZ_PICK(&rest, sources);
    fuzz_clear_folder();
    fuzz_write("1.wav", (hr_span){0});
    const char *paths[2] = {fuzz_write(source->file_name, fuzz_next_part(&rest))};
    if (rest.size) paths[1] = fuzz_write("second", rest);
    if (!is_small_unpacked(paths[0]) || (paths[1] && !is_small_unpacked(paths[1]))) return 0;
    hr_arg args[1 + MOST_OPTIONS + 1] = {hr_texts("path", paths, paths[1] ? 2 : 1)};
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        args[1 + i] = hr_json(source->options[i].name, source->options[i].json);
    fuzz_source(source->op, args);
    return 0;
}
