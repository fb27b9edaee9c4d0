"""Every operator against NumPy and finite differences, and its fast kernels against those that define it."""

import ml_dtypes
import numpy as np
import pytest
from binding import hr
from operators import all_cases, assert_close, flat, gradient_of, is_float, seeds_for

CASES = all_cases()
REFERENCE, PORTABLE = hr.Device(kernels="reference"), hr.Device(2, "portable")
ALONE, SHARED = hr.Device(1), hr.Device(3)

# These act on variables, or on the graph, and are tested with those.
TESTED_ELSEWHERE = {"stop_gradient", "assign", "assign_add", "assign_sub", "momentum"}
TESTED_ELSEWHERE |= {
    "sgd",
    "adam",
    "adam_weight_decay",
    "lamb",
    "lars",
    "rms_prop",
    "ftrl",
}  # in test_optim.py
TESTED_ELSEWHERE |= {"scatter_update", "scatter_nd_update"}  # in test_arrays.py, as are the random ones
TESTED_ELSEWHERE |= {"random_uniform", "random_normal", "truncated_normal", "random_choice_with_mask"}
TESTED_ELSEWHERE |= {"all_reduce", "all_gather", "reduce_scatter", "broadcast"}  # in test_collectives.py


def each(cases):
    return pytest.mark.parametrize("case", list(cases), ids=str)


def has_gradient(case):
    arrays = case.arrays()
    return case.gradients > 0 and any(map(is_float, arrays)) and any(map(is_float, case.run(*arrays)))


def test_every_operator_has_a_case():
    assert set(hr.ops.__all__) - {case.op for case in CASES} == TESTED_ELSEWHERE
    assert [case.op for case in CASES if not (case.numpy or case.torch)] == []


@each(CASES)
def test_every_kernel_gives_the_reference_values_and_gradients(case):
    arrays = case.arrays()
    functions = [case.run, gradient_of(case.run)] if has_gradient(case) else [case.run]
    for function in functions:
        with REFERENCE:
            want = function(*arrays)
        if case.numpy and function == case.run:
            with np.errstate(all="ignore"):
                wide = [array.astype(np.float64) if is_float(array) else array for array in arrays]
                assert_close(want, flat(case.numpy(*case.nest(wide))), case.tolerance)
        with PORTABLE:
            assert_close(function(*arrays), want, case.tolerance)
        with ALONE:
            alone = hr.jit(function)(*arrays)
        with SHARED:
            assert_close(hr.jit(function)(*arrays), alone, 0)
        assert_close(alone, want, case.tolerance)


def finite_differences(function, arrays, position):
    step = 2e-3
    moved = [np.array(array) for array in arrays]
    slopes = np.empty(arrays[position].shape)
    for index in np.ndindex(slopes.shape):
        sums, places = [], []
        for sign in 1, -1:
            moved[position][index] = arrays[position][index] + sign * step
            results = [result.numpy() for result in function(*moved)]
            pairs = zip(results, seeds_for(results), strict=True)
            sums.append(
                sum(np.sum(result * seed.astype(float)) for result, seed in pairs if is_float(result))
            )
            places.append(float(moved[position][index]))
        moved[position][index] = arrays[position][index]
        slopes[index] = (sums[0] - sums[1]) / (places[0] - places[1])
    return slopes


@each(case for case in CASES if not case.large and has_gradient(case))
def test_gradients_match_finite_differences(case):
    arrays, function = case.arrays(), case.run
    for _ in range(case.gradients):
        compiled, function = hr.jit(function), gradient_of(function)
        want = [finite_differences(compiled, arrays, i) for i, array in enumerate(arrays) if is_float(array)]
        assert_close(function(*arrays), want, 1e-2)  # float32's rounding is divided by the step


@each(case for case in CASES if case.halves and not case.large and any(map(is_float, case.arrays())))
def test_sixteen_bit_floats_give_what_float32_does_within_their_rounding(case):
    for dtype, tolerance in (np.float16, 1e-2), (ml_dtypes.bfloat16, 6e-2):
        narrow = [array.astype(dtype) if is_float(array) else array for array in case.arrays()]
        wide = [array.astype(np.float32) if is_float(array) else array for array in narrow]
        got = case.run(*narrow)
        assert_close(got, case.run(*wide), tolerance)
        if has_gradient(case):
            gradients = gradient_of(case.run)(*narrow)
            assert {gradient.dtype for gradient in gradients} == {np.dtype(dtype).name}
