#include "mindrecord/index.h"

#include "core/path.h"
#include "mindrecord/names.h"

static void hint_each(sqlite3 *database, hr_file *file, uint64_t page_start, const hr_record_group *group) {
    sqlite3_stmt *query = NULL;
    const char *sql = "SELECT PAGE_OFFSET_BLOB FROM INDEXES WHERE ROW_ID >= ? ORDER BY ROW_ID LIMIT ?";
    if (sqlite3_prepare_v2(database, sql, -1, &query, NULL) != SQLITE_OK) return;
    sqlite3_bind_int64(query, 1, (sqlite3_int64)group->first_row);
    sqlite3_bind_int64(query, 2, (sqlite3_int64)group->rows);
    while (sqlite3_step(query) == SQLITE_ROW)
        hr_file_prefetch(file, page_start + (uint32_t)sqlite3_column_int64(query, 0), HR_RECORD_PREFIX);
    sqlite3_finalize(query);
}

void hr_index_hint_blob_lengths(hr_file *file, const hr_record_geometry *geometry,
                                const hr_record_group *group) {
    hr_arena arena = {0};
    sqlite3 *database = NULL;
    const char *path = hr_index_path(&arena, hr_file_path(file));
    if (path && hr_path_kind_of(path) == HR_PATH_FILE &&
        hr_index_open_to_read(path, NULL, &database) == SQLITE_OK)
        hint_each(database, file, hr_record_page_start(geometry, group->runs[HR_RECORD_BLOB].page), group);
    sqlite3_close(database);
    hr_arena_free(&arena);
}
