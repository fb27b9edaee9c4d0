"""`headrace predict`, `model convert`, `model dump` and `model compare`."""

import json
import resource
import subprocess

import numpy as np
import onnx
import pytest
from command import BUILD, failure, lines, pipeline, run
from onnx.reference import ReferenceEvaluator
from onnx_files import WEIGHT, linear, model_of, node, port, saved
from PIL import Image
from training import idx_folder, photo_folder, pictures, read_checkpoint, recipe, stages, write_checkpoint

ROWS = np.random.default_rng(0).normal(size=(70, 2))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    flags = "--data", idx_folder(folder / "data"), "--out", folder / "run", "--no-record"
    run("train", recipe(folder / "recipe.json", epochs=4), *flags)
    run("model", "convert", folder / "run", folder / "model.onnx")
    return folder


def scores_of(trained, images):
    batch = images[:, None].astype("float32") / 255
    return ReferenceEvaluator(str(trained / "model.onnx")).run(None, {"image": batch})[0]


@pytest.mark.parametrize("batch", ["batch", "n", 1, 16, 70, 100])
def test_any_number_of_rows_runs_whatever_the_batch_of_the_file(tmp_path, batch):
    np.save(tmp_path / "x,1.npy", ROWS)
    run(
        "predict",
        saved(linear(batch), tmp_path / "m.onnx"),
        "--input",
        tmp_path / "x,1.npy",
        "--output",
        tmp_path / "y.npy",
    )
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), np.maximum(ROWS @ WEIGHT, 0), atol=1e-5)


def test_an_output_that_is_not_a_file_is_not_removed_when_writing_fails(tmp_path):
    np.save(tmp_path / "x.npy", ROWS)
    (tmp_path / "y.npy").symlink_to("/dev/full")
    flags = "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy"
    assert "No space left" in failure("predict", saved(linear(), tmp_path / "m.onnx"), *flags)
    assert (tmp_path / "y.npy").is_symlink()


def test_an_old_output_stays_when_writing_fails(tmp_path):
    np.save(tmp_path / "x.npy", ROWS)
    (tmp_path / "y.npy").write_text("old")
    model = saved(linear(), tmp_path / "m.onnx")
    before = sorted(tmp_path.iterdir())
    result = subprocess.run(
        [BUILD / "headrace", "predict", model, "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "y.npy: cannot write: File too large" in result.stderr
    assert (tmp_path / "y.npy").read_text() == "old"
    assert sorted(tmp_path.iterdir()) == before


def test_rows_that_act_on_each_other_are_not_run_in_pieces(tmp_path):
    model = model_of([node("Softmax", "x", "y", axis=0)], [port("x", ["time", 2])], [port("y", ["time", 2])])
    np.save(tmp_path / "x.npy", ROWS)
    run(
        "predict",
        saved(model, tmp_path / "m.onnx"),
        "--input",
        tmp_path / "x.npy",
        "--output",
        tmp_path / "y.npy",
    )
    np.testing.assert_allclose(np.load(tmp_path / "y.npy").sum(0), 1, rtol=1e-5)


def test_an_output_with_the_batch_on_two_axes_is_made_whole(tmp_path):
    ports = [port("x", ["batch", 2])], [port("y", ["batch", "batch"])]
    model = saved(model_of([node("Gemm", "x x", "y", transB=1)], *ports), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", ROWS[:64])
    run("predict", model, "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy")
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), ROWS[:64] @ ROWS[:64].T, atol=1e-5)


def test_rows_that_the_file_does_not_declare_are_not_dropped(tmp_path):
    ports = [port("x", ["batch", 2])], [port("y", ["batch", 2])]
    model = saved(model_of([node("Concat", "x x", "y", axis=0)], *ports), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", ROWS)
    message = failure("predict", model, "--input", tmp_path / "x.npy")
    assert "an output does not have a row for each row of the input" in message


def test_several_inputs_and_outputs(tmp_path):
    ports = [port(name, [2], "int32") for name in ("a", "b", "sum", "product")]
    model = model_of([node("Add", "a b", "sum"), node("Mul", "a b", "product")], ports[:2], ports[2:])
    np.save(tmp_path / "a.npy", [1, 2])
    np.save(tmp_path / "b.npy", [3, 5])
    flags = "--input", f"{tmp_path}/a.npy,{tmp_path}/b.npy", "--output", f"{tmp_path}/s.npy,{tmp_path}/p.npy"
    run("predict", saved(model, tmp_path / "m.onnx"), *flags)
    assert [np.load(tmp_path / name).tolist() for name in ("s.npy", "p.npy")] == [[4, 7], [3, 10]]
    np.save(tmp_path / "b.npy", [3, 2**40])
    assert '"b" has a number that int32 cannot hold' in failure("predict", tmp_path / "m.onnx", *flags)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.zeros((4, 2), "uint8"), '"x" holds uint8, but the model takes float32'),
        (np.zeros((4, 3)), '"x" is float32 [4, 3], but the model takes float32 [?, 2]'),
        (np.zeros((0, 2)), "the array has no rows"),
    ],
)
def test_an_input_that_does_not_fit_is_refused(tmp_path, x, cause):
    np.save(tmp_path / "x.npy", x)
    assert cause in failure("predict", saved(linear(), tmp_path / "m.onnx"), "--input", tmp_path / "x.npy")


def test_an_exported_model_is_valid_and_has_the_trainers_loss(trained):
    onnx.checker.check_model(trained / "model.onnx", full_check=True)
    labels = np.arange(30) % 3
    scores = scores_of(trained, pictures(labels, 30))
    loss = np.mean(np.log(np.exp(scores).sum(1)) - scores[np.arange(30), labels])
    (report,) = lines("eval", trained / "run", "--data", trained / "data", "--json")
    assert report["eval_loss"] == pytest.approx(loss, abs=1e-5)


@pytest.mark.parametrize("model", ["run", "model.onnx"])
def test_a_data_set_goes_through_the_saved_preprocessing(trained, tmp_path, model):
    run("predict", trained / model, "--data", trained / "data", "--output", tmp_path / "y.npy")
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npy"), scores_of(trained, pictures(np.arange(30) % 3, 30)), atol=1e-4
    )


def test_pictures_are_decoded_for_a_model_of_arrays(trained, tmp_path):
    images = pictures([2, 0], seed=1)
    (tmp_path / "inner").mkdir()
    paths = [tmp_path / "a.png", tmp_path / "inner/b.png"]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    printed = lines("predict", trained / "model.onnx", "--pictures", tmp_path, "--top", 2)
    for row, (line, scores) in enumerate(zip(printed, scores_of(trained, images), strict=True)):
        assert (line["row"], line["file_name"]) == (row, str(paths[row]))
        assert [top["label"] for top in line["top"]] == np.argsort(-scores)[:2].tolist()
        assert line["top"][0]["score"] == pytest.approx(scores.max(), abs=1e-4)
    assert len(lines("predict", trained / "model.onnx", "--pictures", paths[1])) == 1
    paths[1].write_bytes(b"no picture")
    assert f"{paths[1]}: row 1" in failure("predict", trained / "model.onnx", "--pictures", tmp_path)


def test_every_row_is_predicted_and_classes_are_named(tmp_path):
    def part(number):
        return stages({"op": "split", "sizes": [0.75, 0.25], "part": number}, decode=True, batch=4)

    data = photo_folder(tmp_path / "data", ["ash", "elm", "oak"])
    path = recipe(
        tmp_path / "recipe.json", pipeline=part(0), eval_pipeline=part(1), epochs=30, learning_rate=0.01
    )
    run("train", path, "--data", data, "--out", tmp_path / "run", "--no-record")
    printed = lines("predict", tmp_path / "run", "--data", data)
    assert [line["top"][0]["class"] for line in printed] == ["ash"] * 4 + ["elm"] * 4 + ["oak"] * 4


def test_a_pipelines_padding_is_left_out(tmp_path):
    np.save(tmp_path / "x.npy", ROWS[:5].astype("float32"))
    source = {"op": "npy", "path": "x.npy", "column": "x"}
    flags = "--pipeline", pipeline(tmp_path / "p.json", source, {"op": "batch", "size": 4, "pad": True})
    model = saved(linear(), tmp_path / "m.onnx")
    assert [line["row"] for line in lines("predict", model, *flags)] == [0, 1, 2, 3, 4]
    run("predict", model, *flags, "--output", tmp_path / "y.npy")
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), np.maximum(ROWS[:5] @ WEIGHT, 0), atol=1e-5)
    assert "holds no preprocessing" in failure("predict", model, "--pictures", tmp_path, status=2)


def test_padding_without_its_marks_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", ROWS[:5].astype("float32"))
    unmarked = {"op": "batch", "size": 4, "pad": True}, {"op": "project", "columns": ["x"]}
    file = pipeline(tmp_path / "p.json", {"op": "npy", "path": "x.npy", "column": "x"}, *unmarked)
    model = saved(linear(), tmp_path / "m.onnx")
    quantize = "model", "quantize", model, tmp_path / "small.onnx", "--calibrate"
    prune = "model", "prune", model, tmp_path / "small.onnx", "--sparsity", 0.5, "--eval"
    for command in ("predict", model, "--pipeline"), quantize, prune:
        message = failure(*command, file, status=2)
        assert 'pipeline: it pads its batches but does not keep the bool column "_valid"' in message


def test_top_does_not_go_with_output(tmp_path):
    flags = "--input", tmp_path / "x.npy", "--top", 2, "--output", tmp_path / "y.npy"
    assert "give one of them" in failure("predict", saved(linear(), tmp_path / "m.onnx"), *flags, status=2)


def test_weights_that_do_not_tell_their_inputs_need_data_or_a_shape(trained, tmp_path):
    weights, metadata = read_checkpoint(trained / "run/checkpoint.safetensors")
    del metadata["inputs"]
    older = write_checkpoint(tmp_path / "older.safetensors", weights, metadata)
    assert 'give "data" or "shape"' in failure("model", "convert", older, tmp_path / "m.onnx", status=2)
    for flags in ("--data", trained / "data"), ("--shape", "1,1,8,8", "--force"):
        run("model", "convert", older, tmp_path / "m.onnx", *flags)
        assert (tmp_path / "m.onnx").read_bytes() == (trained / "model.onnx").read_bytes()
    assert "--force replaces it" in failure("model", "convert", trained / "run", tmp_path / "m.onnx")


def test_compare_names_the_first_layer_that_diverges(tmp_path):
    np.save(tmp_path / "x.npy", np.float32([[1, 0]]))
    other = linear()
    other.graph.initializer[0].raw_data = np.float32([[1, 2, 2], [0, 0, 0]]).tobytes()
    for name, model in ("one", linear()), ("other", other):
        run(
            "model", "dump", saved(model, tmp_path / "m.onnx"), tmp_path / name, "--input", tmp_path / "x.npy"
        )
    assert list(read_checkpoint(tmp_path / "one")[0]) == ["product", "y"]
    dumps = tmp_path / "one", tmp_path / "other"
    first = lines("model", "compare", *dumps, "--json", status=1)[0]["first_diverging"]
    assert (first["name"], first["largest_error"], first["largest_value"]) == ("product", 1, 3)
    assert first["cosine"] == pytest.approx(11 / (14**0.5 * 3))
    assert 'diverges is "product": cosine 0.97995' in failure("model", "compare", *dumps)
    assert "2 compared" in run("model", "compare", *dumps, "--tolerance", 0.4).stdout


def test_compare_matches_a_layer_with_its_last_value(tmp_path):
    ours = {
        "/a.0/Conv": np.ones(2),
        "/a.0/Relu": np.zeros(2),
        "/b/Add": np.float32([np.nan, 1]),
        "/c/Add": np.ones(1),
    }
    theirs = {"b": np.ones(2), "a.0": np.zeros(2), "c": np.ones(2), "d": np.ones(2)}
    dumps = write_checkpoint(tmp_path / "theirs", theirs), write_checkpoint(tmp_path / "ours", ours)
    report = json.loads(run("model", "compare", *dumps, "--json", status=1).stdout)
    assert [(layer["name"], layer["diverges"]) for layer in report["layers"]] == [
        ("a.0", False),
        ("b", True),
        ("c", True),
    ]
    assert report["unmatched"] == [1, 1]
    alone = write_checkpoint(tmp_path / "alone", {"z": np.ones(1)})
    assert "no layer in common" in failure("model", "compare", alone, dumps[1])


def test_an_output_is_not_a_url(tmp_path):
    np.save(tmp_path / "x.npy", ROWS)
    flags = "--input", tmp_path / "x.npy", "--output", "s3://bucket/y.npy"
    message = failure("predict", saved(linear(), tmp_path / "m.onnx"), *flags, status=2)
    assert "s3://bucket/y.npy: this must be a local file" in message
