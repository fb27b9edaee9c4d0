/* An iterator's statistics, laid out for a person. */
#ifndef HR_CLI_EXPLAIN_TEXT_H
#define HR_CLI_EXPLAIN_TEXT_H

#include <stdbool.h>

/* Takes what hr_iter_statistics() gave. Returns false when memory is short. */
bool print_explanation(const char *json);

#endif
