/* The samples of the library's replay and preview reports, as text for people. */
#ifndef HR_CLI_SAMPLE_TEXT_H
#define HR_CLI_SAMPLE_TEXT_H

#include <headrace/headrace.h>

#include <jansson.h>

/* Prints the report as it is if `as_json` is set, and otherwise hands it to `print`. Frees it. */
hr_status print_report(char *report, bool as_json, void (*print)(const json_t *report), hr_error *err);

/* Ends the present line with the sample's first source. The rest follows on lines of their own. */
void print_sample(const json_t *sample);

/* Keeps a name that holds control characters on its line. */
void print_plain(const json_t *string);

#endif
