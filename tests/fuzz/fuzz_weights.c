/* Any bytes as a file of weights in any format, and a second part as the shard that an index may name. */
#include "engine/graph/formats/weight_files.h"
#include "fuzz.h"
#include "train/checkpoint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_span rest = {data, size};
    const char *path = fuzz_write("weights", fuzz_next_part(&rest));
    fuzz_write("shard", rest);
    hr_arena arena = {0};
    hr_checkpoint checkpoint;
    if (hr_checkpoint_read(path, &arena, &checkpoint, NULL) == HR_OK)
        for (size_t i = 0; i < checkpoint.contents.tensor_count; i++)
            fuzz_touch(&checkpoint.contents.tensors[i].tensor);
    hr_arena_free(&arena);
    return 0;
}
