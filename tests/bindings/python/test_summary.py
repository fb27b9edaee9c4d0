"""hr.Summary, and what a Model records."""

import io
import math

import numpy as np
import pytest
from binding import hr, script
from PIL import Image
from recordings import read, series, steps_of
from training import photo_folder


@pytest.fixture
def photos(tmp_path):
    folder = photo_folder(tmp_path / "photos", ["a", "b", "c"])
    return hr.image_folder(folder).shuffle().map("image", hr.decode(), hr.random_horizontal_flip())


def test_values_come_back_as_they_were_given(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (3, 5, 4), dtype=np.uint8)
    with hr.Summary(tmp_path) as summary:
        for step, value in enumerate([0.0, -1.5, math.inf, math.nan], 1):
            summary.scalar("caf\udce9/größe" if step == 4 else "größe", value, step)
        summary.histogram("spread", np.array([0, 1, 1.5, 30, math.nan, -math.inf]), 2)
        summary.histogram("equal", np.full((2, 2), 7, np.int16), 2)
        summary.histogram("none", np.array([math.nan]), 2)
        summary.histogram("vast", np.array([-1.7e308, 1.7e308]), 2)
        summary.image("colour", picture[:, ::-1], 3)
        summary.image("grey", np.array([[-1, 0.2, 2, math.nan]]), 3)
        summary.tensor("table", np.arange(6, dtype=np.int32).reshape(2, 3), 4)
    found = {tag: points if tag == "größe" else points[0][1] for tag, points in series(tmp_path).items()}
    assert found["größe"] == [(1, 0), (2, -1.5), (3, math.inf)]
    assert math.isnan(found["caf\\xe9/gr\\xc3\\xb6\\xc3\\x9fe"])
    figures = {"min": 0, "max": 30, "count": 4, "sum": 32.5, "squares": 903.25}
    assert found["spread"] == {**figures, "edges": list(range(1, 31)), "buckets": [1, 2, *[0] * 27, 1]}
    assert (found["equal"]["edges"], found["equal"]["buckets"]) == ([7], [4])
    assert (found["none"]["count"], found["none"]["buckets"]) == (0, [])
    assert found["vast"]["buckets"] == [1, *[0] * 28, 1]
    assert np.array_equal(Image.open(io.BytesIO(found["colour"])), picture[:, ::-1])
    assert np.array(Image.open(io.BytesIO(found["grey"]))).tolist() == [[0, 51, 255, 0]]
    assert found["table"] == (3, [2, 3], np.arange(6, dtype="<i4").tobytes())


def test_values_are_recorded_from_inside_a_graph(tmp_path):
    summary = hr.Summary(tmp_path)

    @hr.jit
    def squared(x):
        hr.tap(x.sum(), lambda total: summary.scalar("sum", total, 1))
        for add in summary.histogram, summary.image, summary.tensor:
            hr.tap(x * x, lambda values, add=add: add(add.__name__, values, 1))
        return x * x

    squared(hr.Tensor(np.array([[0, 1, -1]], np.float32))).numpy()
    summary.close()
    found = {tag: content for tag, ((_, content),) in series(tmp_path).items()}
    assert (found["sum"], found["histogram"]["sum"]) == (0, 2)
    assert np.array(Image.open(io.BytesIO(found["image"]))).tolist() == [[0, 255, 255]]
    assert found["tensor"] == (1, [1, 3], np.array([0, 1, 1], "<f4").tobytes())


def test_the_lineage_is_flat_and_holds_no_credentials(tmp_path):
    with hr.Summary(tmp_path) as summary:
        summary.hyperparameters({"rate": np.float32(0.5), "adam": {"betas": (0.9, 0.99), "fused": True}})
        summary.hyperparameters({"data": "at https://ada:p@ss@example.invalid/a@b?token=secret, or so"})
        summary.results({"accuracy": 0.25, "loss": math.nan})
        summary.results({"accuracy": 0.75})
        assert read(tmp_path, "run")["state"] == "running"
    got = read(tmp_path, "run")
    assert (got["kind"], got["state"]) == ("custom", "finished")
    assert got["results"] == {"accuracy": 0.75, "loss": None}
    flat = {"rate": 0.5, "adam.betas": "[0.9, 0.99]", "adam.fused": True}
    assert got["hyperparameters"] == {**flat, "data": "at https://example.invalid/a@b or so"}


def test_mistakes_are_refused_and_leave_nothing(tmp_path):
    with hr.Summary(tmp_path) as summary:
        for call, message in [
            (lambda: summary.scalar("", 1, 1), "needs a tag"),
            (lambda: summary.scalar("a", 1, -1), '"step" must be a whole number'),
            (lambda: summary.histogram("a", ["x"], 1), '"a" holds string, not numbers'),
            (lambda: summary.image("a", np.zeros((3, 8, 8)), 1), r'"a": its shape is \[3, 8, 8\]'),
            (lambda: summary.image("a", np.zeros((8, 8), np.int32), 1), "not uint8 or floats"),
            (lambda: summary.image("a", np.zeros((0, 8)), 1), '"a": '),
            (lambda: summary.results({"good": 1, "bad": "high"}), 'results: "bad" must be a number'),
            (lambda: hr.Summary(tmp_path), "another run is writing to this folder"),
        ]:
            with pytest.raises(hr.Error, match=message):
                call()
        with pytest.raises(TypeError, match="not this list"):
            summary.watch([1, 2])
    with pytest.raises(RuntimeError, match="was closed"):
        summary.scalar("a", 1, 1)
    assert (series(tmp_path), read(tmp_path, "run")["results"]) == ({}, {})


def test_a_failed_run_resumes_without_its_later_steps(tmp_path):
    with pytest.raises(ValueError), hr.Summary(tmp_path) as summary:
        for step in 1, 2, 3, 4:
            summary.scalar("loss", step, step)
        raise ValueError("it broke")
    assert (read(tmp_path, "run")["state"], read(tmp_path, "run")["error"]) == (
        "failed",
        "ValueError: it broke",
    )
    with hr.Summary(tmp_path, resume_after=2) as summary:
        summary.scalar("loss", 30, 3)
    assert series(tmp_path)["loss"] == [(1, 1), (2, 2), (3, 30)]
    assert "error" not in read(tmp_path, "run")


def test_one_that_is_never_closed_is_written_once_at_exit(tmp_path):
    code = """
        import os, sys
        summary = hr.Summary(sys.argv[1])
        summary.scalar("loss", 1, 1)
        if os.fork() == 0:
            sys.exit()
        os.wait()
    """
    script(code, tmp_path)
    assert (series(tmp_path), read(tmp_path, "run")["state"]) == ({"loss": [(1, 1)]}, "finished")


def test_a_watched_loader_gives_the_same_batches(photos, tmp_path):
    plain, watched = photos.batch(4).loader(), photos.batch(4).loader()
    with hr.Summary(out := tmp_path / "out") as summary:
        got = [batch for _ in range(2) for batch in summary.watch(watched)]
    want = [batch for _ in range(2) for batch in plain]
    assert [batch["image"].tobytes() for batch in got] == [batch["image"].tobytes() for batch in want]
    shown = read(out, "samples")["batches"][0]
    assert [line["values"]["file_name"] for line in shown["lines"]] == want[shown["step"] - 1]["file_name"]
    assert (read(out, "pipeline")["step"], read(out, "pipeline")["statistics"]["samples"]) == (6, 24)
    assert (read(out, "run")["step"], read(out, "run")["data"][0]["sources"][0]["rows"]) == (6, 12)


def test_a_function_is_not_called_again_for_pictures(photos, tmp_path):
    calls = []

    def counted(image):
        calls.append(1)
        return image

    loader = photos.map("image", counted).batch(4).loader()
    with hr.Summary(out := tmp_path / "out") as summary:
        epoch = summary.watch(loader)
        len(loader)  # opening it may try the function
        calls.clear()
        assert len(list(epoch)) == 3
    assert len(calls) == 12
    assert "is not called twice for a row" in read(out, "samples")["absent"]


def test_a_model_records_in_its_folder(photos, tmp_path):
    batches = photos.map("image", hr.rescale(scale=1 / 255, shift=0)).batch(4)
    network = hr.nn.Sequential(hr.nn.Flatten(), hr.nn.Dense(3))
    model = hr.Model(network, "softmax_cross_entropy", hr.optim.sgd(0.1))
    model.train(batches, 2, out=(out := tmp_path / "out"))
    assert steps_of(series(out)["train/loss"]) == [1, 2, 3, 4, 5, 6]
    assert series(out)["gradients/1.weight"][0][1]["count"] == 3 * 8 * 8 * 3
    assert read(out, "run")["hyperparameters"]["learning_rate"] == 0.1
    assert read(out, "pipeline")["statistics"]["outputs"] == 1 + 6
    figures = model.eval(batches, out=out)
    assert read(out / "evaluation.1", "run")["results"]["eval_loss"] == pytest.approx(figures["loss"])
    model.train(batches, 1, out=tmp_path / "bare", record=False)
    assert [path.name for path in (tmp_path / "bare").iterdir()] == ["checkpoint.safetensors"]


def test_a_watched_loop_does_not_end_in_silence_after_a_failure(tmp_path):
    with hr.Summary(tmp_path) as summary:
        loop = summary.watch(hr.from_items([1, 0, 1]).map("data", lambda n: 1 // int(n)))
        assert next(loop) == {"data": 1}
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                next(loop)
