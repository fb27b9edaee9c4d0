/* Any bytes as a file of weights, and as a MindIR file. */
#include "engine/graph/formats/mindir/mindir.h"
#include "engine/graph/formats/weight_files.h"
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size) abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    hr_arena arena = {0};
    hr_safetensors weights;
    hr_net *net;
    if (hr_weight_file_read(path, &arena, &weights, NULL) != HR_OK &&
        hr_mindir_read(path, &net, NULL) == HR_OK)
        hr_net_free(net);
    hr_arena_free(&arena);
    close(file);
    return 0;
}
