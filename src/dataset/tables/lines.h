/* Finding the lines of a text file, whatever its encoding and line ends. */
#ifndef HR_DATASET_TABLES_LINES_H
#define HR_DATASET_TABLES_LINES_H

#include "dataset/sequential/input.h"
#include "dataset/tables/encoding.h"

typedef struct {
    hr_encoding encoding;
    char newline;   /* '\n', with or without '\r' before it; or '\r' */
    uint64_t start; /* of the first row, after a byte-order mark or a header */
} hr_text_form;

/* The start of a file, with a few dozen lines if it has them. A fault in it is left for the rows to report.
 */
typedef struct {
    hr_span bytes;
    bool is_whole;
} hr_text_sample;

HR_MUST_USE hr_status hr_text_form_detect(hr_input *input, hr_encoding asked, hr_text_form *form,
                                          hr_text_sample *sample, hr_error *err);

/* Settles HR_ENCODING_AUTO. Returns whether that came to Windows-1252, which is a guess, and then says so. */
bool hr_text_form_settle(hr_text_form *form, hr_encoding_votes votes, const char *path,
                         const hr_observer *observer);

/* The size of the first record of `bytes`, with its line end; 0 if it may go on beyond them. With `is_last`
 * nothing follows them. `form` is the first member of the function's own struct. */
typedef size_t (*hr_measure_fn)(const hr_text_form *form, hr_span bytes, bool is_last);

size_t hr_measure_line(const hr_text_form *form, hr_span bytes, bool is_last);

/* Whether a record has nothing but line ends and the characters in `blanks`. */
bool hr_record_is_blank(const hr_text_form *form, hr_span record, const char *blanks);

/* A `find` for a text format. Unless `blanks` is NULL, it passes over blank records. */
HR_MUST_USE hr_status hr_find_text_record(const hr_text_form *form, hr_measure_fn measure, const char *blanks,
                                          hr_input *input, bool *found, hr_error *err);

/* A record as UTF-8, without its line end. */
HR_MUST_USE hr_status hr_decode_record(const hr_text_form *form, hr_span record, hr_arena *arena,
                                       hr_span *out, hr_error *err);

#endif
