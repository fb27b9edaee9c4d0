"""Programs in which a compiled function could part from eager mode, or either from the right answer."""

import signal

import numpy as np
import pytest
from binding import hr

ops = hr.ops


def test_what_was_made_from_a_variable_before_grad_is_a_constant(mode):
    weight = hr.Variable(3.0)

    def step():
        target = 2 * weight
        return hr.grad(lambda: target * weight, None, variables=[weight, weight])()

    assert [gradient.item() for gradient in mode(step)()] == [6, 6]


def test_an_outer_gradient_still_passes_through_it(mode):
    weight = hr.Variable(3.0)

    def inner():
        target = weight * weight
        return hr.grad(lambda: target * weight, None, variables=[weight])()[0]

    assert mode(hr.value_and_grad(inner, None, variables={"w": weight}))()[1]["w"].item() == 6


def test_a_variable_may_change_within_its_own_gradient(mode):
    weight = hr.Variable(3.0)

    def loss():
        before = weight + 1
        ops.assign_add(weight, 2)
        return (before + 1) * weight

    def step():
        (gradient,) = hr.grad(loss, None, variables=[weight])()
        ops.assign_sub(weight, gradient)
        return gradient

    assert (mode(step)().item(), weight.item()) == (10, -5)


def test_an_array_may_be_filled_again_before_the_backward_pass(mode):
    def loss(x):
        total, row = 0, np.zeros(2, np.float32)
        for value in (1, 10):
            row[:] = value
            total = total + (x * row).sum()
        return total

    assert mode(hr.grad(loss))(np.ones(2, np.float32)).numpy().tolist() == [11, 11]


def test_an_input_on_the_memory_of_a_variable_is_read_before_the_update(mode):
    weight = hr.Variable([1.0, 2.0])

    def step(x):
        doubled = x * 2
        ops.assign(weight, np.zeros(2, np.float32))
        return doubled + 1

    assert mode(step)(hr.Tensor(weight.numpy()[:])).numpy().tolist() == [3, 5]


def test_the_result_of_a_branch_or_a_loop_outlasts_an_update(mode):
    weight = hr.Variable(1.0)

    def step():
        results = hr.cond(True, lambda: weight, lambda: weight), hr.for_loop(1, lambda trip, x: weight, 0.0)
        ops.assign(weight, 2)
        return results

    assert [result.item() for result in mode(step)()] == [1, 1]


def test_a_gradient_is_not_lost_in_numpy(mode):
    with pytest.raises(hr.InvalidError, match=r"through NumPy|not known"):
        mode(hr.grad(lambda x: x + hr.Tensor([x, x]).sum()))(np.float32(1))


def test_an_unaligned_array_is_copied():
    unaligned = np.frombuffer(b"\0" + np.float32([1, 2]).tobytes(), np.float32, offset=1)
    tensor = hr.Tensor(unaligned)
    assert tensor.numpy().flags.aligned
    assert (tensor + 1).numpy().tolist() == [2, 3]


@pytest.mark.parametrize("read", [float, bool, np.asarray, hr.Tensor])
def test_the_value_of_a_variable_is_not_frozen_into_a_plan(read):
    rate = hr.Variable(0.5)
    with pytest.raises(hr.InvalidError, match="not known within jit"):
        hr.jit(lambda: read(rate))()


def test_augmented_assignment_does_not_pass_for_an_update():
    weight = hr.Variable(1.0)
    with pytest.raises(TypeError, match=r"ops\.assign"):
        weight -= 1


def test_arguments_that_are_part_of_the_code():
    traced = []

    @hr.jit
    def divide(x, divisor):
        traced.append(divisor)
        return x / divisor

    assert [divide(np.float32(1), zero).item() for zero in (0.0, -0.0)] == [np.inf, -np.inf]
    assert all(np.isnan(divide(np.float32(1), float("nan")).item()) for _ in range(2))
    assert len(traced) == 3
    with pytest.raises(TypeError, match=r"part of the code.*'set'"):
        divide(np.float32(1), {2})


def test_no_gradient_is_needed_of_what_follows_stop_gradient(mode):
    def loss(x):
        return x * hr.while_loop(lambda y: y < 10, lambda y: 2 * y, ops.stop_gradient(x))

    assert mode(hr.grad(loss))(np.float32(3)).item() == 12


def test_a_state_that_only_ends_the_loop_gives_no_nan(mode):
    def step(state):
        halved = state[0] / 2
        return halved, ops.sqrt(halved - 1)  # its slope is infinite at the end

    def loss(x):
        return hr.while_loop(lambda state: state[1] > 0, step, (x, x), most_trips=5)[0]

    assert mode(hr.grad(loss))(np.float32(8)).item() == 1 / 8


def test_a_state_reaches_the_result_through_the_others(mode):
    def loss(x):
        return hr.for_loop(3, lambda trip, state: (state[1], state[2], state[2] * x), (1.0, 1.0, x))[0]

    assert mode(hr.grad(loss))(np.float32(3)).item() == 6
    assert mode(hr.grad(hr.grad(loss)))(np.float32(3)).item() == 2


def test_the_second_gradient_of_a_product_with_zeros(mode):
    def first_row(x):
        return hr.grad(lambda x: hr.grad(ops.reduce_prod)(x)[0])(x)

    assert mode(first_row)(np.float32([2, 0, 3])).numpy().tolist() == [0, 3, 0]
    assert mode(first_row)(np.float32([0, 0, 3])).numpy().tolist() == [0, 3, 0]


def test_a_float16_gradient_keeps_what_its_result_can_hold(mode):
    count = 3_000_000  # float16 would round 1 / count by 7 percent
    of_mean = mode(hr.grad(lambda x: x.mean() * 3000))(np.zeros(count, np.float16))
    assert of_mean.numpy()[0] == np.float16(0.001)
    assert mode(hr.grad(lambda x: ops.log(x) / 1024))(np.float16(2**-20)).item() == 1024


def test_a_factor_need_not_fit_the_16_bits_of_its_tensor(mode):
    results = mode(lambda x: (x / 131072, 2.0**-30 * x, 131072 / x))(hr.Tensor(4096, np.float16))
    assert [result.item() for result in results] == [2**-5, 2**-18, 32]
    assert {result.dtype for result in results} == {"float16"}


def test_the_angle_of_the_origin_has_no_slope(mode):
    assert [slope.item() for slope in mode(hr.grad(ops.atan2, (0, 1)))(0.0, 0.0)] == [0, 0]


def test_floor_division_by_infinity(mode):
    quotients = mode(ops.floor_div)(np.float32([-1, 1, 1]), np.float32([np.inf, np.inf, -np.inf]))
    assert quotients.numpy().tolist() == [-1, 0, -1]


def test_numbers_with_no_tensor_beside_them_agree_on_a_type(mode):
    chosen = mode(lambda mask: ops.select(mask, 1, 0.5))(np.array([True, False]))
    assert (chosen.dtype, chosen.numpy().tolist()) == ("float32", [1, 0.5])


def test_a_signal_ends_an_endless_loop(mode):
    def interrupt(number, frame):
        raise KeyboardInterrupt

    def endless(x):
        hr.tap(x, lambda value: signal.setitimer(signal.ITIMER_VIRTUAL, 0.01))
        return hr.while_loop(lambda y: y > 0, lambda y: y * y, x)

    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            mode(endless)(np.float32(1))
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert mode(lambda x: x + 1)(np.float32(1)).item() == 2
