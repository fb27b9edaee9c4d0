/* Finding the columns of a container that does not state them, from what its first rows hold. Several rows
 * count, so that an odd first one is one bad row and does not make all the others bad. */
#ifndef HR_DATASET_CONTAINERS_SURVEY_H
#define HR_DATASET_CONTAINERS_SURVEY_H

#include "dataset/sequential/sequential.h"

enum { HR_SURVEY_ROWS = 100, HR_SURVEY_BYTES = 64 << 20, HR_SURVEY_KINDS = HR_DTYPE_COUNT };

typedef enum { HR_MISSING_FAIL, HR_MISSING_EMPTY } hr_missing;
extern const char *const hr_missing_names[];

/* What the rows hold under one name. */
typedef struct {
    const char *name;
    size_t rows, pictures;
    size_t rows_of_kind[HR_SURVEY_KINDS]; /* the format says what a kind is */
    int rank;
} hr_sighting;

/* Starts with only `arena` set, which holds the names. */
typedef struct {
    hr_arena *arena;
    hr_sighting *sightings; /* sorted by name, once the rows have been seen */
    json_t *positions;      /* by name, until then */
    size_t count, capacity;
    size_t rows;
} hr_survey;

/* Counts one more row that has the name. The result lasts until the next call. */
HR_MUST_USE hr_status hr_survey_note(hr_survey *survey, hr_span name, hr_sighting **out, hr_error *err);

const hr_sighting *hr_survey_find(const hr_survey *survey, const char *name); /* or NULL */

/* Whether so many rows have it that the others are the odd ones. */
bool hr_sighting_is_usual(const hr_survey *survey, const hr_sighting *sighting);

int hr_sighting_usual_kind(const hr_sighting *sighting);

/* HR_ERR_CORRUPT passes the row over. */
typedef hr_status hr_survey_fn(hr_survey *survey, hr_span record, hr_arena *scratch, hr_error *err);

/* If there are rows but none is sound, fails as the first did. */
HR_MUST_USE hr_status hr_survey_first_rows(hr_sequential *source, hr_survey_fn look, hr_survey *survey,
                                           hr_error *err);

/* Keeps the named columns of a schema, in that order; all if `names` is empty. `positions`, unless NULL,
 * receives where each stood. */
HR_MUST_USE hr_status hr_choose_columns(hr_schema *schema, hr_text_list names, hr_arena *arena,
                                        const size_t **positions, hr_error *err);

#endif
