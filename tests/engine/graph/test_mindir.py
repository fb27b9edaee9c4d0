"""MindIR without MindSpore; tests/conformance/mindspore has the exchange with it."""

import numpy as np
import pytest
from command import DATA, failure, lines, needs, run
from onnx_files import model_of, node, port, saved
from training import layers, recipe, write_checkpoint


def field(number, payload):
    assert len(payload) < 1 << 14
    return bytes([number << 3 | 2, len(payload) & 127 | 128, len(payload) >> 7]) + payload


VECTOR = b"\x08\x02\x10\x01"  # float32 [2]


def model(path, weight, *ops, result_type=VECTOR):
    """In the old style: each operator takes the last result and the weight."""
    graph = field(3, field(7, b"g:w") + weight) + field(5, field(1, b"g:0") + field(2, VECTOR))
    result = field(5, field(15, b"shape:shape1,") + field(12, result_type))
    for index, op in enumerate(ops):
        links = field(1, b"g:%d" % index) + field(1, b"g:w") + field(2, b"g:%d" % (index + 1))
        graph += field(1, links + field(4, op) + result)
    path.write_bytes(field(2, b"MindSpore") + field(7, graph + field(6, field(1, b"g:%d" % len(ops)))))
    return path


def external(location):
    return VECTOR + field(12, field(1, location) + b"\x10\x04\x18\x08")


def predict(path, x, *flags):
    np.save(path.with_name("x.npy"), x)
    run("predict", path, "--input", path.with_name("x.npy"), "--output", path.with_name("y.npy"), *flags)
    return np.load(path.with_name("y.npy"))


@pytest.mark.parametrize(
    ("name", "shape"), [("add", [2, 2]), ("ori_net", [1, 10]), ("old_version_mindir_2", [1, 4])]
)
def test_the_samples(name, shape):
    (report,) = lines("model", "inspect", needs(DATA / f"training-files/{name}.mindir"), "--json")
    assert [output["shape"] for output in report["outputs"]] == [shape]
    assert not report["unsupported"]
    assert not report.get("problem")


def test_every_unsupported_operator_is_listed(tmp_path):
    path = model(tmp_path / "a.mindir", VECTOR + field(9, bytes(8)), b"Zeta", b"Add", b"Igamma", b"Zeta")
    (report,) = lines("model", "inspect", path, "--json")
    assert report["unsupported"] == {"mindspore.Zeta": 2, "mindspore.Igamma": 1}


def test_an_operator_that_gives_a_type_that_we_lack_is_unsupported(tmp_path):
    complex64 = b"\x08\x02\x10\x0e"
    path = model(tmp_path / "a.mindir", VECTOR + field(9, bytes(8)), b"Cast", result_type=complex64)
    (report,) = lines("model", "inspect", path, "--json")
    assert report["unsupported"] == {"mindspore.Cast": 1}


def test_weights_in_another_file_stay_in_the_folder(tmp_path):
    inner = tmp_path / "inner"
    inner.mkdir()
    for folder in tmp_path, inner:
        (folder / "data").write_bytes(np.float32([0, 3, 4]).tobytes())
    (inner / "link").symlink_to(tmp_path / "data")
    path = inner / "a.mindir"
    assert predict(model(path, external(b"data"), b"Mul"), np.float32([2, 5])).tolist() == [6, 20]
    for location in b"../data", b"link":
        assert "folder" in failure("model", "inspect", model(path, external(location), b"Mul"))


def test_a_damaged_file(tmp_path):
    path = model(tmp_path / "a.mindir", VECTOR + field(9, bytes(7)), b"Add")
    assert 'weight "w": it is float32 [2], but holds 7 bytes' in failure("model", "inspect", path)
    path.write_bytes(path.read_bytes()[:-3])
    assert "cut off" in failure("model", "inspect", path)


def test_a_round_trip(tmp_path):
    rng = np.random.default_rng(0)
    shapes = {"0.weight": (4, 1, 3, 3), "0.bias": (4,), "4.weight": (3, 64), "4.bias": (3,)}
    weights = write_checkpoint(
        tmp_path / "w", {name: rng.normal(size=shape) for name, shape in shapes.items()}
    )
    path = recipe(tmp_path / "r.json", layers=layers())
    run("model", "convert", weights, tmp_path / "a.onnx", "--recipe", path, "--shape", "1,1,8,8")
    run("model", "convert", tmp_path / "a.onnx", tmp_path / "a.mindir", "--fixed-shape", "2,1,8,8")
    x = rng.normal(size=(2, 1, 8, 8)).astype(np.float32)
    np.testing.assert_allclose(predict(tmp_path / "a.mindir", x), predict(tmp_path / "a.onnx", x), atol=1e-4)


def test_an_empty_slice_with_a_step_stays_empty(tmp_path):
    nodes = [node("Slice", "x zero zero zero two", "none"), node("Concat", "none x", "y", axis=0)]
    weights = {"zero": np.int64([0]), "two": np.int64([2])}
    path = saved(model_of(nodes, [port("x", [4])], [port("y", [4])], weights), tmp_path / "a.onnx")
    run("model", "convert", path, tmp_path / "a.mindir")
    assert predict(tmp_path / "a.mindir", np.float32([1, 2, 3, 4])).tolist() == [1, 2, 3, 4]
