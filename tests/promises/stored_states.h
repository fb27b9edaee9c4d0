/* The pipelines of the states in stored/state_1, whose buffers hold every kind of stream between them.
 * Those files were written in version 1 and are never written again: every later release must open them. */
#ifndef TESTS_PROMISES_STORED_STATES_H
#define TESTS_PROMISES_STORED_STATES_H

#include "support/examples.h"

enum { STORED_STATES = 5 };

/* For one epoch. */
hr_iter *open_stored_pipeline(size_t which);

/* "json" is the state after STORED_OUTPUTS outputs, and "txt" the "tokens" of those that follow. */
enum { STORED_OUTPUTS = 2 };
const char *stored_path(size_t which, const char *extension);

#endif
