"""Writing TFRecord, tar and LMDB, and reading them back. The other tools' view is in tests/conformance."""

import gzip
import os
import tarfile

import pytest
from command import failure, lines, pipeline, run, transforms
from samples import photo_folder

FORMATS = ["x.tfrecord", "x.tar", "x.lmdb"]
TYPES = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
TYPES += ["bool", "float16", "bfloat16", "float32", "float64"]


def assert_round_trip(source, out, *flags):
    run("convert", source, out, *flags)
    assert run("cat", out).stdout == run("cat", source).stdout != ""


def numbers(folder, count, *stages):
    return pipeline(folder / "p.json", {"op": "range", "count": count}, *stages)


def names_in(folder):
    return sorted(set(os.listdir(folder)) - {"p.json", "photos"})


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("photos"))


@pytest.mark.parametrize("name", [*FORMATS, "x.TAR.GZ", "x.tgz", "x.tfrecords.zst"])
def test_a_folder_keeps_its_rows_types_and_classes(photos, tmp_path, name):
    assert_round_trip(photos, tmp_path / name, "--shards", 3)
    got, want = (lines("inspect", path, "--json")[0] for path in (tmp_path / name, photos))
    assert (got["columns"], got["classes"]) == (want["columns"], ["cat", "dog", "émeu"])


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("batched", [False, True])
def test_every_type_of_number_comes_back(tmp_path, name, batched):
    def column(dtype):
        cast = transforms({"op": "type_cast", "dtype": dtype}, column="index")
        renaming = {"op": "rename", "input_columns": "index", "output_columns": f"A {dtype}.gz"}
        return {"source": {"op": "range", "count": 5}, "stages": [cast, renaming]}

    stages = [{"op": "batch", "size": 2}] if batched else []
    source = pipeline(tmp_path / "p.json", {"op": "zip", "inputs": [*map(column, TYPES)]}, *stages)
    assert_round_trip(source, tmp_path / name)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "stage",
    [transforms("decode"), transforms("decode", {"op": "rescale", "scale": 0.5}), {"op": "batch", "size": 4}],
    ids=["pixels", "floats", "batches"],
)
def test_arrays_of_varying_shapes_come_back(photos, tmp_path, name, stage):
    assert_round_trip(pipeline(tmp_path / "p.json", photos, stage), tmp_path / name)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("kept", "shares"), [(7, [3, 2, 2]), (2, [1, 1, 0])])
def test_an_unknown_number_of_rows_is_divided_evenly(tmp_path, name, kept, shares):
    source = numbers(tmp_path, 100, {"op": "filter", "column": "index", "operator": "<", "value": kept})
    assert_round_trip(source, tmp_path / name, "--shards", 3)
    assert names_in(tmp_path) == [name.replace("x", f"x-0000{i}-of-00003") for i in range(3)]
    filled = zip(names_in(tmp_path), shares, strict=True)
    assert all(len(lines("cat", tmp_path / shard)) == share for shard, share in filled if share)


def test_an_lmdb_outgrows_its_first_transaction(tmp_path):
    run("convert", numbers(tmp_path, 200_000), tmp_path / "x.lmdb")
    last = pipeline(tmp_path / "p.json", tmp_path / "x.lmdb", {"op": "skip", "count": 199_998})
    assert lines("cat", last) == [{"index": 199_998}, {"index": 199_999}]


@pytest.mark.parametrize("name", FORMATS)
def test_replacing_takes_force_and_removes_the_old_shards(tmp_path, name):
    out = tmp_path / name
    run("convert", numbers(tmp_path, 9), out, "--shards", 3)
    assert "already exists; --force replaces it" in failure("convert", numbers(tmp_path, 4), out)
    assert len(lines("cat", out)) == 9
    for shards in (2, 2, 1, 1, 4):
        assert_round_trip(numbers(tmp_path, 4 + shards), out, "--force", "--shards", shards)
        assert len(names_in(tmp_path)) == shards


@pytest.mark.parametrize("name", FORMATS)
def test_a_failure_leaves_nothing_new_and_the_old_set_whole(tmp_path, name):
    folder = photo_folder(tmp_path / "photos")
    (folder / "émeu" / "z.jpg").write_bytes(b"no picture")
    run("convert", numbers(tmp_path, 3), tmp_path / name)
    source = pipeline(tmp_path / "p.json", folder, transforms("decode"))
    assert "z.jpg" in failure("convert", source, tmp_path / name, "--force", "--shards", 2)
    assert names_in(tmp_path) == [name]
    assert len(lines("cat", tmp_path / name)) == 3


@pytest.mark.parametrize("name", FORMATS)
def test_a_set_with_a_missing_or_foreign_shard_is_refused(photos, tmp_path, name):
    run("convert", numbers(tmp_path, 9), tmp_path / name, "--shards", 3)
    middle = tmp_path / names_in(tmp_path)[1]
    middle.rename(tmp_path / "away")
    assert f"{middle}: this shard is missing" in failure("cat", tmp_path / name)
    run("convert", photos, middle)
    assert "other columns or classes than the first file" in failure("cat", tmp_path / name)


@pytest.mark.parametrize("ending", ["tfrecord", "tar"])
def test_files_that_are_joined_end_to_end_must_have_the_same_classes(tmp_path, ending):
    written = {}
    for name in ("ant", "cat"):
        (tmp_path / "t.csv").write_text(f"kind\n{name}\n{name}\n")
        source = pipeline(tmp_path / "p.json", {"path": "t.csv", "label_column": "kind"})
        run("convert", source, tmp_path / f"{name}.{ending}")
        written[name] = (tmp_path / f"{name}.{ending}").read_bytes()
    joined = tmp_path / f"joined.{ending}"
    joined.write_bytes(written["ant"] * 2)
    assert lines("cat", joined) == [{"kind": "ant", "label": 0}] * 4
    joined.write_bytes(written["ant"] + written["cat"])
    assert "row 2: a file with other columns or classes was joined on here" in failure("cat", joined)
    skipping = pipeline(tmp_path / "p.json", joined, {"op": "shuffle"}, on_error="skip")
    for pack in bytes, gzip.compress:
        joined.write_bytes(pack(written["ant"] + written["cat"]))
        assert lines("cat", skipping) == [{"kind": "ant", "label": 0}] * 2
    if ending == "tfrecord":  # a bad first row must not hide the difference
        (tmp_path / "ant.tfrecord").write_bytes(written["ant"].replace(b"ant", b"any", 1))
        assert "other columns or classes than the first file" in failure(
            "inspect", tmp_path / "?[an]t.tfrecord"
        )


def test_the_format_can_be_named(photos, tmp_path):
    assert_round_trip(photos, tmp_path / "plain", "--format", "webdataset")
    with tarfile.open(tmp_path / "plain") as archive:
        assert archive.getnames()[:3] == ["0000000000.jpg", "0000000000.cls", "0000000000.file_name.txt"]
    assert_round_trip(photos, tmp_path / "db", "--format", "lmdb", "--shards", 2)
    assert (tmp_path / "db-00001-of-00002" / "data.mdb").exists()
    run("convert", photos, tmp_path / "other.bin")
    assert (tmp_path / "other.bin.db").exists()


def test_what_a_format_cannot_do_is_refused(photos, tmp_path):
    message = failure("convert", photos, tmp_path / "x.tar", "--page-size", 1 << 20, status=2)
    assert '"page_size" is for MindRecord' in message
    assert ".gz or .zst" in failure("convert", photos, tmp_path / "x.tar.xz", status=2)
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("name", FORMATS)
def test_pictures_decode_and_get_a_seek_index_in_records(tmp_path, name):
    folder = photo_folder(tmp_path / "photos")
    run("convert", folder, tmp_path / name)
    for source, records in ((folder, "a.mindrecord"), (tmp_path / name, "b.mindrecord")):
        assert_round_trip(source, tmp_path / records)
    assert (tmp_path / "a.mindrecord.seek").read_bytes() == (tmp_path / "b.mindrecord.seek").read_bytes()
    decoded = [
        lines("cat", pipeline(tmp_path / "p.json", source, transforms("decode")))
        for source in (folder, tmp_path / name)
    ]
    assert decoded[0] == decoded[1]
