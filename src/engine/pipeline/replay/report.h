/* Building a report's JSON. A `value` is taken over even on failure; NULL means that memory was short. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_REPORT_H
#define HR_ENGINE_PIPELINE_REPLAY_REPORT_H

#include "core/json.h"

HR_MUST_USE hr_status hr_report_set(json_t *object, const char *key, json_t *value, hr_error *err);

/* These add an empty list or object, and lend it to the caller. */
HR_MUST_USE hr_status hr_report_set_list(json_t *object, const char *key, json_t **out, hr_error *err);
HR_MUST_USE hr_status hr_report_set_object(json_t *object, const char *key, json_t **out, hr_error *err);
HR_MUST_USE hr_status hr_report_append_object(json_t *list, json_t **out, hr_error *err);

/* Past the range of Jansson's integers it is rounded. */
json_t *hr_report_count(uint64_t count);

/* JSON's null unless it is finite. */
json_t *hr_report_number(double number);

/* The caller frees *out with hr_free(). */
HR_MUST_USE hr_status hr_report_format(const json_t *report, char **out, hr_error *err);

#endif
