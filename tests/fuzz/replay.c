/* Stands in for libFuzzer's main(): gives a target each file that is named, once. */
#include "core/file.h"
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        hr_file *file;
        if (hr_file_open(argv[i], &file, NULL) != HR_OK) return 1;
        size_t size = hr_file_size(file);
        uint8_t *bytes = malloc(HR_MAX(size, 1)); /* with no slack, so that a read past the end shows */
        bool is_read = bytes && hr_file_read(file, 0, size, bytes, NULL) == HR_OK;
        if (is_read) LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
        hr_file_close(file);
        if (!is_read) return 1;
    }
    return 0;
}
