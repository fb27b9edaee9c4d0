/* What the annotated data sets share: a list of picture files, each with notes of its kind's own. */
#ifndef HR_DATASET_SOURCES_ANNOTATED_LISTING_H
#define HR_DATASET_SOURCES_ANNOTATED_LISTING_H

#include "core/buffer.h"
#include "dataset/source.h"
#include "dataset/sources/list_lines.h"

typedef struct {
    const char *name;    /* as the list gives it */
    const char *problem; /* why the row is bad, or NULL */
    void *notes;
} hr_listed;

/* The first member of each kind's own struct. Its columns begin with these two. */
typedef struct {
    hr_source base;
    const char *folder; /* of the pictures */
    const char *list;   /* the file that names them */
    hr_buffer entries;  /* of hr_listed */
    hr_digest contents; /* of every file that was read through hr_listing_read() */
    json_t *labels;     /* by class, or NULL */
} hr_listing;

enum { HR_LISTED_IMAGE, HR_LISTED_FILE_NAME, HR_LISTED_COLUMNS };

#define HR_LISTING_COLUMNS                                                                                   \
    {"image", HR_BYTES, {0}}, {                                                                              \
        "file_name", HR_STRING, {                                                                            \
            0                                                                                                \
        }                                                                                                    \
    }

/* clang-format off */
#define HR_LISTING_METHODS \
    .name_row = hr_listing_name_row, .digest = hr_listing_digest, .digest_of = "annotations", \
    .close = hr_listing_close
/* clang-format on */

void hr_listing_name_row(const hr_source *source, uint64_t row, hr_error *err);
bool hr_listing_digest(hr_source *source, hr_digest *digest);
hr_status hr_listing_stamp(hr_source *source, hr_digest *stamp, hr_error *err);
void hr_listing_close(hr_source *source);

static inline hr_listed *hr_listing_entry(const hr_listing *listing, uint64_t row) {
    return (hr_listed *)listing->entries.data + row;
}

/* The one path of the parameters. */
HR_MUST_USE hr_status hr_listing_path(const hr_source_files *files, const char **out, hr_error *err);

/* The file's text, with a NUL after it, in `arena`. */
HR_MUST_USE hr_status hr_listing_read(hr_listing *listing, const char *path, hr_arena *arena, char **text,
                                      hr_error *err);

/* The lines of such a text, and the next of them as a string, whose NUL is written into the text. NULL at the
 * end. */
hr_list_lines hr_listing_lines(char *text);
char *hr_next_line(hr_list_lines *lines);

HR_MUST_USE hr_status hr_listing_add(hr_listing *listing, hr_listed entry, hr_error *err);
void hr_listing_set_columns(hr_listing *listing, const hr_column *columns, size_t count);

/* Sets the first two values, or fails with the row's problem. */
HR_MUST_USE hr_status hr_listing_read_row(hr_listing *listing, const hr_row_request *request,
                                          hr_tensor *values, hr_error *err);

/* Makes a file's bytes the value. The message names the row. */
HR_MUST_USE hr_status hr_listing_read_file(const char *path, const hr_row_request *request, hr_tensor *value,
                                           hr_error *err);

/* Room for a value of `column` whose unknown first axis is `length`. */
HR_MUST_USE hr_status hr_listing_array(const hr_column *column, size_t length, hr_arena *arena,
                                       hr_tensor *out, hr_error *err);

HR_MUST_USE hr_status hr_listing_note_class(hr_listing *listing, const char *name, hr_error *err);

/* Gives the source these classes; or if there are none, those that were noted, sorted bytewise. */
HR_MUST_USE hr_status hr_listing_set_classes(hr_listing *listing, hr_text_list given, hr_error *err);

/* The label of a name, or -1. */
int32_t hr_listing_label(const hr_listing *listing, const char *name);

#endif
