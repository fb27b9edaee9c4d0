"""What the operators on pictures refuse, and what they make of empty and non-finite inputs."""

import numpy as np
import pytest
from binding import hr

X = 1, 4, 5, 5


@pytest.mark.parametrize(
    ("op", "shapes", "params", "words"),
    [
        (
            "conv2d",
            [X, (3, 2, 1, 1)],
            {"groups": 2},
            "4 channels and 3 filters do not both divide into 2 groups",
        ),
        ("conv2d", [X, (2, 4, 1, 1)], {"groups": 2}, r"differ in their channels \(axis 1\) for each group"),
        ("conv2d", [X, (2, 4, 3, 3)], {"dilation": 3}, r"the window \[7, 7\] does not fit"),
        ("conv2d", [X, (2, 4, 0, 3)], {}, "does not fit"),
        ("conv2d_transpose", [X, (3, 2, 1, 1)], {}, "differs from axis 0 of the weight"),
        ("conv2d_transpose", [X, (4, 2, 1, 1)], {"output_padding": 1}, 'must be less than "stride"'),
        ("conv2d_transpose", [X, (4, 2, 1, 1)], {"padding": 3}, "leaves no result"),
        ("conv2d_backprop_input", [X, (4, 2, 3, 3)], {"size": 5}, r"expected float32 \[1, 4, 3, 3\]"),
        ("conv2d_backprop_filter", [X, X], {"size": 2}, r"expected float32 \[1, 4, 4, 4\]"),
        ("avg_pool2d", [X], {"size": 2, "padding": 2}, "a window would be empty"),
        ("batch_norm", [X, (4,), (5,)], {}, r"the bias \[5\] does not match axis 1"),
        ("batch_norm", [(4,), (4,), (4,)], {}, r"expected \[batch, channels, ...\]"),
        ("batch_norm_inference", [X, (4,), (4,), (4,), (3,)], {}, r"the variance \[3\] does not match"),
    ],
)
def test_misfits_are_named(op, shapes, params, words):
    with pytest.raises(hr.Error, match=words):
        getattr(hr.ops, op)(*(np.ones(shape, np.float32) for shape in shapes), **params)


def test_an_empty_batch_gives_gradients_of_zero():
    def total(weight, scale, x):
        y = hr.ops.batch_norm(hr.ops.conv2d(x, weight, padding=1), scale, scale)[0]
        return hr.ops.max_pool2d(y, size=2).sum()

    arrays = [np.ones(shape, np.float32) for shape in ((32, 16, 3, 3), (32,), (0, 16, 4, 4))]
    for gradient in hr.jit(hr.grad(total, [0, 1]))(*arrays):
        assert not gradient.numpy().any()


@pytest.mark.parametrize("kernels", ["fastest", "portable"])
def test_nan_survives_a_fused_activation_and_pooling(kernels):
    def network(x, weight):
        return hr.ops.max_pool2d(hr.ops.relu6(hr.ops.conv2d(x, weight)), size=2)

    x = np.ones((1, 16, 2, 4), np.float32)
    x[0, 3, 0, 1] = np.nan
    with hr.Device(1, kernels):
        y = hr.jit(network)(x, np.ones((20, 16, 1, 1), np.float32))
    np.testing.assert_array_equal(y.numpy(), np.tile([np.nan, 6], (1, 20, 1, 1)))
