"""What `headrace train` and `headrace eval` record."""

import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from command import BUILD, lines, pipeline, run
from PIL import Image
from recordings import read, series, steps_of
from training import idx_folder, layers, photo_folder, read_checkpoint, recipe, stages

STEPS = 14  # two epochs of 100 rows, in batches of 16
WEIGHTS = {"0.weight": 36, "0.bias": 4, "4.weight": 192, "4.bias": 3}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return idx_folder(tmp_path_factory.mktemp("recording") / "data")


def train(file, data, out, *flags):
    return lines("train", file, "--data", data, "--out", out, "--json", "--log-every", 1, *flags)


@pytest.fixture(scope="module")
def trained(data):
    file = recipe(data.parent / "net.json", metrics=["top_2"], optimizer={"op": "momentum", "momentum": 0.8})
    return file, data.parent / "out", train(file, data, data.parent / "out")


def test_the_curves_are_what_was_printed(trained):
    _, out, printed = trained
    found = series(out)
    for key in "loss", "learning_rate", "gradient_norm":
        want = [(line["step"], np.float32(line[key])) for line in printed if "step" in line]
        assert found[f"train/{key}"] == want
    assert steps_of(found["train/loss"]) == list(range(1, STEPS + 1))
    epochs = [line for line in printed if "epoch" in line]
    tags = {
        "epoch/loss": "loss",
        "eval/loss": "eval_loss",
        "eval/accuracy": "accuracy",
        "eval/top_2": "top_2",
    }
    for tag, key in tags.items():
        assert found[tag] == [(line["steps"], np.float32(line[key])) for line in epochs]
        assert read(out, "run")["results"][key] == pytest.approx(epochs[-1][key])


def test_the_last_histograms_are_those_of_the_checkpoint(trained):
    _, out, _ = trained
    weights, _ = read_checkpoint(out / "checkpoint.safetensors")
    found = series(out)
    assert {name: array.size for name, array in weights.items()} == WEIGHTS
    for name, array in weights.items():
        step, got = found[f"weights/{name}"][-1]
        counts, edges = np.histogram(array.astype(float), 30)
        assert (step, got["min"], got["max"], got["count"]) == (STEPS, array.min(), array.max(), array.size)
        assert got["buckets"] == counts.tolist()
        assert got["edges"] == pytest.approx(edges[1:])


@pytest.mark.parametrize("keys", [{}, {"accumulate": 3}, {"precision": "float16", "loss_scale": 64}])
def test_the_gradients_add_up_to_the_norm_of_their_step(data, tmp_path, keys):
    printed = train(recipe(tmp_path / "net.json", **keys), data, tmp_path / "out")
    norms = {line["step"]: line["gradient_norm"] for line in printed if "step" in line}
    found = series(tmp_path / "out")
    first = [found[f"gradients/{name}"][0] for name in WEIGHTS]
    assert [histogram["count"] for _, histogram in first] == list(WEIGHTS.values())
    assert sum(histogram["squares"] for _, histogram in first) ** 0.5 == pytest.approx(
        norms[first[0][0]], 1e-4
    )


def test_the_lineage(trained, data):
    file, out, _ = trained
    got = read(out, "run")
    want = {"version": 1, "kind": "training", "state": "finished", "step": STEPS, "steps": STEPS, "epoch": 2}
    want |= {"recipe_path": str(file), "parameters": sum(WEIGHTS.values()), "from": None, "resumes": 0}
    assert {key: got[key] for key in want} == want
    assert got["recipe"]["layers"] == layers()
    flat = {"optimizer": "momentum", "optimizer.momentum": 0.8, "batch_size": 16, "metrics": '["top_2"]'}
    assert flat.items() <= got["hyperparameters"].items()
    training, held_out = got["data"]
    assert training["transforms"] == ["rescale", "hwc_to_chw", "shuffle", "batch"]
    assert [(source["paths"], source["rows"]) for source in training["sources"]] == [([str(data)], 100)]
    assert (held_out["role"], held_out["samples"]) == ("held_out", 30)


def test_the_fingerprint_follows_the_content_and_not_the_place(trained, data, tmp_path):
    file, out, _ = trained
    train(file, shutil.copytree(data, tmp_path / "copy"), tmp_path / "a", "--from", out, "--steps", 1)
    train(file, idx_folder(tmp_path / "other", train=101), tmp_path / "b", "--steps", 1)
    first, copied, other = (
        read(folder, "run")["data"][0]["sources"][0]["fingerprint"]
        for folder in (out, tmp_path / "a", tmp_path / "b")
    )
    assert first == copied != other
    assert read(tmp_path / "a", "run")["from"] == str(out)


def test_the_graph_before_and_after_fusion(trained):
    graphs = read(trained[1], "graph")
    for graph in graphs["built"], graphs["compiled"]:
        known = {tensor["id"] for tensor in graph["tensors"] if tensor["origin"] != "node"}
        for node in graph["nodes"]:
            assert set(node["inputs"]) <= known
            known.update(node["outputs"])
        assert known == {tensor["id"] for tensor in graph["tensors"]}
        assert {node["phase"] for node in graph["nodes"]} == {"forward", "backward", "update"}
    tensors = {tensor["id"]: tensor for tensor in graphs["built"]["tensors"]}
    first = next(node for node in graphs["built"]["nodes"] if node["op"] == "conv2d")
    assert (first["layer"], first["scope"], first["phase"]) == ("0", "layers[0]: conv2d", "forward")
    assert [tensors[ref]["name"] for ref in first["inputs"]] == ["image", "0.weight", "0.bias"]
    assert tensors[first["outputs"][0]]["shape"] == [16, 4, 8, 8]
    built, compiled = ({node["op"] for node in graphs[key]["nodes"]} for key in ("built", "compiled"))
    assert "fused_matmul" in compiled - built


def test_the_profile_and_the_pipeline(trained):
    out = trained[1]
    profile = read(out, "profile")
    seconds = profile["seconds"]
    assert profile["batches"] == STEPS - 1
    assert seconds.pop("total") == pytest.approx(sum(seconds.values()))
    for phase in "forward", "backward", "update":
        of_operators = sum(entry["seconds"] for entry in profile["operators"] if entry["phase"] == phase)
        assert 0 < seconds[phase] == pytest.approx(of_operators)
    assert [entry["calls"] for entry in profile["operators"] if entry["op"] == "momentum"] == [len(WEIGHTS)]
    assert profile["memory"]["weights_bytes"] == 4 * sum(WEIGHTS.values())
    whole, *parts = read(out, "trace")["traceEvents"]
    within = [event for event in parts if event["ts"] < whole["ts"] + whole["dur"]]
    assert [event["name"] for event in within].count("momentum") == len(WEIGHTS)

    pipeline = read(out, "pipeline")
    assert pipeline["statistics"]["samples"] == 16 + 200  # the first batch is also read to compile for it
    assert "image: rescale + hwc_to_chw" in [step["name"] for step in pipeline["statistics"]["steps"]]
    assert pipeline["history"][-1]["step"] == STEPS


@pytest.mark.parametrize("stream", [[], [{"op": "filter", "column": "label", "operator": "!=", "value": 1}]])
def test_the_samples_are_those_that_were_trained_on(tmp_path, stream):
    photos = photo_folder(tmp_path / "photos", ["a", "b", "c"])
    flip = {
        "op": "map",
        "column": "image",
        "transforms": [{"op": "decode"}, {"op": "random_horizontal_flip"}],
    }
    description = {"stages": [flip, *stages({"op": "shuffle"}, *stream, batch=4)["stages"]]}
    train(recipe(tmp_path / "net.json", pipeline=description, seed=3), photos, out := tmp_path / "out")
    batch = read(out, "samples")["batches"][0]
    assert (batch["step"], batch["epoch"], batch["batch"]) == (2, 0, 1)
    assert series(out)["samples"][0] == (2, (out / batch["sheet"]).read_bytes())

    file = pipeline(tmp_path / "alone.json", photos, *description["stages"], seed=3)
    names = lines("cat", file, "--npy", tmp_path / "arrays")[1]["file_name"]
    given = np.load(tmp_path / "arrays" / "1.image.npy").transpose(0, 2, 3, 1) * 255
    sheet = Image.open(out / batch["sheet"])
    for line, name, picture in zip(batch["lines"], names, given, strict=True):
        assert (line["sources"][0]["file"], line["class"]) == (str(photos / name), name[0])
        original, version = (
            np.array(sheet.crop((x, y, x + width, y + height)).resize((8, 8), Image.NEAREST))
            for x, y, width, height in (line["original"]["box"], line["versions"][0]["box"])
        )
        assert np.array_equal(original, Image.open(photos / name).convert("RGB"))
        assert np.array_equal(version, picture.round())
        assert line["draws"][0]["parameters"]["flip"] == (not np.array_equal(original, version))


def test_recording_changes_no_weight_and_can_be_switched_off(trained, data, tmp_path):
    file, out, _ = trained
    train(file, data, tmp_path, "--no-record")
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint.safetensors"]
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == (out / "checkpoint.safetensors").read_bytes()


def test_a_long_run_keeps_every_loss_and_the_largest_norms(data, tmp_path):
    file = recipe(tmp_path / "net.json", pipeline=stages({"op": "repeat"}, batch=1), epochs=1, steps=1500)
    norms = [line["gradient_norm"] for line in train(file, data, tmp_path / "out") if "step" in line]
    found = series(tmp_path / "out")
    assert steps_of(found["train/loss"]) == list(range(1, 1501))
    kept = steps_of(found["train/gradient_norm"])
    assert len(kept) < 1000 and kept[-1] == 1500 and len(found["weights/0.bias"]) <= 42
    largest = [np.float32(max(norms[start:end])) for start, end in zip([0, *kept], kept, strict=False)]
    assert [norm for _, norm in found["train/gradient_norm"]] == largest


def test_a_resumed_run_shows_each_step_once(trained, data, tmp_path):
    """Steps 8 to 14 are recorded, and then run again from the checkpoint of step 7."""
    file, whole, _ = trained
    reading, writing = os.pipe()
    os.close(reading)  # so that it ends at its first line, which comes after the first epoch's checkpoint
    subprocess.run([BUILD / "headrace", "train", file, "--data", data, "--out", tmp_path], stdout=writing)
    os.close(writing)
    checkpoint = (tmp_path / "checkpoint.safetensors").read_bytes()
    assert read_checkpoint(tmp_path / "checkpoint.safetensors")[1]["epoch"] == "1"
    train(file, data, tmp_path, "--resume")
    (tmp_path / "checkpoint.safetensors").write_bytes(checkpoint)
    train(file, data, tmp_path, "--resume")
    train(file, data, tmp_path, "--resume")  # it only reports the last epoch again

    found, want = series(tmp_path), series(whole)
    assert found["train/loss"] == want["train/loss"]
    assert found["eval/loss"] == want["eval/loss"]
    pictured = [batch["step"] for batch in read(tmp_path, "samples")["batches"]]
    assert pictured == sorted(set(pictured))
    assert (read(tmp_path, "run")["resumes"], read(tmp_path, "run")["state"]) == (3, "finished")


def test_a_new_run_moves_the_old_recording_aside(trained, data, tmp_path):
    file, first, _ = trained
    out = shutil.copytree(first, tmp_path / "out")
    result = run("train", file, "--data", data, "--out", out, "--steps", 3)
    assert f"the recording of an earlier run is kept in {out}/earlier.1" in result.stderr
    assert series(out / "earlier.1") == series(first)
    assert read(out / "earlier.1", "run") == read(first, "run")
    assert (out / "earlier.1" / "samples" / "2.png").exists()
    assert steps_of(series(out)["train/loss"]) == [1, 2, 3]


def test_a_failed_run_says_why_and_is_not_taken_for_the_checkpoint_s(trained, data, tmp_path):
    file, first, _ = trained
    out = shutil.copytree(first, tmp_path / "out")
    result = run("train", file, "--data", data, "--out", out, "--learning-rate", 1e30, status=1)
    failed = read(out, "run")
    assert (failed["state"], failed["checkpoint"]) == ("failed", None)
    assert "not finite" in failed["error"] and failed["error"] in result.stderr
    train(file, data, out, "--resume")
    assert read(out / "earlier.2", "run") == failed
    assert "train/loss" not in series(out)


def test_files_of_the_user_s_with_our_names_are_left_alone(trained, data, tmp_path):
    (tmp_path / "pipeline.json").write_text("{}")
    train(trained[0], data, tmp_path)
    assert (tmp_path / "pipeline.json").read_text() == "{}"
    assert read(tmp_path / "recording", "run")["state"] == "finished"


def test_an_evaluation_gets_a_folder_of_its_own(trained, data, tmp_path):
    out = shutil.copytree(trained[1], tmp_path / "out")
    (report,) = lines("eval", out, "--data", data, "--out", out, "--json")
    got = read(out / "evaluation.1", "run")
    assert (got["kind"], got["results"]["accuracy"]) == ("evaluation", pytest.approx(report["accuracy"]))
    assert [entry["role"] for entry in got["data"]] == ["held_out"]
    assert read(out, "run") == read(trained[1], "run")


def test_names_that_are_not_utf8_lose_no_file(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / os.fsdecode(b"caf\xe9"))
    train(recipe(folder / "net.json"), folder, out := folder / "out")
    assert read(out, "run")["data"][0]["sources"][0]["paths"] == [f"{tmp_path}/caf\\xe9"]
    assert "caf\\xe9" in read(out, "samples")["batches"][0]["lines"][0]["sources"][0]["file"]


def test_a_failure_to_record_is_reported_and_costs_no_checkpoint(trained, data, tmp_path):
    file, out, _ = trained
    checkpoint = (out / "checkpoint.safetensors").read_bytes()

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(checkpoint), len(checkpoint)))

    command = [BUILD / "headrace", "train", file, "--data", data, "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_files)
    assert result.returncode == 1
    assert "the run goes on without recording: " in result.stderr
    assert "the run is complete, but its recording is not: " in result.stderr
    assert "File too large" in result.stderr
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == checkpoint
