"""A use of each layer, for the tests that every layer must pass."""

from typing import Any, NamedTuple

import numpy as np

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.normal(size=shape).astype(np.float32)


TABLE, SEQUENCES, PICTURES = floats(5, 6), floats(3, 5, 8), floats(3, 4, 8, 8)
IDS = RNG.integers(0, 7, (3, 5))
LENGTHS = {"lengths": np.array([5, 2, 3])}
EDGES = {"edges": np.array([[0, 1], [1, 0], [1, 2], [2, 1], [3, 1]])}
OTHER = {"other": PICTURES + 0.3 * floats(*PICTURES.shape)}


class Case(NamedTuple):
    layer: dict[str, Any]
    x: np.ndarray
    columns: dict[str, np.ndarray]


def case(op, x, columns=None, **params):
    columns = columns or {}
    return Case({"op": op, **params, **{name: name for name in columns}}, x, columns)


ACTIVATIONS = ["relu", "relu6", "leaky_relu", "elu", "gelu", "silu", "softplus", "hswish", "hsigmoid"]
ACTIVATIONS += ["sigmoid", "tanh", "softmax", "log_softmax"]
DENSE = {"op": "dense", "units": 4}

CASES = {
    **{name: case(name, 3 * TABLE) for name in ACTIVATIONS},
    "prelu": case("prelu", PICTURES, per_channel=True),
    "sequential": case("sequential", TABLE, layers=[DENSE, {"op": "tanh"}, {**DENSE, "name": "last"}]),
    "repeat": case("repeat", TABLE, count=2, layers=[DENSE, {"op": "tanh"}]),
    "residual": case("residual", TABLE, layers=[DENSE, {"op": "tanh"}], shortcut=[DENSE]),
    "dense": case("dense", SEQUENCES, units=3),
    "flatten": case("flatten", PICTURES),
    "dropout": case("dropout", TABLE, rate=0),
    "embedding": case("embedding", IDS, count=7, features=4),
    "one_hot": case("one_hot", IDS, depth=7),
    "batch_norm": case("batch_norm", PICTURES, momentum=0.3),
    "batch_norm_1d": case("batch_norm", TABLE),
    "group_norm": case("group_norm", PICTURES, groups=2),
    "layer_norm": case("layer_norm", SEQUENCES, axes=2),
    "norm": case("norm", SEQUENCES, axis=1),
    "clip_by_norm": case("clip_by_norm", TABLE, clip_norm=2, axis=1),
    "conv2d": case("conv2d", PICTURES, filters=6, size=[3, 2], stride=2, padding=1, dilation=2, groups=2),
    "conv2d_transpose": case(
        "conv2d_transpose", PICTURES, filters=6, size=3, stride=2, padding=1, output_padding=1, groups=2
    ),
    "max_pool2d": case("max_pool2d", PICTURES, size=2),
    "avg_pool2d": case("avg_pool2d", PICTURES, size=3, stride=2, padding=1),
    "global_max_pool2d": case("global_max_pool2d", PICTURES),
    "global_avg_pool2d": case("global_avg_pool2d", PICTURES),
    "resnet_stage": case("resnet_stage", PICTURES, filters=4, blocks=2),
    "inverted_residual": case("inverted_residual", PICTURES, filters=4, expansion=2),
    "patches": case("patches", PICTURES, size=4, features=6, class_token=True),
    "image_gradients": case("image_gradients", PICTURES),
    "psnr": case("psnr", PICTURES, OTHER, max_val=4),
    "ssim": case("ssim", PICTURES, OTHER, filter_size=5),
    "lstm": case("lstm", SEQUENCES, units=4),
    "lstm_stack": case("lstm", SEQUENCES, LENGTHS, units=4, layers=2, bidirectional=True),
    "lstm_last": case("lstm", SEQUENCES, LENGTHS, units=4, layers=2, bidirectional=True, output="last"),
    "position_embedding": case("position_embedding", SEQUENCES, length=7),
    "attention": case("attention", SEQUENCES, LENGTHS, heads=2),
    "transformer_block": case("transformer_block", SEQUENCES, heads=2, causal=True),
    "transformer_block_post": case(
        "transformer_block", SEQUENCES, LENGTHS, heads=4, hidden=5, activation="relu", norm_first=False
    ),
    "time_step": case("time_step", SEQUENCES, position=-2),
    "graph_conv": case("graph_conv", TABLE, EDGES, units=3),
}


def module_of(hr, name):
    """Built, and with weights that are neither zeros nor ones."""
    layer, x, columns = CASES[name]
    hr.nn.seed(0)
    module = hr.nn.Layers([{**layer, "name": ""}]).build(x, **columns)
    rng = np.random.default_rng(1)
    for weight in module.parameters().values():
        weight.numpy()[...] += rng.uniform(-0.2, 0.2, weight.shape)
    return module


def results_of(hr, module, x, columns):
    """The output, and the gradients of a weighted sum of it: by the input, and by each parameter."""

    def loss(x):
        y = module(x, **columns).astype("float32")
        return (y * np.cos(np.arange(y.size)).reshape(y.shape)).sum(), y

    by_input = "float" in str(x.dtype)
    both = hr.value_and_grad(loss, 0 if by_input else None, variables=module.parameters(), has_aux=True)
    (total, y), gradients = both(x)
    return {"loss": total, "y": y, **({"x": gradients[0], **gradients[1]} if by_input else gradients)}
