/* Any bytes as a CSV file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_clear_folder();
    fuzz_source("csv", HR_ARGS(hr_text("path", fuzz_write("table.csv", (hr_span){data, size}))));
    return 0;
}
