/* What the targets share. Each fuzz_NAME.c defines the first function, and seeds/NAME.py its first inputs. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "dataset/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* This process's folder for inputs, in memory where that is possible. It is removed at exit. */
const char *fuzz_folder(void);

/* Removes all that is in it. */
void fuzz_clear_folder(void);

/* Writes a file there, and the folders on the way. The path lasts for the next seven calls. */
const char *fuzz_write(const char *name, hr_span bytes);

/* Takes from *rest all up to the next "\n--8<--\n", so that one input can hold several files. */
hr_span fuzz_next_part(hr_span *rest);

/* Reads every byte of a value, for the sanitizers to see. */
void fuzz_touch(const hr_tensor *value);

/* Opens a source, runs its checks and reads its first rows. Aborts on a failure without a message, and on a
 * value that does not fit its column. */
void fuzz_source(const char *op, const hr_arg *args);

#endif
