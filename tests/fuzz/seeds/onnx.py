"""ONNX's own small cases, with their inputs after the first made constants."""

import warnings

import numpy as np
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

LARGEST = 3000


def seeds():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases(None)
    for case in cases:
        for port, value in list(zip(case.model.graph.input, case.data_sets[0][0], strict=True))[1:]:
            if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
                case.model.graph.initializer.append(numpy_helper.from_array(value, port.name))
        if case.model.ByteSize() <= LARGEST:
            yield case.model.SerializeToString()
