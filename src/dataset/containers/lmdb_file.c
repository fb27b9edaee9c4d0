#include "dataset/containers/lmdb_file.h"

#include "core/limits.h"
#include "core/parts.h"

/* The structures of a file that was written on a 64-bit little-endian machine. */
typedef struct {
    uint64_t number;
    uint16_t unused, flags;
    uint16_t lower, upper; /* the offsets of the nodes end at `lower` */
} page_head;

typedef struct {
    uint32_t page_size; /* only in the tree of free pages */
    uint16_t flags, depth;
    uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
} tree_head;

typedef struct {
    page_head page;
    uint32_t magic, version;
    uint64_t address, map_size;
    tree_head free_pages, main;
    uint64_t last_page, transaction;
} meta_page;

enum { BRANCH_PAGE = 1, LEAF_PAGE = 2, OVERFLOW_PAGE = 4, PAGE_KINDS = 0x6F };
enum { LARGE_NODE = 1, DATABASE_NODE = 2 };
enum { DATA_VERSION = 1, HAS_DUPLICATES = 4, SMALLEST_PAGE = 512, LARGEST_PAGE = 1 << 16, DEEPEST_TREE = 32 };

static const uint32_t lmdb_magic = 0xBEEFC0DE;

typedef struct {
    uint64_t first_row, page;
} leaf;

bool hr_lmdb_recognise(const char *path) {
    meta_page meta;
    return hr_peek_file(path, &meta, sizeof meta) == sizeof meta && meta.magic == lmdb_magic;
}

static hr_status fail_page(uint64_t page, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "page %" PRIu64 " is damaged", page);
}

/* Reads the first `size` bytes of a page, or of a run of overflow pages. */
static hr_status read_page(const hr_lmdb_file *lmdb, uint64_t page, unsigned kind, size_t size,
                           hr_arena *arena, const page_head **out, hr_error *err) {
    uint64_t file_size = hr_file_size(lmdb->file);
    if (page > file_size / lmdb->page_size || size > file_size - page * lmdb->page_size)
        return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off or damaged: page %" PRIu64 " passes its end",
                       page);
    page_head *head = hr_arena_alloc(arena, size);
    if (!head) return hr_fail_memory(err);
    HR_TRY(hr_file_read(lmdb->file, page * lmdb->page_size, size, head, err));
    *out = head;
    bool has_nodes = head->lower >= sizeof *head + sizeof(uint16_t) && head->lower <= lmdb->page_size;
    bool is_sound = head->number == page && (head->flags & PAGE_KINDS) == kind;
    return is_sound && (has_nodes || kind == OVERFLOW_PAGE) ? HR_OK : fail_page(page, err);
}

static size_t node_count(const page_head *page) {
    return (page->lower - sizeof *page) / sizeof(uint16_t);
}

static hr_cursor at_node(const hr_lmdb_file *lmdb, const page_head *page, size_t node) {
    hr_cursor cursor = {
        .data = (const uint8_t *)page, .size = lmdb->page_size, .failed = node >= node_count(page)};
    if (cursor.failed) return cursor;
    size_t offset = hr_load_u16le(cursor.data + sizeof *page + node * sizeof(uint16_t));
    cursor.failed = offset < page->lower;
    hr_read_bytes(&cursor, offset);
    return cursor;
}

hr_status hr_lmdb_read(const hr_lmdb_file *lmdb, uint64_t entry, bool wants_value, hr_arena *arena,
                       hr_lmdb_entry *out, hr_error *err) {
    const leaf *leaves = (const leaf *)lmdb->leaves.data;
    const leaf *found = leaves + HR_PART_OF_ROW(leaves, lmdb->leaves.size / sizeof *leaves, entry);
    const page_head *page;
    HR_TRY(read_page(lmdb, found->page, LEAF_PAGE, lmdb->page_size, arena, &page, err));
    hr_cursor node = at_node(lmdb, page, entry - found->first_row);
    size_t size = hr_read_u32le(&node);
    unsigned flags = hr_read_u16le(&node);
    *out = (hr_lmdb_entry){.key.size = hr_read_u16le(&node), .is_database = flags & DATABASE_NODE};
    out->key.data = hr_read_bytes(&node, out->key.size);
    const uint8_t *stored = hr_read_bytes(&node, flags & LARGE_NODE ? sizeof(uint64_t) : size);
    if (!stored) return fail_page(found->page, err);
    if (!(flags & LARGE_NODE)) out->value = (hr_span){stored, size};
    if (!(flags & LARGE_NODE) || !wants_value) return HR_OK;
    if (size <= hr_file_size(lmdb->file)) HR_TRY(hr_check_bytes(HR_LIMIT_ROW_BYTES, "the value", size, err));
    HR_TRY(read_page(lmdb, hr_load_u64le(stored), OVERFLOW_PAGE, sizeof *page + size, arena, &page, err));
    out->value = (hr_span){(const uint8_t *)(page + 1), size};
    return HR_OK;
}

/* `scratch` has an arena for each level. */
static hr_status add_leaves(hr_lmdb_file *lmdb, uint64_t number, int depth, hr_arena *scratch,
                            hr_error *err) {
    const page_head *page;
    hr_arena_reset(scratch);
    if (depth == 1) {
        HR_TRY(read_page(lmdb, number, LEAF_PAGE, sizeof *page, scratch, &page, err));
        bool is_loop = lmdb->leaves.size / sizeof(leaf) > hr_file_size(lmdb->file) / lmdb->page_size;
        if (is_loop) return fail_page(number, err);
        hr_buffer_append(&lmdb->leaves, &(leaf){lmdb->entries, number}, sizeof(leaf));
        lmdb->entries += node_count(page);
        return lmdb->leaves.failed ? hr_fail_memory(err) : HR_OK;
    }
    HR_TRY(read_page(lmdb, number, BRANCH_PAGE, lmdb->page_size, scratch, &page, err));
    for (size_t i = 0; i < node_count(page); i++) {
        hr_cursor node = at_node(lmdb, page, i);
        uint64_t child = hr_read_u32le(&node);
        child |= (uint64_t)hr_read_u16le(&node) << 32;
        if (node.failed) return fail_page(number, err);
        HR_TRY(add_leaves(lmdb, child, depth - 1, scratch + 1, err));
    }
    return HR_OK;
}

static hr_status index_tree(hr_lmdb_file *lmdb, const tree_head *tree, hr_error *err) {
    if (tree->flags & HAS_DUPLICATES)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "a database with several values for a key cannot be read");
    lmdb->entries = lmdb->leaves.size = 0;
    hr_arena scratch[DEEPEST_TREE] = {0};
    hr_status status = HR_OK;
    if (tree->depth > 0 && tree->depth <= DEEPEST_TREE)
        status = add_leaves(lmdb, tree->root, tree->depth, scratch, err);
    for (int level = 0; level < DEEPEST_TREE; level++) hr_arena_free(&scratch[level]);
    if (status != HR_OK || lmdb->entries == tree->entries) return status;
    return hr_fail(err, HR_ERR_CORRUPT, "its pages hold %" PRIu64 " entries, but it should have %" PRIu64,
                   lmdb->entries, tree->entries);
}

static hr_status find_database(const hr_lmdb_file *lmdb, const char *name, hr_arena *scratch, tree_head *out,
                               hr_error *err) {
    for (uint64_t i = 0; i < lmdb->entries; i++) {
        hr_lmdb_entry entry;
        hr_arena_reset(scratch);
        HR_TRY(hr_lmdb_read(lmdb, i, false, scratch, &entry, err));
        bool has_name = entry.key.size == strlen(name) && hr_span_starts_with(entry.key, name);
        if (!has_name || !entry.is_database || entry.value.size != sizeof *out) continue;
        memcpy(out, entry.value.data, sizeof *out);
        return HR_OK;
    }
    return hr_fail(err, HR_ERR_INVALID, "it has no database \"%s\"", name);
}

/* Commits alternate between two meta pages. */
static hr_status read_newest_meta(hr_lmdb_file *lmdb, meta_page *out, hr_error *err) {
    uint64_t size = hr_file_size(lmdb->file);
    *out = (meta_page){0};
    HR_TRY(hr_file_read(lmdb->file, 0, HR_MIN(sizeof *out, size), out, err));
    if (out->magic != lmdb_magic || out->version != DATA_VERSION)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "not a data file of LMDB 0.9 from a 64-bit machine");
    lmdb->page_size = out->free_pages.page_size;
    if (lmdb->page_size < SMALLEST_PAGE || lmdb->page_size > LARGEST_PAGE) return fail_page(0, err);
    if (size < 2 * lmdb->page_size) return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off");
    meta_page second;
    HR_TRY(hr_file_read(lmdb->file, lmdb->page_size, sizeof second, &second, err));
    if (second.magic != lmdb_magic) return fail_page(1, err);
    if (second.transaction > out->transaction) *out = second;
    return HR_OK;
}

static hr_status index_database(hr_lmdb_file *lmdb, const char *name, hr_error *err) {
    meta_page meta;
    HR_TRY(read_newest_meta(lmdb, &meta, err));
    HR_TRY(index_tree(lmdb, &meta.main, err));
    if (!name) return HR_OK;
    hr_arena scratch = {0};
    tree_head named;
    hr_status status = find_database(lmdb, name, &scratch, &named, err);
    hr_arena_free(&scratch);
    return status == HR_OK ? index_tree(lmdb, &named, err) : status;
}

hr_status hr_lmdb_open(const char *path, const char *database, hr_lmdb_file *out, hr_error *err) {
    HR_TRY(hr_file_open(path, &out->file, err));
    hr_status status = index_database(out, database, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}

void hr_lmdb_close(hr_lmdb_file *lmdb) {
    hr_buffer_free(&lmdb->leaves);
    hr_file_close(lmdb->file);
}
