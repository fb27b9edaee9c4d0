"""Quantised networks run on the integer kernels, and give what their float32 definition does.

Scales are powers of two, so that float32 is exact too and the two must agree in every bit.
"""

import re

import numpy as np
import pytest
from binding import hr

ops = hr.ops
RANDOM = np.random.default_rng(5)
PICTURES = RANDOM.uniform(-2, 2, (2, 10, 8, 8)).astype(np.float32)


def weight(*shape, axis=0, zero=0):
    values = RANDOM.integers(-128, 128, shape).astype(np.int8)
    scales = np.float32(2.0 ** RANDOM.integers(-11, -9, shape[axis]))
    return lambda: ops.dequantize_linear(values, scales, np.full(shape[axis], zero, np.int8), axis=axis)


def stored(x, scale=2**-5, zero=128, dtype="uint8"):
    levels = np.float32(scale), np.array(zero, dtype)
    return ops.dequantize_linear(ops.quantize_linear(x, *levels), *levels)


def operators_of(function, x=PICTURES, tolerance=0):
    with hr.Device(kernels="reference"):
        want = function(hr.Tensor(x)).numpy()
    assert len(np.unique(want)) > 5
    compiled = hr.jit(function, without="elementwise_fusion")
    for device in hr.Device(kernels="reference"), hr.Device(2, "portable"), hr.Device(3):
        with device:
            np.testing.assert_allclose(compiled(x).numpy(), want, rtol=0, atol=tolerance)
    return [name for name in re.findall(r"= (\w+)\(", compiled.text(x)) if name not in ("reshape", "permute")]


FULL, DEPTHWISE, DENSE = weight(10, 10, 3, 3), weight(10, 1, 3, 3), weight(7, 10)
BIAS = np.float32(RANDOM.integers(-40, 40, 10) / 64)


@pytest.mark.parametrize(("zero", "dtype"), [(101, "uint8"), (-7, "int8")])
def test_a_residual_network_stays_in_8_bits_from_end_to_end(zero, dtype):
    def network(x):
        def rounded(value, scale=2**-5):
            return stored(value, scale, zero, dtype)

        x = rounded(x)
        y = rounded(ops.relu6(ops.conv2d(x, FULL(), BIAS, padding=1)), 2**-4)
        y = rounded(ops.relu(rounded(ops.conv2d(y, DEPTHWISE(), padding=1, groups=10), 2**-7) + x))
        y = rounded(ops.max_pool2d(y, size=3, stride=2, padding=1))
        y = rounded(ops.avg_pool2d(y, size=2))
        return ops.dense(rounded(y.mean((2, 3)), 2**-6), DENSE(), BIAS[:7])

    kinds = ["conv2d", "conv2d", "add", "max_pool2d", "avg_pool2d", "avg_pool2d", "conv2d"]
    assert operators_of(network) == ["quantize_linear", *(f"integer_{kind}" for kind in kinds)]


def test_a_max_pooling_keeps_the_normalisation_before_it():
    def network(x):
        factor, ones = np.full(10, -2, np.float32), np.ones(10, np.float32)
        return ops.max_pool2d(
            ops.batch_norm_inference(stored(x), factor, BIAS, ones, ones, epsilon=0), size=2
        )

    assert operators_of(network) == ["quantize_linear", "dequantize_linear", "max_pool2d_last"]


def test_limits_go_into_a_product_whose_weight_is_not_transposed():
    matrix = weight(8, 10, axis=1)

    def layer(x):
        return stored(ops.minimum(ops.maximum(stored(x) @ matrix() + BIAS, -0.3), 0.2), 2**-7)

    assert operators_of(layer) == ["quantize_linear", "integer_conv2d", "dequantize_linear"]


def test_a_float32_residual_and_an_activation_follow_an_integer_product():
    matrix = weight(8, 8)
    names = operators_of(lambda x: ops.relu(ops.conv2d(stored(x), FULL(), padding=1) + stored(x, 2**-9)))
    assert [name for name in names if "linear" not in name] == ["integer_conv2d", "add", "relu"]
    names = operators_of(lambda x: ops.tanh(ops.dense(stored(x), matrix()) + x), tolerance=1e-6)
    assert names == ["quantize_linear", "integer_conv2d", "add", "tanh"]


@pytest.mark.parametrize("options", [{"axis": 1}, {"zero": 3}])
def test_other_weights_are_dequantised_once_and_multiplied_as_floats(options):
    other = weight(20, 10, 1, 1, **options)
    names = operators_of(lambda x: ops.conv2d(stored(x), other()))
    assert names == ["quantize_linear", "dequantize_linear", "conv2d_last"]


def test_sums_that_could_overflow_32_bits_stay_in_float32():
    def network(x):
        return ops.dense(
            stored(x, 1, 0), ops.dequantize_linear(np.full((2, 66000), -128, np.int8), np.float32(1))
        )

    x = np.repeat(np.float32([[255], [128], [64], [32], [16], [8]]), 66000, axis=1)
    assert "integer_conv2d" not in operators_of(network, x, tolerance=3e6)


def test_constant_weights_are_packed_and_their_normalisation_is_worked_out_once():
    filters, ones = np.float32(RANDOM.uniform(-0.2, 0.2, (20, 10, 3, 3))), np.ones(20, np.float32)

    def unit(x):
        return ops.batch_norm_inference(ops.conv2d(x, filters, padding=1), 2 * ones, ones, ones / 2, 3 * ones)

    assert operators_of(unit, tolerance=1e-4) == ["conv2d_last"]
    assert "has_constant_weight" in hr.jit(unit).text(PICTURES)
