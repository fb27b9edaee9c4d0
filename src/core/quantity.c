#include "core/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool hr_parse_quantity(const char *text, double *out) {
    static const char units[] = "KMGT";
    char *end;
    *out = strtod(text, &end);
    if (end == text) return false;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) *out = ldexp(*out, 10 * (int)(unit - units + 1));
    return !end[unit != NULL] && *out >= 0 && *out < 0x1p60;
}
