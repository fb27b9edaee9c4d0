/* The one way that readers get bytes: ranges of a file. Nothing is mapped, so a file that shrinks gives an
 * error rather than a signal. A path may be a URL (core/url.h). Every message starts with the path. */
#ifndef HR_CORE_FILE_H
#define HR_CORE_FILE_H

#include "core/arena.h"
#include "core/digest.h"
#include "core/error.h"
#include "headrace/tensor.h"

#include <sys/stat.h>

/* Any number may be open, whatever the limit on descriptors. Safe to read from several threads. */
typedef struct hr_file hr_file;

typedef struct {
    uint64_t offset;
    size_t size;
    void *into;
} hr_range;

/* Where some bytes lie, for a reader that may want only part of them. */
typedef struct {
    hr_file *file;
    uint64_t offset, size;
} hr_extent;

HR_MUST_USE hr_status hr_file_open(const char *path, hr_file **out, hr_error *err);
void hr_file_close(hr_file *file); /* NULL is allowed */

const char *hr_file_path(const hr_file *file);

/* Both as of when it was opened. */
uint64_t hr_file_size(const hr_file *file);
const struct stat *hr_file_info(const hr_file *file);

/* What tells this version of a remote object from any other; NULL for a local file. Of a remote one's
 * hr_file_info(), only the size is set. */
const hr_digest *hr_file_remote_identity(const hr_file *file);

static inline bool hr_file_is_remote(const hr_file *file) {
    return hr_file_remote_identity(file) != NULL;
}

/* Fills every range whole. A range past the end is HR_ERR_CORRUPT. Fails too if the file has been written to
 * since it was opened, though a small read may miss a change of the last few milliseconds. */
HR_MUST_USE hr_status hr_file_read_ranges(hr_file *file, const hr_range *ranges, size_t count, hr_error *err);
HR_MUST_USE hr_status hr_file_read(hr_file *file, uint64_t offset, size_t size, void *into, hr_error *err);

/* Says that a range will be read soon. Only a hint: it neither waits nor fails. */
void hr_file_prefetch(hr_file *file, uint64_t offset, uint64_t size);

/* Says that the file is being read from its start to its end, and has got this far. */
void hr_file_expect_rest(hr_file *file, uint64_t offset);

/* Says that these will be opened in turn. For URLs it fetches the start of each, many at a time, and waits.
 */
HR_MUST_USE hr_status hr_files_expect(const char *const *paths, size_t count, hr_error *err);

/* Whether a recent read had to wait for the device, so that hints are worth what they cost. */
bool hr_file_is_cold(const hr_file *file);

/* Is called before and after each read of ranges. */
typedef struct {
    void (*before)(void *context);
    void (*after)(void *context);
    void *context;
} hr_file_watcher;

/* Sets the calling thread's watcher, which may be NULL, and returns the one that it had. */
const hr_file_watcher *hr_file_watch_reads(const hr_file_watcher *watcher);

/* A file larger than `limit` is HR_ERR_UNSUPPORTED, and then `out` has its size but no data. */
HR_MUST_USE hr_status hr_read_whole_file(const char *path, size_t limit, hr_arena *arena, hr_span *out,
                                         hr_error *err);

/* Reads up to `size` bytes from the start, to recognise a format. Returns how many; 0 on any failure, which
 * a watch (core/failure_watch.h) hears of. */
size_t hr_peek_file(const char *path, void *into, size_t size);

#endif
