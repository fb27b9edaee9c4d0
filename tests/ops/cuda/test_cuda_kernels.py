"""Every operator on the GPU against the plain loops that define it."""

import numpy as np
import pytest
from binding import hr
from loader_gpu import IS_REAL, needs_gpu
from operators import all_cases, assert_close, gradient_of, is_float

pytestmark = needs_gpu

REFERENCE = hr.Device(kernels="reference")
CASES = [case for case in all_cases() if IS_REAL or not case.large]
SLACK = 10 if IS_REAL else 2  # cuDNN may choose Winograd's method, which rounds more


def with_gradients(function, arrays, order=1):
    """A function that gives the results and, if there are any, the gradients."""
    with REFERENCE:
        has_gradient = order > 0 and any(map(is_float, arrays)) and any(map(is_float, function(*arrays)))
    return lambda *inputs: function(*inputs) + (gradient_of(function)(*inputs) if has_gradient else [])


def compare(device, function, arrays, tolerance, runs=1):
    with REFERENCE:
        want = function(*arrays)
    with device:
        compiled = hr.jit(function)
        first = compiled(*arrays)
        assert_close(first, want, tolerance)
        for _ in range(runs - 1):
            assert_close(compiled(*arrays), first, 0)


def narrowed(arrays, dtype):
    """NumPy has no bfloat16 of its own, and a GPU's machine may have nothing that adds it."""
    return [hr.ops.cast(array, dtype=dtype) if is_float(array) else array for array in arrays]


def widened(results):
    return narrowed(results, "float32")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_values_and_gradients_agree_and_a_replay_repeats_them(gpu, case):
    arrays = case.arrays()
    compare(gpu, with_gradients(case.run, arrays, case.gradients), arrays, SLACK * case.tolerance, runs=2)


@pytest.mark.parametrize("case", [case for case in CASES if case.halves and not case.large], ids=str)
def test_sixteen_bit_floats_agree_eagerly(gpu, case):
    for dtype, tolerance in ("float16", 1e-2), ("bfloat16", 6e-2):
        arrays = narrowed(case.arrays(), dtype)
        with REFERENCE:
            want = case.run(*arrays)
        with gpu:
            assert_close(widened(case.run(*arrays)), widened(want), tolerance)


def residual_block(x, first, second, weight, bias):
    """What the compiler runs with the channels last, and fused."""
    y, _, _ = hr.ops.batch_norm(hr.ops.conv2d(x, first, padding=1), weight, bias)
    y = hr.ops.max_pool2d(hr.ops.relu(y), size=3, stride=2, padding=1)
    z, _, variance = hr.ops.batch_norm(hr.ops.conv2d(y, second, padding=1, groups=2), weight, bias)
    return [hr.ops.avg_pool2d(hr.ops.relu(z + y), size=2), variance]


def block_inputs(channels):
    rng = np.random.default_rng(3)
    shapes = [(3, 3, 9, 8), (channels, 3, 3, 3), (channels, channels // 2, 3, 3), (channels,), (channels,)]
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


@pytest.mark.parametrize("channels", [18, 24])
def test_the_fused_forms_for_pictures_agree(gpu, channels):
    arrays = block_inputs(channels)
    function = with_gradients(residual_block, arrays)
    with gpu:
        assert "batch_norm_grad_last" in hr.jit(function, show="elementwise_fusion").text(*arrays)
    compare(gpu, function, arrays, 5e-4, runs=3)


@pytest.mark.parametrize("channels", [18, 24])
def test_they_agree_in_bfloat16_where_threads_take_packs_of_channels(gpu, channels):
    arrays = narrowed(block_inputs(channels), "bfloat16")
    function = with_gradients(residual_block, arrays)
    want = hr.jit(function, without="deferred_norm")(*arrays)
    with gpu:
        got = hr.jit(function)(*arrays)
    for ours, theirs in zip(map(np.asarray, widened(got)), map(np.asarray, widened(want)), strict=True):
        assert np.linalg.norm(ours - theirs) < 0.04 * np.linalg.norm(theirs)  # rounding may tip a relu


def test_long_sums_and_chains_span_many_blocks(gpu):
    rng = np.random.default_rng(5)
    arrays = [rng.normal(size=shape).astype(np.float32) for shape in [(3001, 48), (48,), (48, 5)]]

    def function(x, bias, weight):
        y = hr.ops.tanh(x + bias) * x
        return [y, y.sum(0), y.mean(), hr.ops.gelu(y @ weight + bias[:5]).mean(0)]

    compare(gpu, with_gradients(function, arrays), arrays, 1e-3)


@pytest.mark.parametrize("op", ["random_uniform", "random_normal", "truncated_normal"])
def test_random_draws_are_those_of_the_cpu(gpu, op):
    compare(gpu, lambda key: [getattr(hr.ops, op)(key, shape=[7, 50], stream=3)], [np.int64(11)], 1e-6)


@pytest.mark.parametrize(
    ("op", "states", "params"),
    [
        ("sgd", 0, {}),
        ("momentum", 1, {"nesterov": True}),
        ("lars", 1, {}),
        ("adam", 2, {}),
        ("adam_weight_decay", 2, {}),
        ("lamb", 2, {}),
        ("rms_prop", 3, {"centered": True}),
        ("ftrl", 2, {"l1": 0.01}),
    ],
)
def test_optimizer_steps_agree(gpu, op, states, params):
    gradients = np.random.default_rng(1).normal(size=(4, 5000)).astype(np.float32)

    def train():
        variables = [hr.Variable(gradients[0]), *(hr.Variable(0 * gradients[0]) for _ in range(states))]

        @hr.jit
        def step(gradient, number, proceeds):
            numbers = [np.float32(0.1), *([number] if "adam" in op or op == "lamb" else []), np.float32(0.5)]
            getattr(hr.ops, op)(*variables, gradient, *numbers, proceeds, weight_decay=0.01, **params)

        for index, gradient in enumerate(gradients):
            step(gradient, np.int64(index + 1), np.bool_(index != 2))
        return variables

    with REFERENCE:
        want = train()
    with gpu:
        assert_close(train(), want, 1e-5)


def test_overwriting_keeps_the_last_of_equal_indices(gpu):
    with gpu:
        table = hr.Variable(np.zeros((3, 2), np.float32))
        hr.ops.scatter_update(table, np.array([2, 0, 2]), np.float32([[1, 2], [3, 4], [5, 6]]))
        assert table.numpy().tolist() == [[3, 4], [0, 0], [5, 6]]


ONES = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda: hr.ops.gather(ONES, np.array([0, 2])),
            "element 1 of the indices is 2, outside an axis of length 2",
        ),
        (lambda: hr.ops.invert_permutation(np.array([1, 1])), "the permutation holds 1 twice"),
        (
            lambda: hr.ops.softmax_cross_entropy(ONES, np.array([0, 3])),
            "sample 1 has the label 3, but the 3 outputs stand for 0 to 2",
        ),
        (
            lambda: hr.ops.ctc_loss(ONES[None], np.array([[1]]), np.array([5]), np.array([1])),
            "sequence 0 has the input length 5, expected 0 to 2",
        ),
        (
            lambda: hr.ops.roi_align(ONES[None, None], np.float32([[4, 0, 0, 1, 1]]), size=1),
            "region 0 names picture 4, in a batch of 1",
        ),
    ],
)
def test_a_bad_value_is_named_as_on_the_cpu_and_the_device_goes_on(gpu, function, message):
    for device in REFERENCE, gpu:
        with device:
            with pytest.raises(hr.Error, match=message):
                function()
            assert hr.ops.add(ONES, ONES).numpy().sum() == 12


def test_branches_loops_and_taps_run_between_replayed_stretches(gpu):
    seen = []

    def function(x):
        y = hr.for_loop(3, lambda trip, state: hr.ops.tanh(state * np.float32([1, 2, 3])), x + 1)
        hr.tap(y.sum(), lambda value: seen.append(float(value)))
        return [hr.cond(x.sum() > 0, lambda: y * 2, lambda: y - 1) + x]

    with gpu:
        compiled = hr.jit(lambda x: function(x) + gradient_of(function)(x))
    for x in ONES, -2 * ONES, 3 * ONES:
        with REFERENCE:
            want = function(x) + gradient_of(function)(x)
        with gpu:
            assert_close(compiled(x), want, 1e-5)
        assert seen[-4:-2] == pytest.approx(seen[-2:], 1e-5)


def test_check_nan_names_the_operator(gpu):
    with gpu, pytest.raises(hr.Error, match="log made NaN"):
        hr.jit(lambda x: hr.ops.log(-x) + 1, check_nan=True, without="all")(ONES)


def test_a_plan_sees_what_the_host_wrote_to_a_variable_between_runs(gpu):
    total = hr.Variable(np.float32([1, 2]))
    with gpu:
        add = hr.jit(lambda x: hr.ops.assign_add(total, x) * 1)
        add(np.float32([1, 1]))
    hr.ops.assign(total, total * 10)
    with gpu:
        assert add(np.float32([2, 2])).numpy().tolist() == total.numpy().tolist() == [22, 32]
