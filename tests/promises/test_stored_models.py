"""Model files with our metadata, a quantised model, and a dump."""

import numpy as np
import pytest
from command import failure, lines, run
from stored import CLASSES, INPUTS, RECORDS, STOPPED_AFTER, STORED, copy_of, patch, scores, trained
from training import write_checkpoint

SCORES = scores(trained(STOPPED_AFTER)[0])


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("run_1", 1e-5),
        ("checkpoint_2", 1e-5),
        ("models_1/model.onnx", 1e-5),
        ("models_1/model.mindir", 1e-5),
        ("models_1/int8.onnx", 0.02),
    ],
)
def test_a_model_predicts_with_its_own_preprocessing_and_classes(name, tolerance):
    predictions = lines("predict", STORED / name, "--data", RECORDS)
    got = [{each["class"]: each["score"] for each in line["top"]} for line in predictions]
    assert got == [pytest.approx(dict(zip(CLASSES, row, strict=True)), abs=tolerance) for row in SCORES]


def test_the_quantised_model_is_one():
    (report,) = lines("model", "inspect", STORED / "models_1" / "int8.onnx", "--json")
    assert report["operators"]["QuantizeLinear"] >= 1


@pytest.mark.parametrize("name", ["model.onnx", "model.mindir"])
@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"headrace_metadata\x12\x01", "its metadata has version 2"),
        (b'{"version":', "its preprocessing was saved by a later Headrace"),
    ],
)
def test_a_model_of_a_later_version(tmp_path, name, start, message):
    model = copy_of("models_1", tmp_path) / name
    patch(model, start + b"1", start + b"2")
    assert message in failure("predict", model, "--data", RECORDS)


def test_a_dump_agrees_with_the_arithmetic_and_with_a_new_one(tmp_path):
    dump = STORED / "dump_1" / "model.dump"
    worked_out = write_checkpoint(tmp_path / "layers.safetensors", {"head": SCORES})
    (report,) = lines("model", "compare", dump, worked_out, "--tolerance", 1e-5, "--json")
    assert [layer["name"] for layer in report["layers"]] == ["head"]

    np.save(tmp_path / "x.npy", INPUTS)
    run(
        "model",
        "dump",
        STORED / "models_1" / "model.onnx",
        tmp_path / "new.dump",
        "--input",
        tmp_path / "x.npy",
    )
    (report,) = lines("model", "compare", dump, tmp_path / "new.dump", "--json")
    assert report["unmatched"] == [0, 0]
    assert b'"headrace_dump":"1"' in (tmp_path / "new.dump").read_bytes()


def test_a_dump_of_a_later_version(tmp_path):
    dump = copy_of("dump_1", tmp_path) / "model.dump"
    patch(dump, b'"headrace_dump":"1"', b'"headrace_dump":"2"')
    assert "the dump has version 2" in failure("model", "compare", dump, dump)
