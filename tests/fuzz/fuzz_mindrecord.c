/* A set of one or two shards. After a byte that chooses what is done, the parts are the index, the two
 * headers, and the pages that both shards have. */
#include "core/bytes.h"
#include "fuzz.h"
#include "mindrecord/open_set.h"

#include <stdlib.h>

enum { HEADER_SIZE = 4096, PAGE_SIZE = 512, MOST_PAGES = 8, MOST_ROWS = 8 };
enum { READ, SELECT_BY_NUMBER, SELECT_BY_TEXT, READ_IN_PART, AS_ONE_FILE, USES };

static const char *write_shard(const char *name, hr_span header, hr_span pages) {
    static uint8_t shard[HEADER_SIZE + MOST_PAGES * PAGE_SIZE];
    memset(shard, 0, sizeof shard);
    header.size = HR_MIN(header.size, HEADER_SIZE - HR_RECORD_PREFIX);
    hr_store_u64le(shard, header.size);
    memcpy(shard + HR_RECORD_PREFIX, header.data, header.size);
    size_t size = HEADER_SIZE;
    for (size_t i = 0; i < MOST_PAGES && pages.size > 0; i++) {
        hr_span page = fuzz_next_part(&pages);
        page.size = HR_MIN(page.size, PAGE_SIZE);
        memcpy(shard + HEADER_SIZE + i * PAGE_SIZE, page.data, page.size);
        size = HEADER_SIZE + i * PAGE_SIZE + page.size;
    }
    return fuzz_write(name, (hr_span){shard, size});
}

static void read_each_column(hr_record_reader *reader, uint64_t row) {
    size_t count = hr_record_schema(reader)->column_count;
    hr_arena arena = {0};
    bool *wanted = hr_arena_array(&arena, count, sizeof *wanted);
    hr_tensor *values = hr_arena_array(&arena, count, sizeof *values);
    if (!wanted || !values) abort();
    for (size_t i = 0; i < count; i++) {
        wanted[i] = true;
        if (hr_record_read(reader, row, wanted, &arena, values, NULL) == HR_OK) fuzz_touch(&values[i]);
        wanted[i] = false;
        hr_extent place;
        bool is_located = hr_record_locate(reader, row, i, &place, NULL) == HR_OK;
        if (is_located && place.offset + place.size > hr_file_size(place.file)) abort();
    }
    hr_arena_free(&arena);
}

/* As from an object store, where the index says where the blob records are. */
static void read_in_part(const char *path, const char *index_path) {
    hr_record_reader *reader;
    if (hr_record_open_set(path, NULL, &reader, NULL) != HR_OK) return;
    if (index_path && hr_file_open(index_path, &reader->shards->remote_index, NULL) != HR_OK) abort();
    for (uint64_t row = 0; row < HR_MIN(hr_record_rows(reader), MOST_ROWS); row++)
        read_each_column(reader, row);
    hr_record_close(reader);
}

static void read_set(int use, hr_span rest) {
    hr_span index = fuzz_next_part(&rest), first = fuzz_next_part(&rest), second = fuzz_next_part(&rest);
    const char *path = write_shard("a.mindrecord0", first, rest);
    const char *index_path = index.size ? fuzz_write("a.mindrecord0.db", index) : NULL;
    if (second.size) write_shard("a.mindrecord1", second, rest);
    hr_arg args[4] = {hr_text("path", second.size ? fuzz_folder() : path)};
    if (use == SELECT_BY_NUMBER) {
        args[1] = hr_text("field", "label");
        args[2] = hr_int("values", 1);
    } else if (use == SELECT_BY_TEXT) {
        args[1] = hr_text("field", "name");
        args[2] = hr_text("texts", "b");
    }
    if (use == READ_IN_PART)
        read_in_part(path, index_path);
    else
        fuzz_source("mindrecord", args);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    fuzz_clear_folder();
    hr_span rest = {data + 1, size - 1};
    if (data[0] % USES != AS_ONE_FILE) {
        read_set(data[0] % USES, rest);
        return 0;
    }
    const char *path = fuzz_write("a.mindrecord0", rest);
    if (hr_record_recognise(path)) fuzz_source("mindrecord", HR_ARGS(hr_text("path", path)));
    return 0;
}
