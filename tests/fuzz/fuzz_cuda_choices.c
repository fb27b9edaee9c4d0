/* Any bytes as the lines of the file of tuned algorithms. */
#include "fuzz.h"
#include "ops/cuda/choices.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    if (file < 0 || dprintf(file, "headrace cuda choices 1\n") < 0) abort();
    if (write(file, data, size) != (ssize_t)size) abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    setenv("HEADRACE_CUDA_CHOICES", path, 1);
    if (hr_recall_choice("a") < -1) abort();
    close(file);
    return 0;
}
