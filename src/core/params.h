/* Descriptors: the one statement of a thing's name and parameters, from which the C builder, the JSON loader,
 * `headrace help` and the reference page all work. */
#ifndef HR_CORE_PARAMS_H
#define HR_CORE_PARAMS_H

#include "core/arena.h"
#include "core/error.h"

#include <jansson.h>

typedef struct {
    const int64_t *values;
    size_t count;
} hr_int_list;

typedef struct {
    const double *values;
    size_t count;
} hr_number_list;

typedef struct {
    const char *const *values;
    size_t count;
} hr_text_list;

/* Beside each: the C type of the field that it fills. Every list also takes one bare value. */
typedef enum {
    HR_PARAM_BOOL,    /* bool */
    HR_PARAM_INT,     /* int64_t */
    HR_PARAM_NUMBER,  /* double */
    HR_PARAM_TEXT,    /* const char * */
    HR_PARAM_CHOICE,  /* int: the position in `choices` */
    HR_PARAM_INTS,    /* hr_int_list */
    HR_PARAM_NUMBERS, /* hr_number_list */
    HR_PARAM_TEXTS,   /* hr_text_list */
    HR_PARAM_OBJECT,  /* json_t *, borrowed from the object that was bound */
    HR_PARAM_LIST,    /* json_t *, likewise */
} hr_param_type;

typedef struct {
    const char *name;
    hr_param_type type;
    bool is_path; /* of a file that may move, so that states and caches leave it out */
    size_t offset;
    const char *fallback;        /* the default as JSON; "null" leaves the field zero; NULL: required */
    double min, max;             /* of each number, inclusive; unbounded if both are 0 */
    size_t min_count, max_count; /* of a list; a `max_count` of 0 is unbounded */
    const char *const *choices;  /* ends with NULL */
    const char *doc;
} hr_param;

/* Starts an hr_param whose name is that of the field it fills. */
#define HR_PARAM(owner, field, kind) .name = #field, .type = HR_PARAM_##kind, .offset = offsetof(owner, field)

typedef struct {
    const char *name, *doc;
    const hr_param *params;
    size_t param_count;
    size_t params_size; /* of the struct that the parameters fill */
    /* Optional: rules that span parameters. Runs after each is checked alone. */
    hr_status (*check)(const void *params, hr_error *err);
} hr_descriptor;

/* Fills the three fields of an hr_descriptor that describe its parameters. */
#define HR_PARAMS(owner, list) .params = (list), .param_count = HR_COUNTOF(list), .params_size = sizeof(owner)

/* The descriptors of one kind of thing. Each is the first member of that kind's own struct. */
typedef struct {
    const char *kind; /* "transform" */
    const hr_descriptor *const *entries;
    size_t count;
} hr_registry;

/* Checks `object` (NULL is empty) against the descriptor and fills `params`, `params_size` bytes, with copies
 * in `arena`. A null value counts as absent. Errors are HR_ERR_INVALID. */
HR_MUST_USE hr_status hr_params_bind(const hr_descriptor *descriptor, json_t *object, hr_arena *arena,
                                     void *params, hr_error *err);

/* The same for a list of named arguments. The descriptor must have no object or list parameter. */
HR_MUST_USE hr_status hr_params_bind_args(const hr_descriptor *descriptor, const hr_arg *args,
                                          hr_arena *arena, void *params, hr_error *err);

HR_MUST_USE hr_status hr_registry_find(const hr_registry *registry, const char *name,
                                       const hr_descriptor **out, hr_error *err);

/* Binds {"op": NAME, ...}: finds NAME in the registry, and fills new parameters from the other keys. */
HR_MUST_USE hr_status hr_registry_bind(const hr_registry *registry, json_t *object, hr_arena *arena,
                                       const hr_descriptor **descriptor, void **params, hr_error *err);

/* {"op": NAME, ...} with the parameters that differ from their defaults, so that it stays the same when a
 * later release adds one. A long list is given as its digest. NULL when memory is short. */
json_t *hr_params_describe(const hr_descriptor *descriptor, const void *params);

/* What a parameter takes, in words: "a whole number from 1 to 8". */
typedef struct {
    char text[256];
} hr_param_text;
hr_param_text hr_param_expectation(const hr_param *param);

#endif
