/* The types, shapes and class names that a container cannot state, as JSON that other tools pass over. */
#ifndef HR_DATASET_CONTAINERS_STORED_SCHEMA_H
#define HR_DATASET_CONTAINERS_STORED_SCHEMA_H

#include "core/schema.h"

HR_MUST_USE hr_status hr_stored_schema_format(const hr_schema *schema, hr_arena *arena, hr_span *out,
                                              hr_error *err);
HR_MUST_USE hr_status hr_stored_schema_parse(hr_span text, hr_arena *arena, hr_schema *out, hr_error *err);

/* `found` is what a file has in the schema's place. If that is a schema, the first file's is copied to
 * `kept`. Every later file must have the same, or none if the first has none. */
HR_MUST_USE hr_status hr_stored_schema_note(hr_span found, bool is_first, hr_arena *arena, hr_span *kept,
                                            hr_error *err);

/* The same for what is found further on, where files were joined end to end. Another schema is
 * HR_ERR_CORRUPT. */
HR_MUST_USE hr_status hr_stored_schema_check_joined(hr_span found, hr_span kept, hr_error *err);

#endif
