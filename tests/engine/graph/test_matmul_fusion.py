"""The pass that moves a bias, a residual and an activation into the matrix product before them."""

import re

import numpy as np
import pytest
from binding import hr
from operators import assert_close, floats, gradient_of

RNG = np.random.default_rng(3)
SHAPES = [(3, 45, 270), (37, 270), (37,), (270, 37)]
X, WEIGHT, BIAS, BACK = (floats(*shape, low=-0.4, high=0.4)(RNG) for shape in SHAPES)
DEVICES = [hr.Device(kernels="reference"), hr.Device(2, "portable"), hr.Device(3)]

ACTIVATIONS = {
    **{name: getattr(hr.ops, name) for name in ("relu", "relu6", "tanh", "sigmoid", "silu")},
    "exact_gelu": hr.ops.gelu,
    "tanh_gelu": lambda x: hr.ops.gelu(x, approximate=True),
}


def check(function, *arrays, show="matmul_fusion"):
    """Gives the compiled graph's text and operators, after comparing results with the pass on and off."""
    want = hr.jit(function, without="all")(*arrays)
    for device in DEVICES:
        with device:
            assert_close(hr.jit(function)(*arrays), want, 2e-4)
    text = hr.jit(function, show=show).text(*arrays)
    return text, re.findall(r"= (\w+)\(", text)


def block(activation):
    return lambda x, weight, bias, back: [x + hr.ops.dense(activation(hr.ops.dense(x, weight, bias)), back)]


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_a_residual_block_becomes_two_products(name):
    text, operators = check(block(ACTIVATIONS[name]), X, WEIGHT, BIAS, BACK)
    assert operators == ["fused_matmul", "fused_matmul"]
    assert f'"has_bias": true, "then": "{name}"' in text
    assert '"has_addend": true' in text


@pytest.mark.parametrize("name", ["relu", "exact_gelu", "tanh_gelu"])
def test_a_gradient_needs_no_pass_of_its_own_over_the_hidden_layer(name):
    text, operators = check(gradient_of(block(ACTIVATIONS[name])), X, WEIGHT, BIAS, BACK)
    assert not {name, "gelu_slope", "relu_grad"} & set(operators)
    assert ('"then": "relu_grad"' if name == "relu" else '"gives_slope": true') in text


@pytest.mark.parametrize(("inputs", "units"), [(270, 37), (270, 100), (600, 1), (0, 5)])
def test_a_weights_gradient_gives_that_of_the_bias(inputs, units):
    arrays = [
        floats(*shape, low=-0.4, high=0.4)(RNG) for shape in [(3, 99, inputs), (units, inputs), (units,)]
    ]
    function = gradient_of(lambda *arrays: [hr.ops.tanh(hr.ops.dense(*arrays))])
    text, operators = check(function, *arrays, show="bias_gradient")
    assert ('"gives_row_sums": true' in text, "fold" in operators) == (inputs > 0, inputs == 0)


def test_a_batch_of_products_takes_a_bias_a_residual_and_a_factor():
    def function(x, bias, other):
        return [(bias + hr.ops.matmul(x, x, transpose_b=True) + other) * other]

    assert check(function, X[:, :37], BIAS, floats(3, 37, 37)(RNG))[1] == ["fused_matmul"]


def test_a_product_that_is_read_twice_stays():
    def function(x, weight, bias):
        product = hr.ops.dense(x, weight)
        return [product + bias, hr.ops.gelu(product)]

    assert "fused_matmul" not in check(function, X, WEIGHT, BIAS)[1]


@pytest.mark.parametrize("shape", [(45, 1), (1,), (2, 3, 45, 37)])
def test_a_term_that_broadcasts_otherwise_stays(shape):
    operators = check(
        lambda x, weight, term: [hr.ops.dense(x, weight) + term], X, WEIGHT, floats(*shape)(RNG)
    )[1]
    assert operators == ["matmul", "add"]


def test_a_product_does_not_move_past_an_update_of_its_weight():
    weight = hr.Variable(WEIGHT)

    def step(x, bias):
        product = hr.ops.dense(x, weight)
        hr.ops.assign(weight, weight * 2)
        return [product + bias]

    assert_close(hr.jit(step)(X, BIAS), [X @ WEIGHT.T + BIAS], 1e-4)
