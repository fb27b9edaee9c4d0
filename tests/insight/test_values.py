"""Histograms, pictures and graphs, in the forms that other tools write."""

import io
import struct

import numpy as np
import pytest
from command import DATA, needs
from containers import field
from dashboard import Dashboard
from event_files import event, histogram, image, tensor, write
from PIL import Image
from samples import encode, noise

SHARES = [0, 0.0668, 0.1587, 0.3085, 0.5, 0.6915, 0.8413, 0.9332, 1]


def test_the_sample_of_tensorflow_1():
    folder = needs(DATA / "training-files")
    with Dashboard(folder) as served:
        served.catch_up()
        run = served.json("run", run=".")
        counts = [sum(count for _, count, _ in run[kind]) for kind in ("scalars", "histograms", "images")]
        assert (counts, run["notes"]) == ([171, 72, 90], [])
        assert served.values("layer1/weights/summaries/mean")[0] == (1, pytest.approx(-0.000103973936))
        assert len(served.json("graph", run=".")["nodes"]) == 363
        tag = run["images"][0][0]
        place = served.json("pictures", run=".", name=tag)["steps"][0]["place"]
        picture = served.ask("picture", run=".", name=tag, **{"from": place})
        assert Image.open(io.BytesIO(picture.body)).size == (28, 28)


def test_an_even_histogram_in_each_of_three_forms(tmp_path):
    triples = np.array([[0, 10, 20], [10, 40, 60]], "<f8").tobytes()
    numbers = np.append(np.linspace(0, 40, 8001), np.nan).astype("<f4").tobytes()
    values = [
        histogram("message", 0, 40, [-5, 10, 1e308], [0, 20, 60], total=1600, squares=40_000),
        tensor("triples", "histograms", 2, field(4, triples)),
        tensor("numbers", "tensors", 1, field(4, numbers)),
    ]
    write(tmp_path, event(3, *values))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        for tag, count in ("triples", 80), ("numbers", 8001), ("message", 80):
            (step,) = served.json("histograms", run=".", name=tag)["steps"]
            assert (step["step"], step["count"], step["mean"]) == (3, count, pytest.approx(20))
            assert step["quantiles"] == pytest.approx([40 * share for share in SHARES], abs=0.01)
            assert step["bins"] == pytest.approx([count / 40] * 40, rel=0.01)
        assert step["deviation"] == 10


def test_a_histogram_of_one_value_or_none(tmp_path):
    write(tmp_path, event(1, histogram("w", 2, 2, [2], [5], 10, 20)), event(2, histogram("w", 0, 0, [], [])))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        one, none = served.json("histograms", run=".", name="w")["steps"]
    assert (one["quantiles"], sum(one["bins"]), one["deviation"]) == ([2] * 9, 5, 0)
    assert none["count"] == 0


def test_many_steps_are_thinned_evenly_and_keep_the_first_and_last(tmp_path):
    write(tmp_path, *(event(step, histogram("w", 0, 1, [1], [1])) for step in range(1026)))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        answer = served.json("histograms", run=".", name="w", most=5)
    assert answer["count"] == 1026
    assert [each["step"] for each in answer["steps"]] == [0, 256, 512, 768, 1025]


def test_scalars_of_tensorflow_2_have_any_type_and_name_their_plugin_once(tmp_path):
    values = [
        tensor("x", "scalars", 1, field(4, struct.pack("<f", 0.25))),
        tensor("x", "", 1, field(5, struct.pack("<f", 1.5))),
        tensor("x", "", 2, field(6, struct.pack("<d", 1 / 3))),
        tensor("x", "", 9, field(10, -7)),
        tensor("x", "", 6, field(4, b"\xfe")),
        tensor("x", "", 19, field(13, 0x3E00)),
        tensor("x", "", 14, field(4, b"\x20\x40")),
        tensor("x", "", 7, field(8, b"no number")),
        tensor("notes", "text", 7, field(8, b"words")),
    ]
    write(tmp_path, *(event(step, value) for step, value in enumerate(values)))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        expected = list(enumerate([0.25, 1.5, 1 / 3, -7, -2, 1.5, 2.5]))
        assert served.values("x") == served.values("x", to=99) == expected
        run = served.json("run", run=".")
    assert [tag for tag, *_ in run["others"]] == ["notes"]
    assert run["notes"][0].endswith("has values that cannot be read: 1.")


def test_pictures_come_as_they_were_logged_and_never_as_markup(tmp_path):
    png, jpeg, drawing = encode(noise(4, 4)), encode(noise(4, 4), "JPEG"), b"<svg onload='x()'/>"
    several = tensor("two", "images", 7, *(field(8, each) for each in (b"4", b"4", png, jpeg)))
    write(tmp_path, event(1, several, image("one", drawing)))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        assert served.json("pictures", run=".", name="two")["steps"] == [
            {"step": 1, "place": "0", "count": 2}
        ]
        answers = [
            served.ask("picture", run=".", name=tag, to=i) for tag, i in [("two", 0), ("two", 1), ("one", 0)]
        ]
        assert [each.body for each in answers] == [png, jpeg, drawing]
        assert [each.getheader("Content-Type") for each in answers] == [
            "image/png",
            "image/jpeg",
            "image/png",
        ]
        for wrong in {"to": 2}, {"from": 1}, {"from": 2**63}:
            assert served.ask("picture", run=".", name="two", **wrong).status == 404


def test_a_graph_and_one_that_is_damaged(tmp_path):
    shape = field(7, field(2, field(1, -1)) + field(2, field(1, 10)))
    attribute = field(1, b"_output_shapes") + field(2, field(1, shape))
    node = field(1, b"net/relu") + field(2, b"Relu") + field(3, b"x:1") + field(5, attribute)
    write(tmp_path / "good", event(0, content=field(4, field(1, node))))
    write(tmp_path / "bad", event(0, content=field(4, field(1, node)[:-1])))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        attributes = [["_output_shapes", [[-1, 10]]]]
        expected = {"name": "net/relu", "op": "Relu", "inputs": ["x:1"], "attributes": attributes}
        assert served.json("graph", run="good") == {"nodes": [expected]}
        failed = served.ask("graph", run="bad")
    assert (failed.status, failed.body) == (500, b'the graph: it is cut off inside the field "node"')
