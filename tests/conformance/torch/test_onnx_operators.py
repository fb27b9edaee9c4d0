"""ONNX's own cases for each operator: we give the expected values, or refuse with a cause."""

import warnings

import numpy as np
import onnx
import pytest
from binding import hr
from command import ROOT
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = [
        case
        for case in collect_testcases(None)
        if "_expanded" not in case.name or "attention" not in case.name
    ]

# These must be constants, which is how exporters write them. ONNX's cases make everything an input.
SETTINGS = {
    **dict.fromkeys(["ConstantOfShape", "Range"], 0),
    **dict.fromkeys(["Reshape", "Squeeze", "Unsqueeze", "Expand", "Tile", "Split", "Pad", "Slice"], 1),
    **dict.fromkeys(["TopK", "CumSum", "Resize", "Dropout"], 1),
}


def with_constant_settings(case):
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    given, expected = case.data_sets[0]
    op = model.graph.node[0].op_type
    first = 1 if op.startswith("Reduce") else SETTINGS.get(op, len(given))
    for port, value in list(zip(model.graph.input, given, strict=True))[first:]:
        model.graph.initializer.append(numpy_helper.from_array(as_array(value), port.name))
    return model, given[:first], expected


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def outcome_of(case, path):
    """The operator of a case that passed; None for one that was refused."""
    model, given, expected = with_constant_settings(case)
    onnx.save(model, path)
    try:
        net = hr.Net(path)
        results = net(*(hr.Tensor(as_array(x), as_array(x).dtype) for x in given))
    except hr.Error as refusal:
        assert str(path) in str(refusal)
        return None
    results = results if isinstance(results, tuple) else (results,)
    for got, want in zip(results, map(as_array, expected), strict=True):
        assert (got.numpy().dtype, got.shape) == (want.dtype, want.shape), case.name
        tolerance = {"float16": 5e-3, "bfloat16": 4e-2}.get(want.dtype.name, 1e-4)
        np.testing.assert_allclose(
            got.numpy().astype(float), want.astype(float), 10 * tolerance, tolerance, err_msg=case.name
        )
    return model.graph.node[0].op_type


@pytest.fixture(scope="module")
def passed():
    return []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_passes_or_is_refused(case, tmp_path, passed):
    passed.append(outcome_of(case, tmp_path / "case.onnx"))


def test_each_operator_that_the_manual_lists_passed_a_case(passed):
    listed = (
        (ROOT / "docs/model-files.md")
        .read_text()
        .split("<!-- operators -->")[1]
        .replace(",", " ")
        .replace(".", " ")
        .split()
    )
    print(f"{len(list(filter(None, passed)))} of {len(passed)} cases passed")
    assert len(listed) > 90
    assert set(listed) <= set(passed)
