"""Reading ONNX files. The operators are checked against ONNX's own cases in tests/conformance."""

import json

import numpy as np
import onnx
import pytest
from command import DATA, failure, lines, needs, run
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_files import WEIGHT, linear, model_of, node, port, saved, with_external_weight
from training import idx_folder, read_checkpoint, recipe

X = np.float32([[1, 2], [3, 1]])


def predicted(model, folder, x=X):
    np.save(folder / "x.npy", x)
    run("predict", model, "--input", folder / "x.npy", "--output", folder / "y.npy")
    return np.load(folder / "y.npy")


def test_a_real_file_gives_its_recorded_output(tmp_path):
    folder = needs(DATA / "training-files")
    x, y = (
        numpy_helper.to_array(onnx.load_tensor(folder / f"conv2d_{end}_0.pb")) for end in ("input", "output")
    )
    np.testing.assert_allclose(predicted(folder / "conv2d.onnx", tmp_path, x), y, atol=1e-6)


def test_shapes_are_computed_from_the_input(tmp_path):
    nodes = [
        node("Shape", "x", "shape"),
        node("Gather", "shape last", "width"),
        node("Div", "width two", "half"),
        node("Concat", "rest two half", "target", axis=0),
        node("Reshape", "x target", "pairs"),
        node("Slice", "pairs last start one last", "swapped"),
        node("Softmax", "swapped", "y"),
    ]
    lists = {"last": [-1], "rest": [-1], "two": [2], "one": [1], "start": [-9]}
    model = model_of(nodes, [port("x", ["n", "width"])], [port("y", None)], lists)
    for shape in (3, 4), (1, 10):
        x = np.random.default_rng(0).normal(size=shape).astype("float32")
        (want,) = ReferenceEvaluator(model).run(None, {"x": x})
        np.testing.assert_allclose(predicted(saved(model, tmp_path / "m.onnx"), tmp_path, x), want, rtol=1e-5)


def test_a_negative_pad_cuts(tmp_path):
    ports = [port("x", [2, 2])], [port("y", None)]
    model = model_of([node("Pad", "x pads", "y")], *ports, {"pads": [0, -1, -1, 2]})
    assert predicted(saved(model, tmp_path / "m.onnx"), tmp_path).tolist() == [[2, 0, 0]]


def test_the_last_update_of_a_place_stays(tmp_path):
    ports = [port("x", [2, 2])], [port("y", None)]
    weights = {"places": [[1], [-1]], "updates": np.float32([[np.nan, 6], [7, 8]])}
    model = model_of([node("ScatterND", "x places updates", "y")], *ports, weights)
    assert predicted(saved(model, tmp_path / "m.onnx"), tmp_path).tolist() == [[1, 2], [7, 8]]


@pytest.mark.parametrize(
    ("operator", "cause"),
    [
        (node("Gelu", "x", "y", approximate="sigmoid"), "the only approximation supported is tanh"),
        (node("DepthToSpace", "x", "y", blocksize=1, mode="dcr"), "only the modes DCR and CRD"),
        (node("GRU", "x x x", "y", direction="backward"), '"direction" is unknown'),
        (node("MaxPool", "x", "y"), '"kernel_shape" is missing'),
    ],
    ids=["Gelu", "DepthToSpace", "GRU", "MaxPool"],
)
def test_an_unknown_or_missing_setting_is_not_guessed(tmp_path, operator, cause):
    model = model_of([operator], [port("x", None)], [port("y", None)], opset=20)
    np.save(tmp_path / "x.npy", np.ones((1, 3, 1), np.float32))
    assert cause in failure("predict", saved(model, tmp_path / "m.onnx"), "--input", tmp_path / "x.npy")


@pytest.mark.parametrize("linear_before_reset", [0, 1])
def test_a_gru_stops_at_the_length_of_each_sequence(tmp_path, linear_before_reset):
    shapes = {"x": (4, 2, 2), "w": (1, 9, 2), "r": (1, 9, 3), "b": (1, 18)}
    generator = np.random.default_rng(0)
    weights = {name: generator.normal(size=shape).astype("float32") for name, shape in shapes.items()}
    x = weights.pop("x")

    def gru(inputs, **more):
        nodes = [node("GRU", inputs, "y", hidden_size=3, linear_before_reset=linear_before_reset)]
        return model_of(nodes, [port("x", x.shape)], [port("y", None)], weights | more)

    (want,) = ReferenceEvaluator(gru("x w r b")).run(None, {"x": x})
    want[2:, :, 1] = 0
    model = saved(gru("x w r b lengths", lengths=np.int32([4, 2])), tmp_path / "m.onnx")
    np.testing.assert_allclose(predicted(model, tmp_path, x), want, atol=1e-5)


def test_inspect_counts(tmp_path):
    (report,) = lines("model", "inspect", saved(linear(), tmp_path / "m.onnx"), "--json")
    assert report["inputs"] == [{"name": "x", "dtype": "float32", "shape": ["batch", 2]}]
    assert (report["parameters"], report["parameter_bytes"], report["multiply_adds"]) == (6, 24, 6)
    assert (report["operators"], report["unsupported"]) == ({"MatMul": 1, "Relu": 1}, {})


def test_every_unsupported_operator_is_named_at_once(tmp_path):
    nodes = [
        node("Det", "x", "a"),
        node("Det", "a", "b"),
        node("Relu", "b", "c", domain="com.example"),
        node("Add", "c c", "y", broadcast=1),
    ]
    path = saved(model_of(nodes, [port("x", [2, 2])], [port("y", [])]), tmp_path / "m.onnx")
    (report,) = lines("model", "inspect", path, "--json")
    assert report["unsupported"] == {"Det": 2, "com.example.Relu": 1, 'Add with "broadcast"': 1}
    message = 'these operators are not supported: Det, com.example.Relu, Add with "broadcast"'
    assert message in failure("predict", path, "--input", "x.npy")
    assert message in failure("model", "convert", path, tmp_path / "copy.onnx")


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    whole = linear().SerializeToString()
    for length in range(0, len(whole), 7):
        (tmp_path / "m.onnx").write_bytes(whole[:length])
        assert "cut off" in failure("model", "inspect", tmp_path / "m.onnx")


def damaged(change):
    model = linear()
    change(model.graph)
    return model


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (
            damaged(lambda g: g.initializer[0].dims.append(2**30)),
            "is float32 [2, 3, 1073741824], but holds 24 bytes",
        ),
        (damaged(lambda g: g.initializer[0].dims.extend([2**62, 2**62])), "its shape is too large"),
        (damaged(lambda g: g.initializer[0].ClearField("raw_data")), "but holds 0 elements"),
        (
            damaged(lambda g: setattr(g.initializer[0], "data_type", 8)),
            "the type numbered 8 is not supported",
        ),
        (damaged(lambda g: g.node.reverse()), 'reads "product", which nothing before it makes'),
        (damaged(lambda g: g.node.append(g.node[1])), '"y" is made twice'),
        (damaged(lambda g: g.node.pop()), 'nothing makes the output "y"'),
        (damaged(lambda g: g.node[1].input.append("x")), "y: Relu: it cannot take 2 inputs"),
        (with_external_weight("../w.bin"), "outside the model's folder"),
        (with_external_weight("link.bin"), "outside the model's folder"),
        (with_external_weight("inner/../../w.bin"), "outside the model's folder"),
        (with_external_weight("short.bin"), "ends before the 24 bytes from 0"),
        (with_external_weight("short.bin", offset=2**63), "ends before"),
        (with_external_weight("short.bin", offset=-1), '"-1" is no place in a file'),
        (with_external_weight("short.bin", length=8), "but holds 8 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_inconsistent_file_is_refused_with_the_cause(tmp_path, model, cause):
    (folder := tmp_path / "model").mkdir()
    (tmp_path / "w.bin").write_bytes(WEIGHT.tobytes())
    (folder / "link.bin").symlink_to(tmp_path / "w.bin")
    (folder / "short.bin").write_bytes(bytes(8))
    np.save(tmp_path / "x.npy", X)
    message = failure("predict", saved(model, folder / "m.onnx"), "--input", tmp_path / "x.npy")
    assert "m.onnx" in message
    assert cause in message


def test_external_data_is_read_only_by_a_relative_location(tmp_path):
    (tmp_path / "w.bin").write_bytes(bytes(5) + WEIGHT.tobytes())
    path = saved(with_external_weight("w.bin", offset=5, length=24), tmp_path / "m.onnx")
    assert predicted(path, tmp_path).tolist() == [[0, 2, 5], [2, 6, 10]]
    saved(with_external_weight(tmp_path / "w.bin", offset=5), path)
    assert "outside the model's folder" in failure("model", "inspect", path)


def test_a_message_that_swells_in_memory_is_refused(tmp_path):
    nodes = b"\x0a\x00" * 2_000_000
    (tmp_path / "m.onnx").write_bytes(b"\x3a\x80\x92\xf4\x01" + nodes)
    assert "times its size in memory" in failure("model", "inspect", tmp_path / "m.onnx")


def test_an_imported_graph_is_trained_under_a_new_head(tmp_path):
    start = np.random.default_rng(0).normal(0, 0.1, (64, 8)).astype("float32")
    nodes = [
        node("Flatten", "x", "flat"),
        node("MatMul", "flat /body/w", "product"),
        node("Clip", "product low", "features"),
        node("Det", "features", "y"),
    ]
    weights = {"/body/w": start, "low": np.float32(0)}
    saved(model_of(nodes, [port("x", ["n", 1, 8, 8])], [port("y", None)], weights), tmp_path / "m.onnx")
    layers = [{"op": "imported", "path": "m.onnx", "output": "features"}, {"op": "dense", "units": 3}]
    path = recipe(tmp_path / "recipe.json", layers=layers, epochs=6)
    data = idx_folder(tmp_path / "data")
    report = lines("train", path, "--data", data, "--out", tmp_path / "run", "--json")[-1]
    assert report["accuracy"] == 1
    trained, _ = read_checkpoint(tmp_path / "run/checkpoint.safetensors")
    assert trained.keys() == {"0.|body|w", "1.weight", "1.bias"}
    assert 0.01 < np.abs(trained["0.|body|w"] - start).max() < 1
    assert np.corrcoef(trained["0.|body|w"].ravel(), start.ravel())[0, 1] > 0.5

    layers[0]["output"] = "feature"
    path.write_text(json.dumps({**json.loads(path.read_text()), "layers": layers}))
    assert 'no node makes "feature"' in failure(
        "train", path, "--data", data, "--out", tmp_path / "run", status=2
    )
