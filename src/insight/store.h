/* The runs under the root. Finding and reading them goes in slices of time, so that no folder is too large to
 * answer at once, and nothing is done while nobody looks. One thread at a time. */
#ifndef HR_INSIGHT_STORE_H
#define HR_INSIGHT_STORE_H

#include "insight/run.h"

#include <dirent.h>

enum { MOST_BUCKETS = 1024, STORE_MEMORY = 64 << 20 };

/* A search of the folders, breadth first. */
typedef struct {
    hr_arena names;
    hr_buffer folders; /* const char *, within the root */
    size_t next;
    DIR *listing; /* of the one before `next` */
    json_t *found, *notes;
    double seconds, next_start;
    bool is_going;
} folder_search;

typedef struct {
    insight_root root;
    folder_search search;
    hr_buffer runs;  /* insight_run *, as they were found */
    json_t *by_name; /* their numbers */
    json_t *notes;   /* on what the last search left out */
    size_t next_to_look, next_to_read;
    size_t most_buckets; /* for a curve; halved whenever the runs outgrow STORE_MEMORY */
    bool has_searched;
} insight_store;

/* Close it even if this fails. It must not move while it is open. */
HR_MUST_USE hr_status store_open(const char *folder, insight_store *out, hr_error *err);
void store_close(insight_store *store);

/* Catches up with the folder, for about this long at most. */
HR_MUST_USE hr_status store_advance(insight_store *store, double seconds, hr_error *err);

typedef struct {
    bool is_searching;
    uint64_t total_bytes, unread_bytes;
} store_progress;

store_progress store_progress_of(const insight_store *store);

static inline size_t store_run_count(const insight_store *store) {
    return RUN_COUNT(insight_run *, store->runs);
}

static inline insight_run *store_run(const insight_store *store, size_t number) {
    return RUN_ITEMS(insight_run *, store->runs)[number];
}

/* By the name that is shown; NULL if there is none. */
insight_run *store_find(const insight_store *store, const char *name);

#endif
