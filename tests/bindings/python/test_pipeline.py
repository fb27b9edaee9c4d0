"""Building pipelines, and the values that come out."""

import gc
import inspect
import json
import os
import pickle
import subprocess
import sys
import zlib

import numpy as np
import pytest
from binding import ENVIRONMENT, column, hr
from command import ROOT, lines, pipeline, run
from PIL import Image


@pytest.fixture
def photos(tmp_path):
    rng = np.random.default_rng(0)
    for i in range(12):
        folder = tmp_path / "photos" / ("cat", "dog")[i % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (96 + i, 112, 3), np.uint8)).save(folder / f"{i:02}.jpg")
    return tmp_path / "photos"


def test_the_photo_recipe_gives_what_the_command_gives(photos, tmp_path):
    steps = [
        {"op": "decode"},
        {"op": "random_resized_crop", "size": 16},
        {"op": "normalize", "mean": [1, 2, 3], "std": [4, 5, 6]},
        {"op": "hwc_to_chw"},
    ]
    stages = [
        {"op": "shuffle"},
        {"op": "map", "column": "image", "transforms": steps},
        {"op": "batch", "size": 5},
    ]
    file = pipeline(tmp_path / "p.json", photos, *stages, seed=3)
    expected = [(line["image"]["crc32"], line["file_name"]) for line in lines("cat", file, "--epochs", 2)]
    transforms = hr.decode(), hr.random_resized_crop(16), hr.normalize(np.array([1, 2, 3]), (4, 5, 6))
    chained = hr.image_folder(photos).shuffle().map("image", transforms, hr.hwc_to_chw()).batch(5).seed(3)
    for batches in chained, hr.load(file):
        got = [(f"{zlib.crc32(b['image']):08x}", b["file_name"]) for _ in range(2) for b in batches]
        assert got == expected
        assert (len(batches), batches.classes) == (3, ["cat", "dog"])
        assert batches.columns["image"] == hr.Column("float32", (3, 16, 16))


def test_decoded_pixels_are_pillows(photos):
    row = next(iter(hr.load(photos).map("image", hr.decode())))
    assert np.array_equal(row["image"], Image.open(photos / "cat/00.jpg"))
    assert next(iter(hr.load(photos)))["image"] == (photos / "cat/00.jpg").read_bytes()


@pytest.mark.parametrize(
    "dtype",
    [
        "bool",
        "int8",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "float16",
        "float32",
        "float64",
    ],
)
def test_every_type_of_number_crosses_both_ways(dtype):
    array = np.arange(24).reshape(4, 2, 3).astype(dtype)
    (batch,) = hr.from_arrays({"x": array, "y": array[:, 0, 1]}).map("x", lambda x: x.T).batch(4)
    assert batch["x"].dtype == batch["y"].dtype == dtype
    assert np.array_equal(batch["x"], array.transpose(0, 2, 1))
    assert np.array_equal(batch["y"], array[:, 0, 1])


def test_text_and_bytes_cross_whole():
    texts, blobs = ["ä", "", "a\0", "\udcff"], [b"\0\0", b"", b"\xff", b"x\0"]
    grid = np.array([[["a", "b"], ["c", "d"]]] * 4)
    rows = hr.from_arrays({"text": texts, "blob": blobs, "grid": grid, "big": np.arange(4, dtype=">i4")})
    (batch,) = rows.map("text", lambda text: text).batch(4)
    assert (batch["text"], batch["blob"], batch["grid"]) == (texts, blobs, grid.tolist())
    assert batch["big"].tolist() == [0, 1, 2, 3]


def test_a_batch_is_not_copied_and_never_overwritten():
    loader = hr.range(20_000).batch(10).loader()
    kept = [batch["index"][2:] for batch in loader]
    assert not kept[0].base.flags.owndata
    kept[0][0] = -1
    list(loader)
    del loader
    gc.collect()
    assert [part[0] for part in kept] == [-1, *range(12, 20_000, 10)]


def test_a_freed_batch_is_reused():
    places = {batch["index"].ctypes.data for batch in hr.range(100_000).batch(100).prefetch(2)}
    assert len(places) < 10


def test_arrays_are_read_in_place_and_kept_alive():
    array = np.zeros(3, np.int64)
    rows = hr.from_arrays({"index": array}, classes="none")
    array[1] = 7
    del array
    assert (column(rows), rows.classes) == ([0, 7, 0], ["none"])


def test_tuples_and_empty_slices():
    rows = hr.zip([hr.range(3), hr.from_arrays({"x": [5.0, 6.0, 7.0]})]).batch(2)
    slices = [(a.tolist(), b.tolist()) for a, b in rows.loader(tuples=True, rank=0, world=2)]
    assert slices == [([0], [5.0]), ([], [])]


def test_methods_leave_their_pipeline_alone():
    sizes = [2]
    base = hr.range(4)
    chosen = base.subset_sampler(sizes)
    sizes[0] = 3
    assert (column(base), column(chosen)) == ([0, 1, 2, 3], [2])
    assert repr(chosen) == "range(count=4).subset_sampler(indices=[2])"


def test_a_join_inherits_settings_that_agree():
    shuffled = hr.range(9).shuffle()
    assert column(hr.concat([shuffled.seed(5)])) == column(hr.concat([shuffled]).seed(5))
    assert column(hr.concat([shuffled.seed(5)])) != column(hr.concat([shuffled]))
    with pytest.raises(hr.InvalidError, match="differ in their seed"):
        hr.concat([shuffled.seed(1), shuffled.seed(2)])


@pytest.mark.parametrize(
    ("build", "kind", "message"),
    [
        (lambda: hr.range(-1), ValueError, "count"),
        (lambda: hr.range(3).batch(0), hr.InvalidError, '^batch: "size"'),
        (lambda: hr.range(3).batch(2, drop_last=True), TypeError, "batch.*drop_last"),
        (lambda: hr.range(3).map("index", hr.resize(-1)), hr.InvalidError, "resize"),
        (lambda: hr.range(3).map("index", hr.rescale(float("nan"))), hr.InvalidError, "finite"),
        (lambda: hr.range(3).map("index", 5), TypeError, "neither a transform nor a function"),
        (lambda: hr.range(3).on_error("ignore"), hr.InvalidError, "on_error"),
        (lambda: hr.range(3).seed(-1), hr.InvalidError, "seed"),
        (lambda: hr.range(3).loader(arrays="cupy"), hr.InvalidError, "arrays"),
        (lambda: len(hr.range(3).loader(thread=2)), hr.InvalidError, "threads"),
        (lambda: len(hr.range(3).project("indx")), hr.InvalidError, '"index"'),
        (lambda: hr.random_apply([abs]), TypeError, "directly in map"),
        (lambda: hr.text_file("a\0b"), hr.InvalidError, "path"),
        (lambda: hr.load("/absent/file"), OSError, "/absent/file"),
        (lambda: hr.from_arrays({"a": [1, 2], "b": [1]}), hr.InvalidError, "rows"),
        (lambda: hr.from_arrays({"a": [None]}), TypeError, 'column "a" cannot hold a NoneType'),
        (lambda: hr.concat(hr.range(3)), TypeError, "list of pipelines"),
    ],
)
def test_a_mistake_is_raised_with_its_cause(build, kind, message):
    with pytest.raises(kind, match=message):
        build()


def test_a_file_name_need_not_be_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.txt")
    path.write_text("one\ntwo\n")
    assert column(hr.text_file(path), "text") == column(hr.text_file([path]), "text") == ["one", "two"]


def test_bad_rows_fail_warn_and_are_listed(photos):
    (photos / "cat/02.jpg").write_bytes(b"broken")
    rows = hr.load(photos).map("image", hr.decode())
    epoch = iter(rows)
    next(epoch)
    for _ in range(2):
        with pytest.raises(hr.DataError, match=r"02\.jpg"):
            next(epoch)
    with pytest.warns(hr.DataWarning, match=r"02\.jpg") as caught:
        assert len(list(rows.on_error("skip"))) == 11
    assert [warning.filename for warning in caught] == [__file__]
    assert ["02.jpg" in message for message in hr.load(photos).verify()] == [True]


def test_convert_index_replay_and_preview(photos, tmp_path):
    records = tmp_path / "photos.mindrecord"
    assert hr.load(photos).convert(records, shards=2) == 12
    assert lines("cat", records) == lines("cat", photos)
    with pytest.raises(FileExistsError):
        hr.load(photos).convert(records, shards=2)
    assert hr.load(records).index() == 12
    loader = hr.load(photos).map("image", hr.decode(), hr.random_resized_crop(8)).batch(4).loader(trace=True)
    assert "cat/08.jpg" in json.dumps(loader.replay(1))
    loader.preview(tmp_path / "sheet.png", rows=2)
    assert Image.open(tmp_path / "sheet.png").format == "PNG"
    list(loader)
    assert "verdict" in loader.statistics()
    loader.write_trace(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_a_pipeline_can_be_pickled_after_use():
    rows = hr.range(4).map("index", np.negative)
    assert column(rows) == column(pickle.loads(pickle.dumps(rows))) == [0, -1, -2, -3]


def test_every_descriptor_is_a_documented_function():
    owners = {"source": hr, "transform": hr, "stage": hr.Pipeline}
    for entry in json.loads(run("help", "--json").stdout):
        if entry["kind"] in owners and entry["name"] not in ("map", "filter"):
            function = getattr(owners[entry["kind"]], entry["name"])
            assert function.__doc__.startswith(entry["doc"])
            assert set(inspect.signature(function).parameters) - {"self"} == {
                p["name"] for p in entry["params"]
            }
    assert str(inspect.signature(hr.resize)) == "(size, *, interpolation='bilinear', antialias=True)"


def test_the_stubs_are_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/python_stubs.py", tmp_path], check=True, env=ENVIRONMENT)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert len(made) >= 5
    assert made == {name: (ROOT / "bindings/python/headrace" / name).read_text() for name in made}


def test_masked_values_are_not_taken_for_data():
    with pytest.raises(TypeError, match="would lose its mask"):
        hr.from_arrays({"x": np.ma.array([1, 2], mask=[False, True])})
