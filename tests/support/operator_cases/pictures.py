import numpy as np
from operators import Case, floats


def convolution(x, weight, bias=True, large=False, **params):
    def in_torch(torch, *inputs):
        return torch.nn.functional.conv2d(*inputs, **params)

    inputs = [floats(*x, low=-1, high=1), small_floats(weight, large)] + [floats(weight[0])] * bias
    return Case("conv2d", inputs, None, in_torch, params, 1e-3 if large else 1e-5, large=large)


def small_floats(shape, large):
    bound = 2 / np.sqrt(np.prod(shape[1:])) if large else 1
    return floats(*shape, low=-bound, high=bound)


def pooling(op, shape, size, large=False, **params):
    def in_torch(torch, x):
        name = op.replace("argmax", "indices")
        return getattr(torch.nn.functional, name)(x, size, **params)

    return Case(op, [floats(*shape)], None, in_torch, {"size": size, **params}, large=large)


def normalised(x, weight, bias, mean, variance):
    weight, bias, mean, variance = (
        v.reshape(-1, *[1] * (x.ndim - 2)) for v in (weight, bias, mean, variance)
    )
    return (x - mean) / (variance + 1e-5) ** 0.5 * weight + bias


def other_axes(x):
    return (0, *range(2, x.ndim))


def batch_norm(*shape, large=False, **bounds):
    def in_numpy(x, weight, bias):
        mean, variance = x.mean(other_axes(x)), x.var(other_axes(x))
        return normalised(x, weight, bias, mean, variance), mean, variance

    def in_torch(torch, x, weight, bias):
        y = torch.nn.functional.batch_norm(x, None, None, weight, bias, training=True)
        return y, x.mean(other_axes(x)), x.var(other_axes(x), correction=0)

    inputs = [floats(*shape, **bounds), floats(shape[1]), floats(shape[1])]
    return Case("batch_norm", inputs, in_numpy, in_torch, tolerance=2e-3 if large else 1e-4, large=large)


SPREAD = {"stride": [2, 1], "padding": [1, 0], "dilation": [1, 2], "groups": 2}

CASES = [
    Case("bias_add", [floats(2, 3, 2), floats(3)], lambda x, bias: x + bias[:, None]),
    convolution((2, 2, 5, 3), (3, 2, 2, 3), stride=[2, 1], padding=[1, 2]),
    convolution((1, 4, 4, 4), (2, 2, 2, 2), **SPREAD),
    convolution((1, 3, 3, 4), (3, 1, 3, 3), bias=False, padding=1, groups=3),
    Case(
        "conv2d_transpose",
        [floats(1, 4, 2, 3), floats(4, 1, 3, 2), floats(2)],
        None,
        lambda torch, *inputs: torch.nn.functional.conv_transpose2d(*inputs, output_padding=[1, 0], **SPREAD),
        {"output_padding": [1, 0], **SPREAD},
    ),
    Case(
        "conv2d_backprop_input",
        [floats(1, 2, 3, 2), floats(2, 2, 2, 2)],
        None,
        lambda torch, dy, weight: torch.nn.grad.conv2d_input((1, 4, 5, 4), weight, dy, **SPREAD),
        {"size": [5, 4], **SPREAD},
    ),
    Case(
        "conv2d_backprop_filter",
        [floats(1, 4, 5, 4), floats(1, 2, 3, 2)],
        None,
        lambda torch, x, dy: torch.nn.grad.conv2d_weight(x, (2, 2, 2, 2), dy, **SPREAD),
        {"size": 2, **SPREAD},
    ),
    pooling("max_pool2d", (1, 2, 5, 4), 3, stride=2, padding=1),
    pooling("max_pool2d", (1, 1, 5, 6), 3, stride=2, ceil_mode=True),
    pooling("max_pool2d_with_argmax", (2, 2, 3, 4), 2, stride=1),
    pooling("avg_pool2d", (1, 2, 4, 4), 2),
    pooling("avg_pool2d", (1, 1, 5, 6), 3, stride=2, padding=1, ceil_mode=True),
    pooling("avg_pool2d", (1, 1, 5, 4), [3, 2], stride=2, padding=1, ceil_mode=True, count_include_pad=False),
    batch_norm(2, 2, 3, 2),
    batch_norm(5, 3),
    batch_norm(3, 21, 19, 17, large=True),
    batch_norm(2, 9, 9, 9, large=True, low=99, high=101),
    pooling("max_pool2d", (3, 35, 12, 15), 3, large=True, stride=2, padding=1, ceil_mode=True),
    pooling("max_pool2d", (2, 32, 9, 8), [1, 2], large=True, stride=3),
    pooling("avg_pool2d", (3, 11, 9, 14), 3, large=True, stride=2, padding=1, count_include_pad=False),
    # Winograd: filters shared, in several parts; patches shared, and either side in several shares
    convolution((9, 8, 29, 31), (17, 8, 3, 3), large=True, padding=1),
    convolution((1, 137, 9, 8), (11, 137, 3, 3), large=True),
    convolution((1, 9, 5, 7), (139, 9, 3, 3), large=True, padding=[3, 1]),
    # Matrix products: 1 x 1, deeper than a block, in several parts, and in groups
    convolution((3, 400, 5, 3), (19, 400, 1, 1), large=True),
    convolution((2, 6, 9, 14), (2 * 277, 3, 1, 1), large=True, groups=2),
    convolution((9, 2, 31, 33), (17, 2, 4, 3), large=True, stride=2, padding=[3, 1]),
    convolution((2, 45, 9, 8), (20, 45, 3, 3), large=True, stride=2, padding=1),
    convolution((5, 16, 8, 8), (5, 16, 1, 1), large=True, stride=3),
    convolution((2, 10, 11, 9), (6, 5, 3, 2), large=True, **SPREAD),
    # Depthwise
    convolution((4, 93, 13, 15), (93, 1, 3, 3), large=True, padding=1, groups=93),
    convolution((2, 20, 12, 9), (20, 1, 5, 3), large=True, stride=2, padding=3, dilation=[1, 2], groups=20),
    Case(
        "batch_norm_inference",
        [floats(2, 3, 2), floats(3), floats(3), floats(3), floats(3, low=0.5)],
        normalised,
        lambda torch, *inputs: normalised(*inputs),
    ),
]
