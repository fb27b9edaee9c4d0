"""The passes for pictures fire where they should, and change no result."""

import re

import numpy as np
import pytest
from binding import hr
from operators import assert_close, flat, gradient_of

ops = hr.ops
X, WEIGHT, CHANNELS = (3, 18, 7, 8), (18, 18, 3, 3), (18,)
UNFUSED = {"without": ["elementwise_fusion"]}


def operators_of(function, shapes, **options):
    """Checks the results against the plain loops without any pass, and lists what is run."""
    rng = np.random.default_rng(3)
    arrays = [
        rng.uniform(-1, 1, shape).astype(np.float32) / (8 if shape == WEIGHT else 1) for shape in shapes
    ]
    with hr.Device(kernels="reference"):
        want = flat(function(*arrays))
    compiled = hr.jit(function, **options)
    for device in hr.Device(2, "portable"), hr.Device(2):
        with device:
            assert_close(flat(compiled(*arrays)), want, 1e-3)
    return re.findall(r"= (\w+)\(", compiled.text(*arrays))


def convolved(x, weight):
    return ops.conv2d(x, weight, padding=1)


def residual_block(x, weight, scale, bias):
    inner = ops.relu(ops.batch_norm(convolved(x, weight), scale, bias)[0])
    outer = ops.relu(ops.batch_norm(convolved(inner, weight), scale, bias)[0] + x)
    return [ops.max_pool2d(outer, size=3, stride=2, padding=1).mean((2, 3))]


BLOCK = [X, WEIGHT, CHANNELS, CHANNELS]


def test_a_block_is_moved_once_and_runs_as_convolutions_and_normalisations():
    names = operators_of(residual_block, BLOCK)
    unit = ["conv2d_last", "moments_last"]
    assert names[:8] == ["permute", *unit, "norm_coefficients", *unit, "normalize_last", "max_pool2d_last"]


def test_the_backward_pass_shares_the_pooling_and_fuses_the_inner_activation():
    names = operators_of(gradient_of(residual_block), BLOCK, **UNFUSED)
    assert names.count("max_pool2d_last") == 1
    assert names.count("batch_norm_grad_last") == 2
    assert names.count("relu_grad") == 1  # the outer one also reaches the shortcut
    assert [name for name in names if name.startswith(("conv2d", "batch_norm")) and "_last" not in name] == []


@pytest.mark.parametrize(("name", "left"), [("channels_last", "conv2d"), ("picture_fusion", "relu")])
def test_either_pass_can_be_switched_off(name, left):
    assert left in operators_of(gradient_of(residual_block), BLOCK, without=[name, *UNFUSED["without"]])


def test_gradients_of_gradients_pass_through():
    def smooth_block(x, weight, scale, bias):
        return [ops.max_pool2d(ops.tanh(ops.batch_norm(convolved(x, weight), scale, bias)[0]), size=2) / 64]

    assert "conv2d" not in operators_of(gradient_of(gradient_of(smooth_block)), BLOCK)


def test_sixteen_bit_pictures_take_float32_statistics():
    def narrow_block(x, weight, scale, bias):
        return residual_block(x.astype("float16"), weight.astype("float16"), scale, bias)

    rng = np.random.default_rng(3)
    arrays = [rng.uniform(-1, 1, shape).astype(np.float32) for shape in BLOCK]
    assert_close(hr.jit(narrow_block)(*arrays), residual_block(*arrays), 1e-2)
    pairs = zip(hr.jit(gradient_of(narrow_block))(*arrays), gradient_of(residual_block)(*arrays), strict=True)
    for got, want in pairs:
        assert np.linalg.norm((got - want).numpy()) < 0.1 * np.linalg.norm(
            want.numpy()
        )  # some kinks are crossed


def test_the_gradient_of_relu6_is_fused_too():
    def unit(x, scale, bias):
        return [ops.relu6(ops.batch_norm(x, scale * 8, bias)[0])]

    names = operators_of(gradient_of(unit), [X, CHANNELS, CHANNELS], **UNFUSED)
    assert not {"relu6", "relu_grad", "select"} & set(names)


@pytest.mark.parametrize(
    ("weight", "params"),
    [(WEIGHT, {"padding": 1}), ((18, 18, 1, 1), {}), ((18, 1, 3, 3), {"padding": 1, "groups": 18})],
)
def test_inference_is_one_convolution(weight, params):
    def unit(x, weight, bias, scale, shift, mean, variance):
        y = ops.batch_norm_inference(ops.conv2d(x, weight, bias, **params), scale, shift, mean, abs(variance))
        return ops.relu(x + y)

    names = operators_of(unit, [X, weight, *[CHANNELS] * 5], **UNFUSED)
    assert names[-2:] == ["conv2d_last", "permute"]
    assert "normalize_last" not in names


@pytest.mark.parametrize(
    ("weight", "params"),
    [
        (WEIGHT, {"padding": 1}),
        (WEIGHT, {"padding": 1, "stride": 2}),
        ((20, 9, 1, 1), {"groups": 2}),
        ((18, 1, 3, 3), {"padding": 2, "groups": 18, "dilation": [2, 1]}),
        ((18, 1, 3, 3), {"padding": 1, "groups": 18, "stride": 2}),
    ],
)
def test_a_convolution_normalises_as_it_reads(weight, params):
    def unit(x, scale, bias, weight, shift):
        y = ops.relu6(ops.batch_norm(x, scale * 4, bias)[0])
        return [ops.conv2d(y, weight, shift, **params), ops.max_pool2d(y, size=2)]

    def with_gradients(*arrays):
        return unit(*arrays), gradient_of(unit)(*arrays)

    shapes = [X, CHANNELS, CHANNELS, weight, weight[:1]]
    assert "normalize_last" not in operators_of(with_gradients, shapes)
    assert "normalize_last" in operators_of(with_gradients, shapes, without="deferred_norm")


def test_training_keeps_one_tensor_for_each_layer():
    layers, x = 12, np.zeros((8, 32, 64, 64), np.float32)

    def loss(weight, scale, x):
        for _ in range(layers):
            x = ops.relu(ops.batch_norm(ops.conv2d(x, weight), scale, scale)[0])
        return x.sum()

    weight = np.zeros((32, 32, 1, 1), np.float32)
    with hr.Device(1):
        size = hr.jit(hr.grad(loss)).memory_size(weight, weight[0, :, 0, 0].copy(), x)
    assert size < (layers + 2) * x.nbytes


def test_a_result_that_is_read_twice_is_not_fused():
    def both(x, weight):
        y = convolved(x, weight)
        return y, ops.relu(y)

    assert "relu" in operators_of(both, [X, WEIGHT], **UNFUSED)


@pytest.mark.parametrize(
    "between",
    [
        lambda y: y * ops.sigmoid(y.mean((2, 3), keep_dims=True)),
        lambda y: y - y.mean(1, keep_dims=True) + y.mean(2, keep_dims=True) - y.mean(0, keep_dims=True),
        lambda y: y - y.mean((1, 2, 3), keep_dims=True),
        lambda y: ops.select(y > 0, y, y * np.linspace(0, 1, 8, dtype=np.float32)),
        lambda y: ops.bias_add(y, np.linspace(0, 1, 18, dtype=np.float32)),
        lambda y: ops.concat(ops.split(y, axis=1, parts=2)[::-1], axis=-3),
        lambda y: ops.pad(ops.slice(y, begin=[0, 0, 1, 2], size=[-1, -1, 5, 4]), paddings=[1, 0, 0, 2]),
        lambda y: ops.avg_pool2d(y, size=2),
    ],
)
def test_the_layout_carries_through(between):
    def chain(x, weight):
        return [convolved(between(convolved(x, weight)), weight)]

    assert operators_of(chain, [X, WEIGHT]).count("permute") == 2
    operators_of(gradient_of(chain), [X, WEIGHT])


def test_axes_that_would_lie_apart_are_summed_in_the_users_layout():
    assert operators_of(lambda x, weight: convolved(x, weight).sum((1, 2)), [X, WEIGHT]).count("permute") == 2


def test_few_channels_stay_first():
    assert operators_of(convolved, [(2, 1, 8, 8), (6, 1, 3, 3)]) == ["conv2d"]
