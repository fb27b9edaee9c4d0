#include "engine/pipeline/replay/report.h"

#include <math.h>

hr_status hr_report_set(json_t *object, const char *key, json_t *value, hr_error *err) {
    json_t *name = hr_json_text(key); /* a column's name need not be UTF-8 */
    int result = json_object_set_new(object, json_string_value(name), value);
    json_decref(name);
    return result == 0 ? HR_OK : hr_fail_memory(err);
}

hr_status hr_report_set_list(json_t *object, const char *key, json_t **out, hr_error *err) {
    *out = json_array();
    return hr_report_set(object, key, *out, err);
}

hr_status hr_report_set_object(json_t *object, const char *key, json_t **out, hr_error *err) {
    *out = json_object();
    return hr_report_set(object, key, *out, err);
}

hr_status hr_report_append_object(json_t *list, json_t **out, hr_error *err) {
    *out = json_object();
    return hr_json_append(list, *out, err);
}

json_t *hr_report_count(uint64_t count) {
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *hr_report_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

hr_status hr_report_format(const json_t *report, char **out, hr_error *err) {
    *out = json_dumps(report, 0);
    return *out ? HR_OK : hr_fail_memory(err);
}
