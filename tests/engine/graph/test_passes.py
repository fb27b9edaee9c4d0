"""Each pass fires where it should, holds back where it must, and keeps the results."""

import re

import numpy as np
import pytest
from binding import hr, script
from operators import assert_close

ops = hr.ops
X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(3, 4)


def operators_in(text):
    return re.findall(r" = (\w+)\(", text)


def after(name, function, *args):
    return operators_in(hr.jit(function, show=name).text(*args))


def test_dead_code():
    def function(x):
        ops.exp(ops.sin(x))
        return ops.cos(x)

    assert after("dead_code", function, X) == ["cos"]
    assert operators_in(hr.jit(function, without="all").text(X)) == ["sin", "exp", "cos"]


def test_constant_folding():
    def function(x):
        return x * ops.sqrt(hr.Tensor([4.0]) + 5)

    assert after("constant_folding", function, X) == ["mul"]
    assert_close([hr.jit(function)(X)], [3 * X], 0)


def test_simplification():
    def function(x):
        negative = -(x * 1 + 0)
        same = ops.identity(-negative).reshape(12).reshape(3, 4)
        return same**2 * ops.broadcast_to(hr.Tensor(3.0), [3, 4])

    assert after("simplification", function, X) == ["square", "mul"]
    assert_close([hr.jit(function)(X)], [3 * X**2], 1e-6)
    assert np.isnan(hr.jit(lambda x: x * 0)(np.float32("nan")).item())


def test_common_subexpressions():
    def function(x):
        return ops.exp(x * 2) + ops.exp(x * 2), x.sum(0), x.sum(1), x * 3

    kept = [name for name in after("common_subexpressions", function, X) if name != "reshape"]
    assert kept == ["mul", "exp", "add", "fold", "fold", "mul"]


def test_a_chain_becomes_one_operator_and_a_shared_result_is_made_once():
    def function(x, row):
        shared = ops.exp(x)
        inner = shared + ops.sqrt(row)
        return ops.select(inner > 2, inner * inner, 0.0).astype("float16"), shared.sum()

    row = np.float32([1, 4, 9, 0])
    assert after("elementwise_fusion", function, X, row)[:3] == ["exp", "sqrt", "fused"]
    inner = np.exp(X) + np.sqrt(row)
    assert_close(hr.jit(function)(X, row), [np.where(inner > 2, inner**2, 0), np.exp(X).sum()], 1e-3)


def test_a_narrowing_cast_within_a_chain_still_rounds():
    assert (
        hr.jit(lambda x: (x * 2).astype("float16").astype("float32") + 0.5)(np.float32(1024.5)).item()
        == 2048.5
    )


def test_no_pass_moves_a_read_past_an_update():
    variable = hr.Variable(3.0)

    def function():
        copy, doubled = variable * 1, variable * 2
        ops.assign_add(variable, 10)
        return copy, doubled + variable

    compiled = hr.jit(function)
    assert [[result.item() for result in compiled()] for _ in range(2)] == [[3, 19], [13, 49]]


def test_a_variable_that_is_transposed_there_and_back_is_a_copy():
    values = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
    variable = hr.Variable(values)

    def function():
        copy = variable.transpose(0, 3, 1, 2).transpose(0, 2, 3, 1)
        ops.assign(variable, variable * 2)
        return copy, copy + variable

    assert_close(list(hr.jit(function)()), [values, 3 * values], 0)


def test_recomputation_saves_memory_and_keeps_the_gradient():
    weights = [hr.Variable(np.random.default_rng(i).normal(0, 0.3, (8, 8))) for i in range(36)]
    x = np.random.default_rng(99).normal(size=(512, 8)).astype(np.float32)

    def loss(x):
        for weight in weights:
            x = ops.tanh(x @ weight)
        return x.mean()

    gradient = hr.grad(loss, None, variables=weights)
    plain, sparing = hr.jit(gradient), hr.jit(gradient, recompute=True)
    assert plain.memory_size(x) >= 36 * x.nbytes > 2 * sparing.memory_size(x)
    assert_close(sparing(x), plain(x), 0)


UNARY = [ops.tanh, ops.sigmoid, ops.neg, ops.relu, ops.sin, ops.hswish, ops.identity, ops.stop_gradient]
UNARY += [
    lambda x: x * 1,
    lambda x: 0.5 + x,
    lambda x: x.mean(-1, True),
    lambda x: x.reshape(-1).reshape(x.shape),
]
UNARY += [lambda x: ops.broadcast_to(x, [3, 4]), lambda x: (x > 0.1234).astype("float32")]
BINARY = [ops.add, ops.sub, ops.mul, lambda a, b: ops.select(a > 0.1234, a, b), lambda a, b: a / (2 + b * b)]


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_give_what_eager_mode_does(seed):
    def loss(x, row, state):
        rng = np.random.default_rng(seed)
        values = [x, row, hr.Tensor([0.7])]
        for _ in range(60):
            a, b = values[-1 - rng.integers(min(3, len(values)))], values[rng.integers(len(values))]
            choice = rng.integers(2 * len(UNARY))
            values.append(
                UNARY[choice](a) if choice < len(UNARY) else ops.tanh(BINARY[choice % len(BINARY)](a, b))
            )
            if choice == 0:
                values.append(a + state)
                ops.assign(state, ops.stop_gradient(a.mean()))
        return sum(value.mean() for value in values[-3:])

    def run(wrap):
        state = hr.Variable(0.25)
        value, gradients = wrap(hr.value_and_grad(loss, [0, 1]))(X, X[0] / 3, state)
        return [value, *gradients, state]

    eager = run(lambda function: function)
    for options in {}, {"recompute": True}, {"without": "all"}, {"without": ["dead_code", "simplification"]}:
        assert_close(run(lambda function, options=options: hr.jit(function, **options)), eager, 1e-5)


def test_an_unknown_pass_is_refused():
    with pytest.raises(hr.InvalidError, match='"simplification"'):
        hr.jit(ops.exp, without="simplify_cation")(X)


def test_check_nan_names_the_first_operator():
    with pytest.raises(hr.DataError, match="log made NaN"):
        hr.jit(lambda x: ops.exp(ops.log(x)), without="all", check_nan=True)(X)


def test_recomputation_finds_a_16_bit_maximum_again():
    x = np.random.default_rng(0).uniform(1, 2, (64, 1)).astype(np.float16)
    for before in range(6):  # which moves the cuts

        def loss(x, before=before):
            for _ in range(before):
                x = ops.sqrt(x)
            largest = ops.reduce_max(x * 0.7 + 0.1, 1)
            for _ in range(6 - before):
                largest = ops.sqrt(largest)
            return largest.sum()

        assert_close([hr.jit(hr.grad(loss), recompute=True)(x)], [hr.grad(loss)(x)], 0.01)
        assert hr.jit(hr.grad(loss), recompute=True)(x).numpy().all()


def test_recomputing_a_long_chain_needs_no_deep_stack():
    script("""
        import threading

        def loss(x):
            for _ in range(6000):
                x = x + 1
            return (hr.ops.square(hr.ops.square(x - 6000)) * x).sum()

        def run():
            found.append(hr.jit(hr.grad(loss), recompute=True)(hr.Tensor(1.0)).item())

        found = []
        threading.stack_size(512 << 10)
        thread = threading.Thread(target=run)
        thread.start()
        thread.join()
        assert found == [4 * 6001 + 1], found
    """)
