/* The manual page, from the command table and the library's descriptors. */
#ifndef HR_CLI_MANUAL_H
#define HR_CLI_MANUAL_H

#include <jansson.h>

void print_manual(const json_t *catalog);

#endif
