/* Bound parameters back as JSON. Saved states and caches hold the result, so its form must not change. */
#include "core/digest.h"
#include "core/json.h"
#include "core/params.h"

#include <math.h>

enum { LONGEST_SPELT_LIST = 16 };

static json_t *describe_number(double number) {
    return number == floor(number) && fabs(number) <= 0x1p53 ? json_integer((json_int_t)number)
                                                             : json_real(number);
}

static json_t *describe_element(hr_param_type type, const void *values, size_t index) {
    if (type == HR_PARAM_INT || type == HR_PARAM_INTS) return json_integer(((const int64_t *)values)[index]);
    if (type == HR_PARAM_NUMBER || type == HR_PARAM_NUMBERS)
        return describe_number(((const double *)values)[index]);
    const char *text = ((const char *const *)values)[index];
    return text ? hr_json_text(text) : json_null();
}

static json_t *describe_long_list(hr_param_type type, const void *values, size_t count) {
    hr_digest digest = {0};
    if (type != HR_PARAM_TEXTS) hr_digest_add(&digest, values, count * sizeof(int64_t));
    for (size_t i = 0; type == HR_PARAM_TEXTS && i < count; i++)
        hr_digest_add_text(&digest, ((const char *const *)values)[i]);
    return json_sprintf("%zu values with the digest %s", count, hr_digest_format(digest).text);
}

static json_t *describe_list(hr_param_type type, const void *values, size_t count) {
    if (!values) return json_null();
    if (count == 1) return describe_element(type, values, 0);
    if (count > LONGEST_SPELT_LIST) return describe_long_list(type, values, count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(list, describe_element(type, values, i)) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *describe_value(const hr_param *param, const void *field) {
    const hr_int_list *ints = field;
    const hr_number_list *numbers = field;
    const hr_text_list *texts = field;
    switch (param->type) {
    case HR_PARAM_BOOL: return json_boolean(*(const bool *)field);
    case HR_PARAM_CHOICE: return json_string(param->choices[*(const int *)field]);
    case HR_PARAM_INTS: return describe_list(param->type, ints->values, ints->count);
    case HR_PARAM_NUMBERS: return describe_list(param->type, numbers->values, numbers->count);
    case HR_PARAM_TEXTS: return describe_list(param->type, texts->values, texts->count);
    case HR_PARAM_OBJECT:
    case HR_PARAM_LIST: return json_null(); /* they were only borrowed */
    default: return describe_element(param->type, field, 0);
    }
}

static bool add_unless_default(json_t *object, const hr_param *param, json_t *value) {
    json_t *fallback = json_loads(param->fallback ? param->fallback : "null", JSON_DECODE_ANY, NULL);
    /* A number that was not given is bound as 0. A list of one 0 was given. */
    bool is_number = param->type == HR_PARAM_INT || param->type == HR_PARAM_NUMBER;
    bool is_zero = is_number && json_is_integer(value) && json_integer_value(value) == 0;
    bool is_default = json_equal(value, fallback) || (param->fallback && json_is_null(fallback) && is_zero);
    bool is_done = value && fallback && (is_default || json_object_set(object, param->name, value) == 0);
    json_decref(fallback);
    json_decref(value);
    return is_done;
}

json_t *hr_params_describe(const hr_descriptor *descriptor, const void *params) {
    json_t *object = json_pack("{s:s}", "op", descriptor->name);
    for (const hr_param *param = descriptor->params;
         param && param < descriptor->params + descriptor->param_count; param++) {
        if (param->is_path) continue;
        if (add_unless_default(object, param, describe_value(param, (const uint8_t *)params + param->offset)))
            continue;
        json_decref(object);
        return NULL;
    }
    return object;
}
