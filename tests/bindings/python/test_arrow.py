import datetime
import decimal
import os
import pickle
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from binding import ENVIRONMENT, column, hr
from command import failure, run
from headrace import arrow

pytestmark = pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="pyarrow is not built for the sanitizers")

FILE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def write(path, columns, kind="parquet"):
    table = pa.table(columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "parquet":
        pq.write_table(table, path, row_group_size=2)
        return path
    with (pa.ipc.new_file if kind == "file" else pa.ipc.new_stream)(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    return path


def command(*args, status=0):
    program = [sys.executable, "-m", "headrace", "convert", *map(str, args)]
    result = subprocess.run(program, capture_output=True, text=True, env=ENVIRONMENT, timeout=120)
    assert result.returncode == status, result.stderr
    return result


PLAIN = {
    "flag": ([True, False, True], pa.bool_(), ("bool", ())),
    "big": ([0, 2**64 - 1, 7], pa.uint64(), ("uint64", ())),
    "half": ([0.5, -2.0, 3.0], pa.float16(), ("float16", ())),
    "text": (["", "é\0", "c"], pa.large_string(), ("string", ())),
    "kind": (["a", "b", "a"], pa.dictionary(pa.int8(), pa.string()), ("string", ())),
    "blob": ([b"\0\0", b"ab", b"cd"], pa.binary(2), ("bytes", ())),
    "ids": ([[1, 2], [], [3]], pa.list_(pa.int16()), ("int16", (-1,))),
    "words": ([["a"], [], ["b", ""]], pa.list_(pa.string()), ("string", (-1,))),
    "boxes": ([[[1, 2], [3, 4]], [], [[5, 6]]], pa.list_(pa.list_(pa.float32(), 2)), ("float32", (-1, 2))),
    "grid": ([[[1], [2]], [[3, 4]], [[], []]], pa.large_list(pa.list_(pa.int8())), ("int8", (-1, -1))),
}


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_values_reach_the_records_unchanged(tmp_path, kind):
    table = write(tmp_path / "t", {name: pa.array(case[0], case[1]) for name, case in PLAIN.items()}, kind)
    assert pickle.loads(pickle.dumps(arrow.load(table))).convert(tmp_path / "out.mindrecord") == 3
    records = hr.load(tmp_path / "out.mindrecord")
    assert records.columns == {name: case[2] for name, case in PLAIN.items()}
    for name, case in PLAIN.items():
        assert column(records, name) == case[0], name


def test_structs_times_and_tensors(tmp_path):
    tensors = np.arange(8, dtype=np.int32).reshape(2, 2, 2)
    columns = {
        "objects": [[{"id": 1, "box": [1.0, 2.0]}, {"id": 2, "box": [3.0, 4.0]}], []],
        "day": [datetime.date(1970, 1, 3), datetime.date(1969, 12, 31)],
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(tensors),
    }
    rows = arrow.load(write(tmp_path / "t", columns))
    assert column(rows, "objects.id") == [[1, 2], []]
    assert column(rows, "objects.box") == [[[1, 2], [3, 4]], []]
    assert column(rows, "day") == [2, -1]
    assert column(rows, "tensor") == tensors.tolist()
    assert list(arrow.load(tmp_path / "t", columns=["day", "objects.id"]).columns) == ["day", "objects.id"]


def test_rows_cross_the_pieces_in_which_a_large_batch_is_read(tmp_path):
    table = pa.table({"n": range(5000), "ids": [[i] * (i % 3) for i in range(5000)]})
    with pa.ipc.new_file(tmp_path / "t", table.schema) as writer:
        writer.write_table(table)
    assert column(arrow.load(tmp_path / "t").skip(4090), "ids") == table["ids"].to_pylist()[4090:]


@pytest.mark.parametrize(
    ("values", "fill", "filled"),
    [
        ([2**60 + 1, 2, None], -1, [2**60 + 1, 2, -1]),
        ([True, False, None], True, [True, False, True]),
        (["a", "b", None], "?", ["a", "b", "?"]),
        ([[1], [], [2, None]], 0, [[1], [], [2, 0]]),
        ([[1], [], None], 0, [[1], [], []]),
        (pa.array([{"bytes": b"a"}, {"bytes": b""}, None], FILE), b"?", [b"a", b"", b"?"]),
    ],
)
def test_a_null_is_a_bad_row_unless_it_is_filled(tmp_path, values, fill, filled):
    table = write(tmp_path / "t.parquet", {"x": values})
    with pytest.raises(hr.DataError, match=r't\.parquet: row 2: column "x" has a null'):
        arrow.load(table).convert(tmp_path / "out.mindrecord")
    assert list(tmp_path.iterdir()) == [table]
    with pytest.warns(hr.DataWarning, match="row 2"):
        assert column(arrow.load(table).on_error("skip"), "x") == filled[:2]
    assert column(arrow.load(table, fill={"x": fill}), "x") == filled


def test_files_are_embedded_or_named(tmp_path):
    (tmp_path / "b.jpg").write_bytes(b"named")
    files = [{"bytes": b"own", "path": "b.jpg"}, {"path": "b.jpg"}, {"path": "gone.jpg"}]
    rows = iter(arrow.load(write(tmp_path / "data" / "t", {"image": pa.array(files, FILE)})))
    assert [next(rows)["image"], next(rows)["image"]] == [b"own", b"named"]
    with pytest.raises(hr.DataError, match=r'row 2: column "image" names the file gone\.jpg'):
        next(rows)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([[[1]], [[1], [2, 3]]], {}, 'row 1: column "x" has lists of both 1 and 2'),
        ([decimal.Decimal("1.5")], {}, 'column "x" has the type decimal'),
        (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), {}, 'column "x" has the type map'),
        ([1], {"columns": ["y"]}, 'no column "y"'),
        ([1], {"fill": {"x": 0.5}}, "takes one int64 value, not 0.5"),
        ([1], {"usage": "train"}, "only a folder has splits"),
    ],
)
def test_refusals(tmp_path, values, options, message):
    with pytest.raises(hr.Error, match=message):
        list(arrow.load(write(tmp_path / "t", {"x": values}), **options))


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_a_cut_file_is_never_skipped(tmp_path, kind):
    table = write(tmp_path / "cut", {"x": range(10)}, kind)
    table.write_bytes(table.read_bytes()[:-20])
    with pytest.raises(hr.DataError, match="cut: "):
        list(arrow.load(table).on_error("skip"))


def test_a_published_folder(tmp_path):
    for value, name in enumerate(["train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001"]):
        write(tmp_path / "data" / f"{name}.parquet", {"x": [value]})
    assert column(arrow.load(tmp_path), "x") == [0, 1]
    assert column(arrow.load(tmp_path, usage="test"), "x") == [2]
    assert column(arrow.load(tmp_path / "data" / "*"), "x") == [2, 0, 1]
    with pytest.raises(hr.InvalidError, match="one of: test, train"):
        arrow.load(tmp_path, usage="validation")
    last = write(tmp_path / "data" / "train-00001-of-00002.parquet", {"x": [0.5]})
    with pytest.raises(hr.DataError, match='column "x" is not as in'):
        arrow.load(tmp_path)
    last.unlink()
    with pytest.raises(hr.DataError, match="one of 2 files, but there are 1"):
        arrow.load(tmp_path)
    write(tmp_path / "other" / "train" / "0000.parquet", {"x": [3]})
    with pytest.raises(hr.InvalidError, match=r"both .*data and .*other/train hold data"):
        arrow.load(tmp_path)


def test_the_packages_command_converts(tmp_path):
    write(tmp_path / "set" / "data" / "train.parquet", {"x": [1, None, 3], "y": [4, 5, 6]})
    out = tmp_path / "out.mindrecord"
    assert 'train.parquet: row 1: column "x" has a null' in command(tmp_path / "set", out, status=1).stderr
    assert (
        "3 rows" in command("--shards", 2, tmp_path / "set", out, "--fill", "x=-1", "--columns", "x").stdout
    )
    assert list(hr.load(out)) == [{"x": 1}, {"x": -1}, {"x": 3}]


def test_the_program_says_what_to_do(tmp_path):
    table = write(tmp_path / "set" / "data" / "t.parquet", {"x": [1]})
    for path in (table, tmp_path / "set", write(tmp_path / "unnamed", {"x": [1]}, "file")):
        assert '"arrow" extra' in failure("convert", path, tmp_path / "out.mindrecord")


def test_a_table_beside_folders_of_pictures_is_no_arrow_set(tmp_path):
    write(tmp_path / "labels.parquet", {"x": [1]})
    (tmp_path / "cat").mkdir()
    (tmp_path / "cat" / "a.jpg").write_bytes(b"\xff\xd8\xff")
    assert "a.jpg" in run("cat", tmp_path).stdout
