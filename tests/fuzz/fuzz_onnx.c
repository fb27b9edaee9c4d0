/* Any bytes as an ONNX file. */
#include "engine/graph/formats/onnx.h"
#include "fuzz.h"
#include "nets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_net *net;
    if (hr_onnx_parse((hr_span){data, size}, "no folder/model.onnx", &net, NULL) == HR_OK) fuzz_net(net);
    return 0;
}
