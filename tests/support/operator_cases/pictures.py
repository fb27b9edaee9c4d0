from operators import Case, floats

CASES = [
    Case("bias_add", [floats(2, 3, 2), floats(3)], lambda x, bias: x + bias[:, None], gradients=1),
    Case(
        "conv2d",
        [floats(2, 2, 5, 3), floats(3, 2, 2, 3), floats(3)],
        None,
        lambda torch, *inputs: torch.conv2d(*inputs, (2, 1), (1, 2)),
        {"stride": [2, 1], "padding": [1, 2]},
        gradients=1,
    ),
    Case(
        "max_pool2d",
        [floats(1, 2, 5, 4)],
        None,
        lambda torch, x: torch.max_pool2d(x, 3, 2, 1),
        {"size": 3, "stride": 2, "padding": 1},
        gradients=1,
    ),
]
