#include "core/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 64 };

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= b_length; j++) row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            size_t by_insertion = HR_MIN(row[j], row[j - 1]) + 1;
            size_t by_replacement = diagonal + !same;
            diagonal = row[j];
            row[j] = HR_MIN(by_insertion, by_replacement);
        }
    }
    return row[b_length];
}

void hr_nearest_offer(hr_nearest *nearest, const char *candidate) {
    size_t distance = edit_distance(nearest->wanted, candidate);
    /* "batch_size" for "size" is many edits but a near miss. */
    if (strstr(nearest->wanted, candidate) || strstr(candidate, nearest->wanted)) distance /= 2;
    if (nearest->best && distance >= nearest->distance) return;
    nearest->best = candidate;
    nearest->distance = distance;
}

void hr_error_set_unknown(hr_error *err, const char *kind, const hr_nearest *nearest) {
    hr_error_set(err, "unknown %s \"%.200s\"", kind, nearest->wanted);
    if (nearest->best) hr_error_append(err, "; the nearest is \"%s\"", nearest->best);
}
