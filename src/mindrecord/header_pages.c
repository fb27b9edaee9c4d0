#include "mindrecord/header_parts.h"

#include <string.h>

static const char *const page_types[HR_RECORD_KINDS] = {"RAW_DATA", "BLOB_DATA"};

typedef struct {
    hr_record_kind kind;
    json_int_t id, type_id, used, start_row, end_row;
    json_t *groups;
} page_entry;

static json_t *group_entry(size_t id, uint32_t offset) {
    return json_pack("{s:I, s:I}", "id", (json_int_t)id, "offset", (json_int_t)offset);
}

/* Takes over `pages` and the entry's groups, as hr_json_push() does. */
static json_t *set_page(json_t *pages, const page_entry *page, size_t shard_id) {
    json_t *json = json_pack("{s:I, s:I, s:I, s:s, s:I, s:o, s:I, s:I}", "end_row_id", page->end_row,
                             "page_id", page->id, "page_size", page->used, "page_type",
                             page_types[page->kind], "page_type_id", page->type_id, "row_group_ids",
                             page->groups, "shard_id", (json_int_t)shard_id, "start_row_id", page->start_row);
    while (pages && json_array_size(pages) <= (size_t)page->id) pages = hr_json_push(pages, json_null());
    if (json_array_set_new(pages, (size_t)page->id, json) == 0) return pages;
    json_decref(pages);
    return NULL;
}

static json_t *set_blob_pages(json_t *pages, const hr_record_header *header) {
    for (size_t id = 0; id < header->group_count; id++) {
        const hr_record_group *group = &header->groups[id];
        page_entry page = {
            .kind = HR_RECORD_BLOB,
            .id = (json_int_t)group->runs[HR_RECORD_BLOB].page,
            .type_id = (json_int_t)id,
            .used = group->runs[HR_RECORD_BLOB].size,
            .start_row = (json_int_t)group->first_row,
            .end_row = (json_int_t)(group->first_row + group->rows),
            .groups = hr_json_push(json_array(), group_entry(0, 0)), /* a filler */
        };
        pages = set_page(pages, &page, header->shard_id);
    }
    return pages;
}

static json_t *set_raw_pages(json_t *pages, const hr_record_header *header) {
    json_int_t type_id = 0;
    for (size_t id = 0; id < header->group_count;) {
        uint64_t slot = header->groups[id].runs[HR_RECORD_RAW].page;
        page_entry page = {HR_RECORD_RAW, .id = (json_int_t)slot, .type_id = type_id, .groups = json_array()};
        for (; id < header->group_count && header->groups[id].runs[HR_RECORD_RAW].page == slot; id++) {
            const hr_record_run *run = &header->groups[id].runs[HR_RECORD_RAW];
            page.groups = hr_json_push(page.groups, group_entry(id, run->offset));
            page.used += run->size;
        }
        pages = set_page(pages, &page, header->shard_id);
        type_id = page.id + 1; /* as MindSpore numbers them */
    }
    return pages;
}

json_t *hr_pages_to_json(const hr_record_header *header) {
    return hr_json_null_if_empty(set_raw_pages(set_blob_pages(json_array(), header), header));
}

/* The groups of a shard while its pages are read. A run of size 0 has not been met yet. */
typedef struct {
    hr_record_group *groups;
    size_t count;
} group_list;

static bool is_of_kind(json_t *page, hr_record_kind kind) {
    return strcmp(hr_header_text(json_object_get(page, "page_type")), page_types[kind]) == 0;
}

static hr_status set_run(group_list *list, uint64_t id, hr_record_kind kind, hr_record_run run,
                         hr_error *err) {
    if (id >= list->count || list->groups[id].runs[kind].size > 0)
        return hr_fail_header(
            err, "page %" PRIu64 " holds row group %" PRIu64 ", which is unknown or repeated", run.page, id);
    list->groups[id].runs[kind] = run;
    return HR_OK;
}

static hr_status read_blob_page(json_t *page, hr_record_run whole, group_list *list, hr_error *err) {
    uint64_t id, start, end;
    HR_TRY(hr_header_count(page, "page_type_id", INT64_MAX, &id, err));
    HR_TRY(hr_header_count(page, "end_row_id", INT64_MAX, &end, err));
    HR_TRY(hr_header_count(page, "start_row_id", end, &start, err));
    HR_TRY(set_run(list, id, HR_RECORD_BLOB, whole, err));
    list->groups[id].first_row = start;
    list->groups[id].rows = end - start;
    return HR_OK;
}

/* Goes backwards, because each group ends where the next starts. */
static hr_status read_raw_page(json_t *page, hr_record_run whole, group_list *list, hr_error *err) {
    json_t *entries = json_object_get(page, "row_group_ids");
    uint64_t end = whole.size;
    for (size_t i = json_array_size(entries); i-- > 0;) {
        uint64_t id, start;
        HR_TRY(hr_header_count(json_array_get(entries, i), "id", INT64_MAX, &id, err));
        HR_TRY(hr_header_count(json_array_get(entries, i), "offset", end, &start, err));
        hr_record_run run = {whole.page, (uint32_t)start, (uint32_t)(end - start)};
        if (run.size > 0) HR_TRY(set_run(list, id, HR_RECORD_RAW, run, err));
        end = start;
    }
    return HR_OK;
}

static hr_status read_page(json_t *page, size_t slot, uint64_t page_size, group_list *list, hr_error *err) {
    bool is_blob = is_of_kind(page, HR_RECORD_BLOB);
    if (!is_blob && !is_of_kind(page, HR_RECORD_RAW)) return HR_OK; /* MindSpore passes over these too */
    uint64_t id, used;
    HR_TRY(hr_header_count(page, "page_id", INT64_MAX, &id, err));
    HR_TRY(hr_header_count(page, "page_size", page_size, &used, err));
    if (id != slot) return hr_fail_header(err, "page %zu calls itself page %" PRIu64, slot, id);
    hr_record_run whole = {.page = slot, .size = (uint32_t)used};
    return is_blob ? read_blob_page(page, whole, list, err) : read_raw_page(page, whole, list, err);
}

static hr_status check_groups(const group_list *list, hr_error *err) {
    uint64_t next_row = 0;
    for (size_t id = 0; id < list->count; id++) {
        const hr_record_group *group = &list->groups[id];
        if (group->first_row != next_row)
            return hr_fail_header(err, "row group %zu starts at row %" PRIu64 ", not %" PRIu64, id,
                                  group->first_row, next_row);
        for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
            uint32_t size = group->runs[kind].size;
            if (group->rows > size / HR_RECORD_PREFIX || (group->rows == 0 && size > 0))
                return hr_fail_header(err, "row group %zu cannot hold %" PRIu64 " rows in %" PRIu32 " bytes",
                                      id, group->rows, size);
        }
        next_row += group->rows;
    }
    return HR_OK;
}

hr_status hr_pages_from_json(json_t *json, hr_arena *arena, hr_record_header *header, hr_error *err) {
    if (!json_is_array(json) && !json_is_null(json)) return hr_fail_header(err, "\"page\" is not a list");
    group_list list = {0};
    for (size_t slot = 0; slot < json_array_size(json); slot++)
        list.count += is_of_kind(json_array_get(json, slot), HR_RECORD_BLOB);
    list.groups = hr_arena_array(arena, list.count, sizeof *list.groups);
    if (!list.groups) return hr_fail_memory(err);

    for (size_t slot = 0; slot < json_array_size(json); slot++)
        HR_TRY(read_page(json_array_get(json, slot), slot, header->geometry.page_size, &list, err));
    header->groups = list.groups;
    header->group_count = list.count;
    return check_groups(&list, err);
}
