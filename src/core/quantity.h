/* Amounts as people type them in variables. */
#ifndef HR_CORE_QUANTITY_H
#define HR_CORE_QUANTITY_H

#include <stdbool.h>

/* A number below 2^60 and not negative, perhaps with K, M, G or T after it, in powers of 1,024. */
bool hr_parse_quantity(const char *text, double *out);

#endif
