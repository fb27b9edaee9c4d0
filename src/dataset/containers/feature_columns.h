/* The columns of Examples that we did not write: from the first rows, or from a schema file of MindSpore's.
 */
#ifndef HR_DATASET_CONTAINERS_FEATURE_COLUMNS_H
#define HR_DATASET_CONTAINERS_FEATURE_COLUMNS_H

#include "dataset/containers/example.h"
#include "dataset/containers/survey.h"

HR_MUST_USE hr_status hr_survey_example(hr_survey *survey, hr_span example, hr_error *err);

/* With `takes_rare`, even a feature that few rows have is a column. */
HR_MUST_USE hr_status hr_columns_from_survey(const hr_survey *survey, bool takes_rare, hr_missing missing,
                                             hr_schema *out, hr_error *err);

/* `most_rows` is HR_UNKNOWN unless the file limits the rows. */
HR_MUST_USE hr_status hr_columns_from_schema_file(const char *path, const hr_survey *survey, hr_schema *out,
                                                  uint64_t *most_rows, hr_error *err);

/* Which kind of list each column is read from; and the schema's picture column. */
HR_MUST_USE hr_status hr_settle_features(const hr_survey *survey, hr_schema *schema,
                                         const hr_feature_kind **kinds, hr_error *err);

#endif
