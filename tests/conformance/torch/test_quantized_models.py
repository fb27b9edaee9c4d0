"""Quantised ONNX files, both ways between Headrace and ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
import torch
import torchvision
from command import pipeline, run
from onnxruntime import quantization

ROWS = np.random.default_rng(0).normal(size=(8, 3, 64, 64)).astype("float32")


class Rows(quantization.CalibrationDataReader):
    def __init__(self):
        self.batches = iter([{"x": ROWS}])

    def get_next(self):
        return next(self.batches, None)


def on_onnx_runtime(path):
    """Without its optimisations, since its 8-bit products saturate on processors without VNNI."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, {"x": ROWS})[0]


def distance(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


@pytest.mark.parametrize("quantizer", ["headrace", "onnxruntime"])
def test_both_run_a_quantised_resnet_alike(quantizer, tmp_path):
    torch.manual_seed(0)
    model, quantized = tmp_path / "float32.onnx", tmp_path / "int8.onnx"
    network = torchvision.models.resnet18().eval()
    names = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(network, (torch.from_numpy(ROWS),), model, dynamo=False, opset_version=17, **names)
    np.save(tmp_path / "x.npy", ROWS)
    if quantizer == "headrace":
        source = {"op": "npy", "path": "x.npy", "column": "x"}
        rows = pipeline(tmp_path / "rows.json", source, {"op": "batch", "size": 8})
        run("model", "quantize", model, quantized, "--calibrate", rows)
    else:
        quantization.quantize_static(model, quantized, Rows(), per_channel=True)
    run("predict", quantized, "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy")
    ours = np.load(tmp_path / "y.npy")
    # A value that rounds the other way changes how later ones round, by as much as quantising does at most.
    assert distance(ours, on_onnx_runtime(quantized)) < 0.02
    assert distance(ours, on_onnx_runtime(model)) < 0.03
    assert quantized.stat().st_size < 0.26 * model.stat().st_size
