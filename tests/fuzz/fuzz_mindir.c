/* Any bytes as a MindIR file. */
#include "engine/graph/formats/mindir/mindir.h"
#include "fuzz.h"
#include "nets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_net *net;
    if (hr_mindir_read(fuzz_write("model.mindir", (hr_span){data, size}), &net, NULL) == HR_OK) fuzz_net(net);
    return 0;
}
