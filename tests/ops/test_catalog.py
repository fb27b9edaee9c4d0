"""What `headrace ops` finds by trying each operator agrees with what the cases do with it."""

import numpy as np
from command import lines
from operators import all_cases, gradient_of, is_float

(ENTRIES,) = lines("ops", "--json")
FACTS = {entry["name"]: entry for entry in ENTRIES}
CASES = [case for case in all_cases() if case.inputs and not case.large]


def test_each_case_has_an_input_of_a_listed_type():
    unlisted = [
        case.op for case in CASES if not {a.dtype.name for a in case.arrays()} & set(FACTS[case.op]["types"])
    ]
    assert unlisted == []


def test_a_gradient_is_listed_where_a_case_has_one_that_is_not_zero():
    def has_slope(case):
        arrays = case.arrays()
        if not case.gradients or not any(map(is_float, arrays)) or not any(map(is_float, case.run(*arrays))):
            return False
        return any(np.any(gradient.numpy()) for gradient in gradient_of(case.run)(*arrays))

    sloped = {case.op for case in CASES if has_slope(case)}
    listed = {case.op for case in CASES if FACTS[case.op]["gradient"]}
    assert listed - sloped <= {"cast"}  # its cases take no gradient
    assert sloped <= listed
