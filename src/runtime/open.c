/* The runtime-only library's hr_net_open(). That of the whole library also reads MindIR and checkpoints. */
#include "engine/graph/formats/onnx.h"

hr_status hr_net_open(const char *path, const hr_arg *options, hr_net **out, hr_error *err) {
    *out = NULL;
    if (options && options->name)
        return hr_fail(err, HR_ERR_INVALID, "the runtime reads only ONNX files, which take no options");
    return hr_onnx_read(path, out, err);
}
