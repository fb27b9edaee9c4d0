#include "engine/graph/net/import/converter.h"

static void convert(const hr_conversion *c) {
    if (hr_int_attribute(c, "block_size", 0) || hr_int_attribute(c, "output_dtype", 0))
        hr_unsupported(c, "\"block_size\" and \"output_dtype\" are not supported");
    const hr_arg *args = HR_ARGS(hr_int("axis", hr_int_attribute(c, "axis", 1)));
    c->out[0] = hr_graph_apply(c->graph, c->converter->ours, c->in, c->in[2] == HR_NO_REF ? 2 : 3, args);
}

const hr_converter hr_quantization_converters[] = {
    {"QuantizeLinear", convert, 2, 3, "axis block_size output_dtype saturate", "quantize_linear",
     .settings_from = 1},
    {"DequantizeLinear", convert, 2, 3, "axis block_size output_dtype", "dequantize_linear",
     .settings_from = 1, .is_never_folded = true},
    {0},
};
