/* Patterns of names, and the names that other libraries give to the same weights. */
#ifndef HR_TRAIN_WEIGHTS_NAMES_H
#define HR_TRAIN_WEIGHTS_NAMES_H

#include "core/params.h"
#include "engine/graph/formats/safetensors.h"

/* A pattern matches a whole name, or its start up to a dot. "*" stands for any text. */
bool hr_name_matches(const char *pattern, const char *name);

/* The last pattern that matches decides, and one that begins with "!" says no. */
bool hr_name_is_chosen(hr_text_list patterns, const char *name);

/* Fails for the first pattern that matches none of `tensors`. `key` and `whose` are for the message. */
HR_MUST_USE hr_status hr_check_patterns(hr_text_list patterns, hr_safetensors tensors, const char *key,
                                        const char *whose, hr_error *err);

/* Gives each tensor a name by the first of the rules, "OLD=NEW", that matches. Each rule must match one. */
HR_MUST_USE hr_status hr_rename(hr_text_list rules, hr_safetensors *tensors, hr_arena *arena, hr_error *err);

/* Takes the tensors to have the names of that library under which most are found in `model`. *library is
 * NULL if they are best left as they are. */
HR_MUST_USE hr_status hr_adopt_names(hr_safetensors model, hr_safetensors *tensors, hr_arena *arena,
                                     const char **library, hr_error *err);

/* Renames those of normalisations and, when coming from MindSpore, of embeddings. */
HR_MUST_USE hr_status hr_names_to_mindspore(hr_safetensors *tensors, hr_arena *arena, hr_error *err);
HR_MUST_USE hr_status hr_names_from_mindspore(hr_safetensors *tensors, hr_arena *arena, hr_error *err);

#endif
