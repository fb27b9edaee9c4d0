/* The lines of a list that a person may have edited: they end with LF, CR LF or CR, and blank ones and the
 * blanks around the others mean nothing. */
#ifndef HR_DATASET_SOURCES_LIST_LINES_H
#define HR_DATASET_SOURCES_LIST_LINES_H

#include "core/bytes.h"

/* Starts as {.rest = text}. */
typedef struct {
    hr_span rest;
    size_t number; /* of the line that was taken last, from 1 */
} hr_list_lines;

/* Takes the next line that is not blank, with its end. False if there is none. */
bool hr_take_listed_line(hr_list_lines *lines, hr_span *line);

/* Without the spaces and tabs around it. */
hr_span hr_trim_blanks(hr_span text);

#endif
