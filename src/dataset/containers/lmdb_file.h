/* Reading an LMDB data file by the number of an entry. We follow its pages ourselves, because the library has
 * no such access, needs a lock file, and crashes on a damaged or cut-off file. */
#ifndef HR_DATASET_CONTAINERS_LMDB_FILE_H
#define HR_DATASET_CONTAINERS_LMDB_FILE_H

#include "core/buffer.h"
#include "core/file.h"

/* Starts as {0}. Safe to read from several threads. */
typedef struct {
    hr_file *file;
    size_t page_size;
    uint64_t entries;
    hr_buffer leaves; /* the index: each leaf page, and the number of its first entry */
} hr_lmdb_file;

typedef struct {
    hr_span key, value;
    bool is_database; /* the key names another database of the file */
} hr_lmdb_entry;

bool hr_lmdb_recognise(const char *path);

/* `database` is a name, or NULL for the main one. Close the file even if this fails. */
HR_MUST_USE hr_status hr_lmdb_open(const char *path, const char *database, hr_lmdb_file *out, hr_error *err);
void hr_lmdb_close(hr_lmdb_file *lmdb);

/* Entries are in the order of their keys. Without `wants_value`, a large one is not read. A message gives
 * only the cause. */
HR_MUST_USE hr_status hr_lmdb_read(const hr_lmdb_file *lmdb, uint64_t entry, bool wants_value,
                                   hr_arena *arena, hr_lmdb_entry *out, hr_error *err);

#endif
