/* A forged offset index. A byte chooses the kind of data. The parts that follow change the true index's three
 * sections, whose sizes and checksum are then mended, and at last its head. */
#include "choices.h"
#include "core/buffer.h"
#include "core/file.h"
#include "dataset/containers/tar_header.h"
#include "fuzz.h"

#include <glob.h>

enum { ROWS = 40, INDEXED_SIZE = 4 << 20, SECTIONS = 3, SIZES_AT = 32, CHECKSUM_AT = 56, HEAD_SIZE = 72 };

typedef struct {
    const char *op, *row; /* without a row, it is tar */
    const char *path, *index_name;
    hr_span index;
} data_set;

static hr_arena lasting;

static void append_row(const data_set *set, int number, hr_buffer *file) {
    size_t begun_at = set->row ? 0 : hr_tar_begin_member(file);
    const char *text = set->row ? set->row : "7";
    hr_buffer_append(file, text, strlen(text));
    if (!set->row) hr_tar_end_member(file, begun_at, hr_arena_printf(&lasting, "%d.cls", number));
}

static void open_and_read(const data_set *set) {
    fuzz_source(set->op, HR_ARGS(hr_text("path", set->path)));
}

/* Zeros after the rows make the file large enough to have its index saved. */
static void make_data(data_set *set) {
    hr_buffer file = {0};
    for (int i = 0; i < ROWS; i++) append_row(set, i, &file);
    void *filler = hr_buffer_extend(&file, INDEXED_SIZE);
    if (!filler || hr_set_limits(NULL, NULL) != HR_OK) abort();
    memset(filler, 0, INDEXED_SIZE);
    set->path = hr_arena_text(&lasting, fuzz_write(set->op, (hr_span){file.data, file.size}));
    hr_buffer_free(&file);
    open_and_read(set);
    glob_t found;
    if (glob(hr_arena_printf(&lasting, "%s/.%s.*", fuzz_folder(), set->op), 0, NULL, &found) != 0) abort();
    set->index_name = hr_arena_text(&lasting, strrchr(found.gl_pathv[0], '/') + 1);
    if (hr_read_whole_file(found.gl_pathv[0], SIZE_MAX, &lasting, &set->index, NULL) != HR_OK) abort();
    globfree(&found);
}

static void flip_bits(uint8_t *bytes, size_t size, hr_span change) {
    for (size_t i = 0; i < HR_MIN(size, change.size); i++) bytes[i] ^= change.data[i];
}

/* Bits of the true section are flipped, so that a short input is already nearly valid. A change that is not
 * empty also gives the section its size. */
static size_t append_section(hr_span section, hr_span change, hr_buffer *index) {
    if (change.size == 0) {
        hr_buffer_append(index, section.data, section.size);
        return section.size;
    }
    hr_buffer_append(index, change.data, change.size);
    flip_bits(index->data + index->size - change.size, change.size, section);
    return change.size;
}

static void forge_index(const data_set *set, hr_span rest) {
    hr_buffer index = {0};
    hr_buffer_append(&index, set->index.data, HEAD_SIZE);
    hr_digest checksum = {0};
    hr_span section = {set->index.data + HEAD_SIZE, 0};
    for (size_t i = 0; i < SECTIONS; i++) {
        size_t size_at = SIZES_AT + i * sizeof(uint64_t);
        section = (hr_span){section.data + section.size, hr_load_u64le(set->index.data + size_at)};
        size_t size = append_section(section, fuzz_next_part(&rest), &index);
        hr_store_u64le(index.data + size_at, size);
        hr_digest_add(&checksum, index.data + index.size - size, size);
    }
    memcpy(index.data + CHECKSUM_AT, &checksum, sizeof checksum);
    flip_bits(index.data, HEAD_SIZE, rest);
    fuzz_write(set->index_name, (hr_span){index.data, index.size});
    hr_buffer_free(&index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static data_set sets[] = {
        {.op = "csv", .row = "a;1,5;true\n"},
        {.op = "jsonl", .row = "{\"a\": [[1, 2]], \"b\": null, \"c\": {\"d\": \"e\"}}\n"},
        {.op = "text_file", .row = "a\n"},
        {.op = "webdataset"}};
    hr_span rest = {data, size};
    data_set *set = &FUZZ_PICK(&rest, sets);
    if (!set->path) make_data(set);
    /* So that neither reading the filler nor indexing it again takes long. */
    if (hr_set_limits(HR_ARGS(hr_int("line_bytes", 1 << 17), hr_int("row_bytes", 1 << 17)), NULL) != HR_OK)
        abort();
    forge_index(set, rest);
    open_and_read(set);
    return 0;
}
