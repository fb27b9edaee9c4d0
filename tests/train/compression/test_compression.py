"""`headrace model quantize` and `headrace model prune`, judged by ONNX's own checker and evaluator."""

import numpy as np
import onnx
import pytest
from command import failure, lines, pipeline, run
from onnx.numpy_helper import to_array
from onnx.reference import ReferenceEvaluator
from onnx_files import linear, model_of, node, port, saved
from training import idx_folder, recipe

RANDOM = np.random.default_rng(1)
ROWS = RANDOM.normal(size=(24, 3, 8, 8)).astype("float32")


def normal(*shape):
    return (RANDOM.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype("float32")


def residual_network(**changes):
    nodes = [
        node("Conv", "x stem stem_bias", "a", pads=[1] * 4),
        node("BatchNormalization", "a gain bias mean variance", "b", epsilon=0.5),
        node("Relu", "b", "c"),
        node("MaxPool", "c", "d", kernel_shape=[2, 2], strides=[2, 2]),
        node("Conv", "d depthwise", "e", pads=[1] * 4, group=8),
        node("Add", "e d", "f"),
        node("Clip", "f zero six", "g"),
        node("GlobalAveragePool", "g", "h"),
        node("Flatten", "h", "i"),
        node("MatMul", "i hidden", "j"),
        node("Add", "j bias", "k"),
        node("Tanh", "k", "l"),
        node("Gemm", "l head head_bias", "y", transB=1),
    ]
    return model_of(nodes, [port("x", ["batch", 3, 8, 8])], [port("y", ["batch", 5])], WEIGHTS | changes, 19)


WEIGHTS = {
    **{name: normal(8) for name in ("stem_bias", "gain", "bias", "mean")},
    **{
        "stem": normal(8, 3, 3, 3),
        "depthwise": normal(8, 1, 3, 3),
        "hidden": normal(8, 8),
        "head": normal(5, 8),
    },
    **{"variance": normal(8) ** 2, "head_bias": normal(5), "zero": np.float32(0), "six": np.float32(6)},
}


def rows_at(folder, rows=ROWS, *stages, **columns):
    inputs = []
    for name, values in {"x": rows, **columns}.items():
        np.save(folder / f"{name}.npy", values)
        inputs.append({"source": {"op": "npy", "path": f"{name}.npy", "column": name}})
    source = {"op": "zip", "inputs": inputs} if columns else inputs[0]["source"]
    return pipeline(folder / "rows.json", source, *(stages or [{"op": "batch", "size": 10}]))


def evaluated(path, rows=ROWS):
    return ReferenceEvaluator(str(path)).run(None, {"x": rows})[0]


def weights_of(path):
    return {tensor.name: to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def quantized(folder, model, rows, *flags):
    flags = "--calibrate", rows, "--json", "--force", *flags
    return lines("model", "quantize", saved(model, folder / "m.onnx"), folder / "q.onnx", *flags)[0]


def test_the_file_is_standard_and_its_report_is_true(tmp_path):
    labels = np.arange(len(ROWS)) % 5
    report = quantized(tmp_path, residual_network(), rows_at(tmp_path, label=labels))
    onnx.checker.check_model(tmp_path / "q.onnx", full_check=True)
    before, after = evaluated(tmp_path / "m.onnx"), evaluated(tmp_path / "q.onnx")
    change = np.linalg.norm(after - before) / np.linalg.norm(before)
    assert 0 < change < 0.02
    assert report["output_change"] == pytest.approx(change, rel=0.1)
    assert (report["rows"], report["batch"]) == (24, 10)
    for side, scores, path in ("before", before, "m.onnx"), ("after", after, "q.onnx"):
        assert report[side]["accuracy"] == pytest.approx(np.mean(scores.argmax(1) == labels), abs=1e-5)
        assert report[side]["parameter_bytes"] == sum(w.nbytes for w in weights_of(tmp_path / path).values())
    run("predict", tmp_path / "q.onnx", "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy")
    assert np.median(np.abs(np.load(tmp_path / "y.npy") - after)) < 1e-6  # a rare half rounds the other way


def test_values_between_layers_are_quantised_after_their_activations(tmp_path):
    quantized(tmp_path, residual_network(), rows_at(tmp_path))
    nodes = onnx.load(tmp_path / "q.onnx").graph.node
    scales = {n.input[0]: n.input[1] for n in nodes if n.op_type == "QuantizeLinear"}
    assert list(scales) == ["x", "c", "d", "e", "g", "h", "i", "l"]
    assert (scales["d"], scales["i"]) == (scales["c"], scales["h"])
    assert "BatchNormalization" not in [n.op_type for n in nodes]
    assert {w.dtype.name for w in weights_of(tmp_path / "q.onnx").values() if w.ndim > 1} == {"int8"}


def test_levels_span_the_rows_that_were_asked_for(tmp_path):
    rows = np.float32([[-1, 4.1], [0, 2], [500, 0]])
    quantized(tmp_path, linear(), rows_at(tmp_path, rows), "--rows", 2)
    weights = weights_of(tmp_path / "q.onnx")
    assert (weights["x.scale"], weights["x.zero"]) == (pytest.approx(0.02), 50)
    np.testing.assert_allclose(weights["w.scale"], np.float32([1, 2, 3]) / 127, rtol=1e-6)
    assert weights["w.int8"].tolist() == [[127, 127, 127], [-127, 0, 42]]


def test_a_dead_filter_keeps_its_bias(tmp_path):
    head = WEIGHTS["head"] * np.float32([[0], [1e-30], [1], [1], [1]])
    quantized(tmp_path, residual_network(head=head), rows_at(tmp_path))
    np.testing.assert_allclose(evaluated(tmp_path / "q.onnx")[0, :2], WEIGHTS["head_bias"][:2], rtol=1e-5)


def test_threads_change_nothing(tmp_path):
    files = []
    for threads in 1, 3:
        quantized(tmp_path, residual_network(), rows_at(tmp_path), "--threads", threads)
        files.append((tmp_path / "q.onnx").read_bytes())
    assert files[0] == files[1]


def test_padding_is_not_calibrated_on(tmp_path):
    weights = []
    for pad in False, True:
        rows = rows_at(tmp_path, ROWS, {"op": "batch", "size": 23, "pad": pad})
        quantized(tmp_path, residual_network(), rows)
        weights.append(weights_of(tmp_path / "q.onnx"))
    np.testing.assert_equal(*weights)


def test_a_run_is_calibrated_on_its_train_split_and_keeps_its_preprocessing(tmp_path):
    data, model = idx_folder(tmp_path / "data"), tmp_path / "q.onnx"
    run(
        "train",
        recipe(tmp_path / "r.json", epochs=4),
        "--data",
        data,
        "--out",
        tmp_path / "run",
        "--no-record",
    )
    (report,) = lines("model", "quantize", tmp_path / "run", model, "--calibrate", data, "--json")
    assert (report["rows"], report["after"]["accuracy"]) == (30, 1)
    assert len(lines("predict", model, "--data", data)) == 30
    train_only = idx_folder(tmp_path / "other", test=1)
    run("model", "quantize", tmp_path / "run", tmp_path / "again.onnx", "--calibrate", train_only)
    assert (tmp_path / "again.onnx").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    ("model", "rows", "words"),
    [
        (linear(), np.float32([[1, np.nan]]), '"x" is NaN or infinite in one of rows 0 to 0'),
        (linear(), np.float32([[1, 2, 3]]), 'the input "x" is float32 [1, 3]'),
        (
            residual_network(head=np.full((5, 8), np.inf, "float32")),
            ROWS,
            'a weight of "y" is NaN or infinite',
        ),
        (
            model_of([node("Relu", "x", "y")], [port("x", [1])], [port("y", [1])]),
            ROWS,
            "no convolution or dense",
        ),
        (
            model_of([node("Relu", "x", "y")], [port("x", [1])], [port("y", [1])], opset=11),
            ROWS,
            "it has opset 11",
        ),
    ],
    ids=range(5),
)
def test_what_cannot_be_quantised_is_refused_and_leaves_no_file(tmp_path, model, rows, words):
    files = saved(model, tmp_path / "m.onnx"), tmp_path / "q.onnx"
    assert words in failure("model", "quantize", *files, "--calibrate", rows_at(tmp_path, rows))
    assert not files[1].exists()


def test_wrong_usage_is_named(tmp_path):
    files = saved(linear(), tmp_path / "m.onnx"), tmp_path / "q.onnx"
    assert "needs --calibrate" in failure("model", "quantize", *files, status=2)
    unbatched = rows_at(tmp_path, ROWS, {"op": "take", "count": 3})
    assert "needs a batch stage" in failure("model", "quantize", *files, "--calibrate", unbatched, status=2)
    assert "needs --sparsity" in failure("model", "prune", *files, status=2)
    assert "less than 1" in failure("model", "prune", *files, "--sparsity", 1, status=2)


def test_pruning_clears_the_smallest_weights_of_each_layer_and_nothing_else(tmp_path):
    hidden = np.sign(WEIGHTS["hidden"])  # all of one size
    files = saved(residual_network(hidden=hidden), tmp_path / "m.onnx"), tmp_path / "p.onnx"
    (report,) = lines("model", "prune", *files, "--sparsity", 0.25, "--eval", rows_at(tmp_path), "--json")
    before, after = map(weights_of, files)
    for name, weight in before.items():
        want = weight.flatten()
        if weight.ndim > 1:
            want[np.argsort(np.abs(want), kind="stable")[: weight.size // 4]] = 0
        np.testing.assert_array_equal(after[name].flatten(), want)
    assert (
        report["after"]["zero_parameters"] - report["before"]["zero_parameters"] == (216 + 72 + 64 + 40) / 4
    )
    assert report["after"]["parameter_bytes"] == report["before"]["parameter_bytes"]
    assert report["after"]["accuracy"] is None
    same = np.mean(evaluated(files[0]).argmax(1) == evaluated(files[1]).argmax(1))
    assert report["same_class"] == pytest.approx(same, abs=1e-5)
    assert "No rows were run" in run("model", "prune", *files, "--sparsity", 0.5, "--force").stdout
