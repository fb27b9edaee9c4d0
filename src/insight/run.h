/* One folder of event files and recordings, and what has been read of it. */
#ifndef HR_INSIGHT_RUN_H
#define HR_INSIGHT_RUN_H

#include "insight/event.h"
#include "insight/records.h"
#include "insight/root.h"
#include "insight/series.h"

#include <jansson.h>

enum { RUN_DOCUMENT_COUNT = 6, OFFSET_BITS = 40, MOST_TAGS = 20000 };

/* The JSON files of docs/run-folder.md. */
extern const char *const run_documents[RUN_DOCUMENT_COUNT];

typedef struct {
    char *name;
    ino_t inode;
    uint64_t size, offset; /* the records before `offset` have been read */
    uint64_t end_mark;     /* the bytes just before `offset`, which end in a checksum */
    uint64_t size_at_end;  /* its size when no further record was found */
    uint64_t damaged_bytes, first_damage, unreadable_values;
    int error; /* an errno, or 0 */
} event_file;

typedef struct {
    char *name;             /* as it is shown */
    value_kind tensor_kind; /* for values that do not give their own */
    tag_curve scalars;
    place_list histograms, images;
    uint64_t others;
} run_tag;

typedef struct {
    uint64_t place;
    int64_t step;
} run_restart;

typedef struct {
    const insight_root *root;
    char *folder, *name; /* within the root; as it is shown */
    uint64_t revision;   /* changes with anything that the pages show */
    double modified;
    uint64_t stamps[RUN_DOCUMENT_COUNT]; /* each changes with its document, and is 0 without one */
    hr_buffer files;                     /* event_file, by name */
    hr_buffer restarts;                  /* run_restart, with rising places and steps */

    /* Made again from the files when something that was read no longer counts. */
    hr_buffer tags;      /* run_tag */
    json_t *tag_numbers; /* by their bytes */
    uint64_t graph_place;
    int64_t highest_step;
    bool has_graph, has_steps, has_too_many_tags, must_reread;
} insight_run;

#define RUN_ITEMS(type, buffer) ((type *)(buffer).data)
#define RUN_COUNT(type, buffer) ((buffer).size / sizeof(type))

static inline uint64_t place_of(size_t file, uint64_t offset) {
    return (uint64_t)file << OFFSET_BITS | offset;
}

/* Whether a file of this name makes its folder a run. */
bool is_run_file(const char *name);

/* NULL when memory is short. */
insight_run *run_new(const insight_root *root, const char *folder);
void run_free(insight_run *run);

/* Looks at which files there are, and how long. */
HR_MUST_USE hr_status run_look(insight_run *run, hr_error *err);

/* What event_file.end_mark should be for this offset. */
uint64_t end_mark_at(int descriptor, uint64_t offset);

uint64_t run_total_bytes(const insight_run *run);
uint64_t run_unread_bytes(const insight_run *run);

/* Reads new records until hr_seconds() passes `deadline`. No curve gets more than `most_buckets`. */
HR_MUST_USE hr_status run_read(insight_run *run, double deadline, size_t most_buckets, hr_error *err);

/* Drops the tags, so that the files are read from their start. */
void run_forget(insight_run *run);

size_t run_memory(const insight_run *run);
void run_shrink(insight_run *run, size_t most_buckets);

/* By the name that is shown; NULL if there is none. */
run_tag *run_find_tag(const insight_run *run, const char *name);

/* Reading again what has been read: the values of one tag, from a place on. It starts as {run, tag, place}.
 */
typedef struct {
    const insight_run *run;
    const run_tag *tag; /* NULL if only events are wanted */
    uint64_t place;     /* of `event` */
    insight_event event;
    record_reader reader;
    bool is_open;
} run_cursor;

/* Both are false at the end, and if the files have changed. */
bool run_next_event(run_cursor *cursor);
bool run_next_value(run_cursor *cursor, event_value *out);
void run_cursor_close(run_cursor *cursor);

#endif
