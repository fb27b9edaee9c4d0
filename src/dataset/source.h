/* A source: a function from a row number to a row. */
#ifndef HR_DATASET_SOURCE_H
#define HR_DATASET_SOURCE_H

#include "core/digest.h"
#include "core/params.h"
#include "core/schema.h"
#include "dataset/seek_sink.h"
#include "transforms/codec/encoded.h"

typedef struct hr_source hr_source;

typedef struct {
    uint64_t row;
    const bool *wanted; /* by column; the others may be left unset */
    hr_arena *arena;    /* for values that the source does not already hold */
    bool *ended;        /* for a source of HR_UNKNOWN rows to set, instead of the values, past its last row */
} hr_row_request;

/* One value of a scalar bytes column. */
typedef struct {
    uint64_t row;
    size_t column;
    bool with_entry; /* from the seek index */
    hr_arena *arena;
} hr_picture_request;

/* A value in an object store that will be read. Each is told twice: from afar, and then from near. */
typedef struct {
    uint64_t row;
    size_t column;
    bool with_entry, is_near;
} hr_forecast;

/* All but `close` are called from several threads at once. Only `read` and `name_row` are required. */
typedef struct {
    /* Values may point into the source's own memory. A message names the file and the row. */
    hr_status (*read)(hr_source *source, const hr_row_request *request, hr_tensor *values, hr_error *err);

    /* Puts the row's file and number before a message. */
    void (*name_row)(const hr_source *source, uint64_t row, hr_error *err);

    /* A source has all three of these or none. `locate` finds a picture without reading it, so that a decoder
     * can read only what it needs. `expect` says that it will be located soon. `review` is told how decoding
     * went. */
    hr_status (*locate)(hr_source *source, const hr_picture_request *request, hr_encoded *out, hr_error *err);
    void (*expect)(hr_source *source, const hr_picture_request *request);
    void (*review)(hr_source *source, const hr_picture_request *request, const hr_encoded *picture);

    /* Starts the downloads. It may wait for an index, and fail in that. */
    hr_status (*fetch_ahead)(hr_source *source, const hr_forecast *forecast, hr_error *err);

    /* Checks what reading this row does not, for `verify`. A message names the file and the row. */
    hr_status (*check_row)(hr_source *source, const hr_row_request *request, hr_error *err);

    /* Checks what reading every row would not, for `verify`. */
    hr_status (*check)(hr_source *source, hr_error *err);

    /* For a saved state. Adds what tells this data from any other and survives copying it: any difference
     * refuses the state. It must be quick. Returns false if this data has no such thing. */
    bool (*digest)(hr_source *source, hr_digest *digest);

    /* Ends "the state is of data with other ..."; NULL is "content". Digests are compared only if it is
     * equal. */
    const char *digest_of;

    /* A fingerprint must not call `read`: it may be slow, have effects, or give other values each time. */
    bool forbids_sampling;

    /* For a cache on disk. Adds what changes whenever any row may have; dataset/file_stamp.h helps. Without
     * it `digest` serves, and must then cover every value. */
    hr_status (*stamp)(hr_source *source, hr_digest *stamp, hr_error *err);

    void (*close)(hr_source *source);
} hr_source_methods;

/* The first member of each kind's own struct. */
struct hr_source {
    const hr_source_methods *methods;
    hr_schema schema;
    uint64_t rows;                     /* HR_UNKNOWN: it is read in order, by one thread at a time */
    bool is_callback;                  /* it makes whole rows, from nothing that we can see */
    bool is_remote;                    /* it wants `fetch_ahead` called */
    const hr_data_file *indexed_files; /* those that a seek index may lie beside, in row order; or NULL */
    size_t indexed_file_count;
    bool samples_first_row_only; /* in a fingerprint: others are slow to reach, and `digest` covers them */
    hr_observer observer;
    hr_arena arena; /* freed with the source; not for use while rows are being read */
};

/* The parameters of a file source begin with this. */
typedef struct {
    hr_text_list path;
    bool is_list; /* `path` was given as a list, even of one */
    const char *usage;
} hr_source_files;

#define HR_PATH_PARAM HR_PARAM(hr_source_files, path, TEXTS), .min_count = 1, .is_path = true
#define HR_USAGE_PARAM HR_PARAM(hr_source_files, usage, TEXT), .fallback = "null"

typedef struct {
    hr_descriptor descriptor;
    size_t size; /* of the kind's own struct */

    /* Fills a zeroed struct, starting with `methods`. It is closed even if this fails. */
    hr_status (*open)(hr_source *source, const void *params, hr_error *err);

    /* Both are optional. They look no further than names and first bytes. */
    bool (*recognise)(const char *path);
    bool (*has_split)(const char *path, const char *usage);

    /* Optional: as a transform's `revision`, for one column. */
    unsigned (*revision)(const hr_column *column);
} hr_source_kind;

extern const hr_registry hr_source_registry;

/* The first kind in the registry that recognises `path`. */
HR_MUST_USE hr_status hr_source_recognise(const char *path, const hr_source_kind **out, hr_error *err);

/* Refuses URLs for a kind that cannot read them. */
HR_MUST_USE hr_status hr_source_check_urls(const hr_source_kind *kind, hr_text_list paths, hr_error *err);

/* `params` must outlive the source. */
HR_MUST_USE hr_status hr_source_open(const hr_source_kind *kind, const void *params,
                                     const hr_observer *observer, hr_source **out, hr_error *err);
void hr_source_close(hr_source *source); /* NULL is allowed */

/* Which of the usual two splits a "usage" asks for: "train" (also NULL), "test" or "all". */
typedef struct {
    bool train, test;
} hr_splits;
HR_MUST_USE hr_status hr_parse_usage(const char *usage, hr_splits *out, hr_error *err);

/* For a data set without splits: only the default is accepted. */
HR_MUST_USE hr_status hr_refuse_usage(const char *path, const char *usage, hr_error *err);

#endif
