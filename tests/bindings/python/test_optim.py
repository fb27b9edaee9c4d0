"""Optimizers and schedules, through `headrace.optim` and as operators."""

import numpy as np
import pytest
from binding import hr
from optimizers import CASES, RATE, by_formula, problem

SHAPE = (3, 5483)  # three pieces, the last of which is no whole number of vectors


def descend(optimizer, weight, gradients, *, compiled=False):
    variable = hr.Variable(weight)

    def step(gradient):
        optimizer.update([variable], [gradient])

    run = hr.jit(step) if compiled else step
    for gradient in gradients:
        run(gradient)
    return variable.numpy()


def test_every_optimizer_has_a_case():
    updates = {name for name in hr.optim.__all__ if name in hr.ops.__all__}
    assert updates - {"linear", "step", "exponential"} == {op for op, _ in CASES}


@pytest.mark.parametrize(("op", "params"), CASES, ids=str)
def test_every_kernel_follows_the_formula_with_the_same_bits(op, params):
    weight, gradients = problem(SHAPE)
    results = []
    for device, compiled in (
        (hr.Device(kernels="reference"), False),
        (hr.Device(1), True),
        (hr.Device(3), True),
    ):
        with device:
            results.append(
                descend(getattr(hr.optim, op)(RATE, **params), weight, gradients, compiled=compiled)
            )
    np.testing.assert_allclose(results[0], by_formula(op, params, weight, gradients), rtol=1e-4, atol=1e-5)
    np.testing.assert_array_equal(results[1], results[0])
    np.testing.assert_array_equal(results[2], results[0])


def test_an_update_is_an_operator_too():
    weight, gradients = problem((7,))
    variables = [hr.Variable(array) for array in (weight, 0 * weight, 0 * weight)]
    for step, gradient in enumerate(gradients, start=1):
        hr.ops.adam(*variables, gradient / 2, RATE, step, 2.0)
        hr.ops.adam(*variables, gradient, RATE, step, 1.0, False)
    np.testing.assert_allclose(variables[0], by_formula("adam", {}, weight, gradients), rtol=1e-5)
    with pytest.raises(hr.DataError, match="the step is 0, but counts from 1"):
        hr.ops.adam(*variables, weight, RATE, 0)


def test_weight_decay_can_leave_out_biases():
    variables = {"weight": hr.Variable([[1.0]]), "bias": hr.Variable([1.0])}
    gradients = {"weight": [[0.0]], "bias": [0.0]}
    hr.optim.sgd(0.5, weight_decay=1, decay_biases=False).update(variables, gradients)
    assert [variable.item() for variable in variables.values()] == [0.5, 1]


@pytest.mark.parametrize(
    ("clipping", "want"),
    [
        ({"clip_norm": 1}, [0.6, -0.8]),
        ({"clip_norm": 6}, [3, -4]),
        ({"clip_value": 3.5}, [3, -3.5]),
        ({"clip_norm": 1, "clip_value": 0.7}, [0.6, -0.7]),
    ],
)
def test_clipping(clipping, want):
    variables = [hr.Variable(0.0), hr.Variable(0.0)]
    hr.optim.sgd(1, **clipping).update(variables, [3.0, -4.0])
    assert [-variable.item() for variable in variables] == pytest.approx(want, rel=1e-5)


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        (hr.optim.constant(warmup=0.5), [1 / 2, 1, 1, 1]),
        (hr.optim.linear(end=0.2), [1, 0.8, 0.6, 0.4]),
        (hr.optim.cosine(warmup=0.25, end=0.2), [1, 1, 0.8, 0.4]),
        (hr.optim.polynomial(2), [1, 9 / 16, 4 / 16, 1 / 16]),
        (hr.optim.step([0.5, 0.75], factor=0.5), [1, 1, 1 / 2, 1 / 4]),
        (hr.optim.exponential(end=1 / 16), [1, 1 / 2, 1 / 4, 1 / 8]),
        (hr.optim.one_cycle(warmup=0.5, start=0.1, end=0.2), [0.1, 1, 0.6, 0.2]),
    ],
    ids=str,
)
def test_schedules(schedule, shares):
    optimizer = hr.optim.sgd(2, schedule=schedule, steps=4)
    rates = [-descend(optimizer, np.float32(0), [1.0]) for _ in range(5)]
    assert rates == pytest.approx([2 * share for share in [*shares, shares[-1]]])


def test_accumulation_weighs_batches_by_their_share():
    variable, optimizer = hr.Variable(0.0), hr.optim.sgd(1, accumulate=2)
    step = hr.jit(lambda gradient, share: optimizer.update([variable], [gradient], share))
    seen = []
    for gradient, share in (1, 3), (5, 1), (7, 2):
        step(np.float32(gradient), np.int64(share))
        seen.append(variable.item())
    for _ in range(2):
        optimizer.flush([variable])
        seen.append(variable.item())
    assert seen == [0, -2, -2, -9, -9]
    assert optimizer.steps == 2


def test_the_batches_of_a_step_must_update_the_same_variables():
    a, b, optimizer = hr.Variable(0.0), hr.Variable(0.0), hr.optim.sgd(1, accumulate=2)
    for variables in {"a": a, "b": b}, {"b": b, "a": a}, {"a": a}:
        optimizer.update(variables, dict.fromkeys(variables, 1.0))
    with pytest.raises(hr.InvalidError, match="must update the same variables"):
        optimizer.update({"a": a, "b": b}, {"a": 1.0, "b": 1.0})
    assert (a.item(), b.item()) == (-1, -1)


@pytest.mark.parametrize(("scaling", "scales"), [("dynamic", [8, 16, 8, 8, 16]), ("fixed", [8] * 5)])
def test_loss_scaling_skips_a_step_that_overflows(scaling, scales):
    variable = hr.Variable(0.0)
    optimizer = hr.optim.sgd(1, loss_scaling=scaling, loss_scale=8, loss_scale_interval=2)
    gradient_of = hr.grad(lambda x: optimizer.scale_loss(x * variable), None, variables=[variable])
    step = hr.jit(lambda x: optimizer.update([variable], gradient_of(x)))
    seen = []
    for x in 1, 1, 1e38, 1, 1:
        step(np.float32(x))
        seen.append(optimizer.state_dict()["loss_scale"])
    assert (seen, variable.item(), optimizer.state_dict()["skipped_steps"]) == (scales, -4, 1)


@pytest.mark.parametrize("scaling", [{}, {"loss_scaling": "dynamic", "loss_scale": 1}])
def test_a_gradient_that_no_scale_explains_changes_nothing(scaling):
    variables = [hr.Variable(1.0), hr.Variable(2.0)]
    with pytest.raises(hr.DataError, match="the gradient is not finite"):
        hr.optim.adam(1, **scaling).update(variables, [1.0, np.nan])
    assert [variable.item() for variable in variables] == [1, 2]


def test_the_state_goes_on_in_another_optimizer():
    weight, gradients = problem((4,), steps=7)
    whole, first, second = (
        hr.optim.adam(RATE, accumulate=2, schedule=hr.optim.linear(), steps=4) for _ in "abc"
    )
    halfway = descend(first, weight, gradients[:3])
    second.load_state_dict(first.state_dict())
    np.testing.assert_array_equal(descend(second, halfway, gradients[3:]), descend(whole, weight, gradients))
    with pytest.raises(hr.InvalidError, match=r'momentum has no state "0\.moment1"'):
        hr.optim.momentum(1, accumulate=2).load_state_dict(first.state_dict())


def test_mistakes():
    variable, optimizer = hr.Variable([1.0, 2.0]), hr.optim.momentum(1)
    with pytest.raises(hr.InvalidError, match='"b" has no gradient'):
        optimizer.update({"a": variable, "b": variable}, {"a": variable})
    with pytest.raises(hr.InvalidError, match="given twice"):
        optimizer.update([variable, variable], [variable, variable])
    with pytest.raises(hr.DataError, match=r'"0" is float32 \[2\], but its gradient is float32 \[1\]'):
        optimizer.update([variable], [[1.0]])
    with pytest.raises(hr.Error, match='a schedule needs "steps"'):
        hr.optim.sgd(1, schedule=hr.optim.cosine()).update([variable], [variable])
    with pytest.raises(hr.InvalidError, match='"beta1" must be a number from 0'):
        hr.optim.adam(1, beta1=1)
