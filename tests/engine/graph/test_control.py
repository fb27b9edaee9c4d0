"""Differentiation, branches, loops, hooks and taps, in eager mode and compiled. Values are by hand."""

import gc
import weakref

import numpy as np
import pytest
from binding import hr

ops = hr.ops
F = np.float32


def derivatives(mode, function, x, orders=3):
    """The value and its derivatives."""
    found = []
    for _ in range(orders):
        found.append(mode(function)(F(x)).item())
        function = hr.grad(function)
    return found


def test_gradients_by_arguments_and_variables(mode):
    weight, unused = hr.Variable(3.0), hr.Variable([1.0, 2.0])

    def loss(pair, scale):
        return pair["a"] * pair["b"] * weight * scale, pair["a"] + 1

    both = hr.value_and_grad(loss, variables=[weight, unused], has_aux=True)
    (value, aux), (by_pair, by_variables) = mode(both)({"a": F(2), "b": F(5)}, 10)
    assert [value.item(), aux.item(), by_pair["a"].item(), by_pair["b"].item()] == [300, 3, 150, 60]
    assert [gradient.numpy().tolist() for gradient in by_variables] == [100, [0, 0]]


def test_stop_gradient_and_a_closure_over_the_argument(mode):
    assert derivatives(mode, lambda x: x * ops.stop_gradient(x), 3) == [9, 3, 0]
    assert derivatives(mode, lambda x: x * hr.grad(lambda y: x * y)(x), 3) == [9, 6, 2]


def test_a_new_shape_compiles_anew_and_an_old_one_does_not():
    shapes = []
    total = hr.jit(lambda x: (shapes.append(x.shape), x.sum())[1])
    assert [total(np.ones(length)).item() for length in (4, 3, 4)] == [4, 3, 4]
    assert shapes == [(4,), (3,)]


def test_updates_happen_in_order(mode):
    counter = hr.Variable(1.0)

    def step():
        ops.assign_add(counter, 2)
        ops.assign(counter, counter * counter)
        ops.assign_sub(counter, 1)

    run = mode(step)
    run(), run()
    assert counter.item() == 99
    with pytest.raises(hr.InvalidError, match="must be a Variable"):
        ops.assign(hr.Tensor(1.0), 2)


def test_a_branch(mode):
    def function(x):
        return hr.cond(x > 0, lambda: {"y": x * x * x}, lambda: {"y": ops.sqrt(-x)})["y"]

    assert derivatives(mode, function, 2) == [8, 12, 12]
    assert derivatives(mode, function, -4) == [2, -1 / 4, -1 / 32]


def test_the_other_branch_does_not_run(mode):
    table = hr.Tensor([10.0, 20.0])
    look_up = mode(lambda index: hr.cond(index < 2, lambda: table[index], lambda: -1.0))
    assert [look_up(np.int64(index)).item() for index in (1, 7)] == [20, -1]


def test_a_loop_whose_trips_depend_on_the_data(mode):
    def first_power_above_twenty(x):
        return hr.while_loop(lambda y: y <= 20, lambda y: y * x, x, most_trips=9)

    assert derivatives(mode, first_power_above_twenty, 2) == [32, 80, 160]
    assert derivatives(mode, first_power_above_twenty, 3) == [27, 27, 18]
    assert derivatives(mode, first_power_above_twenty, 30) == [30, 1, 0]
    assert derivatives(mode, first_power_above_twenty, 1) == [1, 10, 90]


def test_a_state_of_several_types_that_change_places(mode):
    def fibonacci(x):
        a, _, count = hr.for_loop(6, lambda trip, s: (s[1], s[0] + s[1], s[2] + trip), (x, 1.0, 0))
        return a + count.astype("float32")

    assert derivatives(mode, fibonacci, 0, 2) == [8 + 15, 5]


def test_branches_and_loops_nest(mode):
    def function(x):
        def trip(number, y):
            return hr.cond(number % 2 == 0, lambda: hr.for_loop(2, lambda _, z: z * x, y), lambda: y + x)

        return hr.for_loop(3, trip, 1.0)  # (x^2 + x) * x^2

    assert derivatives(mode, function, 2) == [24, 44, 60]


def test_a_hook_changes_the_gradient_and_not_the_value(mode):
    def function(x):
        return hr.gradient_hook(x, lambda gradient: ops.clip(gradient, -1, 1)) * 50 + x

    assert derivatives(mode, function, 2, 2) == [102, 2]


def test_a_refused_call_from_a_tap_leaves_the_running_plan_its_inputs():
    def call_again(_):
        with pytest.raises(hr.Error, match="the device is running another plan"):
            plus_one(F([100, 100]))

    @hr.jit
    def plus_one(x):
        hr.tap(x, call_again)
        return x + 1

    assert plus_one(F([1, 2])).numpy().tolist() == [2, 3]


def test_taps_run_once_and_in_order(mode):
    seen = []

    def note(array):
        seen.append(array.item())

    def function(x):
        def trip(number, y):
            hr.cond(number == 1, lambda: hr.tap(y, note), lambda: None)
            return y * x

        hr.tap(x, note)
        return hr.for_loop(3, trip, hr.gradient_hook(x, lambda gradient: hr.tap(gradient, note)))

    run = mode(hr.grad(function))
    assert [run(F(x)).item() for x in (2, 3)] == [32, 108]
    assert seen == [2, 4, 8, 3, 9, 27]


def test_an_exception_arrives_from_any_body(mode):
    def fail(*_):
        raise KeyError("mine")

    for function in (
        lambda x: hr.cond(x > 0, fail, fail),
        lambda x: hr.for_loop(1, fail, x),
        lambda x: hr.tap(x, fail),
        hr.grad(lambda x: hr.gradient_hook(x, fail)),
    ):
        with pytest.raises(KeyError, match="mine"):
            mode(function)(F(1))


def leak(x):
    inner = []
    hr.cond(x > 0, lambda: inner.append(x + 1), lambda: None)
    return inner[0] * 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: hr.cond(x, lambda: x, lambda: x), "expected one bool"),
        (
            lambda x: hr.cond(x > 0, lambda: x, lambda: x.reshape(1)),
            r"float32 \[\] if true, but float32 \[1\]",
        ),
        (lambda x: hr.cond(x > 0, lambda: x, lambda: (x, x)), "one structure"),
        (lambda x: hr.for_loop(2, lambda _, y: y > 0, x), "became"),
        (
            lambda x: hr.for_loop(2, lambda _, y: ops.assign(hr.Variable(0.0), y), x),
            "cannot change a variable",
        ),
        (hr.grad(lambda x: hr.while_loop(lambda y: y < 9, lambda y: y * 2, x)), "most_trips"),
        (leak, "has ended"),
        (lambda x: x if x > 0 else -x, "not known within jit"),
        (lambda x: x + np.ones(2, np.int32), "differ in their type"),
        (hr.grad(lambda x: ops.broadcast_to(x, [2])), "one element"),
    ],
)
def test_a_mistake_is_named(function, message):
    with pytest.raises(hr.Error, match=message):
        hr.jit(function)(F(1))


def test_a_hook_does_not_keep_an_eager_graph_alive():
    def loss(x):
        def change(gradient):
            return 2 * gradient

        changes.append(weakref.ref(change))
        return hr.gradient_hook(x, change)

    changes = []
    gc.disable()
    try:
        assert hr.grad(loss)(F(1)).item() == 2
        assert changes[0]() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("trips", [0, 1, 2, 3])
def test_a_state_that_only_earlier_trips_reach_gets_no_zero_gradient(trips):
    """The root's slope is infinite on the last two trips, whose roots never reach the total."""

    def total(x):
        def body(trip, state):
            so_far, waiting, root = state
            left = hr.ops.relu(trips - 2 - trip.astype("float32"))
            return so_far + waiting, root, hr.ops.sqrt(x * left)

        return hr.for_loop(trips, body, (x, x, x))[0]

    want = [1, 2, 3, 3 + 1 / 4][trips]
    assert hr.jit(hr.grad(total))(hr.Tensor(4.0)).item() == want
