/* What the library offers, from the descriptors that it runs on. */
#ifndef HEADRACE_CATALOG_H
#define HEADRACE_CATALOG_H

#include "headrace/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Describes every source, stage, transform, layer and set of options, or only those called `name`, as a JSON
 * list of {"kind", "name", "doc", "params": [{"name", "type", "takes", "default", "choices", "doc"}]}. A
 * required parameter has no "default". The types are bool, int, number, text, ints, numbers, texts, object
 * and list; "takes" says the same in words, with the limits. An operator also has "inputs" (their names, in
 * one string), "results" (0 if that varies) and "updates" (how many of its first inputs it changes).
 * Asked for by name, it is tried out, and also has "types" (that its data may have), "gradient" (a bool) and
 * "backends" (the names of those that can run it).
 * Ownership: free *json with hr_free(). On failure it is NULL.
 * Errors:    HR_ERR_INVALID for an unknown name, with the nearest offered. */
HR_API HR_MUST_USE hr_status hr_describe(const char *name, char **json, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
