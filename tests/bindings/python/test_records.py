"""Writing rows one at a time, and reading them by number."""

import pickle

import numpy as np
import pytest
from binding import column, hr, script
from command import lines

ROWS = [
    {"id": i, "name": f"n{i}", "blob": bytes([i]) * i, "x": np.arange(i, dtype=np.float32)}
    for i in range(200)
]


@pytest.mark.parametrize("name", ["out.mindrecord", "out.tfrecord", "out.tar", "out.lmdb"])
def test_written_rows_come_back(tmp_path, name):
    path = tmp_path / name
    rows = [{"image": row["blob"], "label": np.int32(i % 2), "key": f"{i:03}"} for i, row in enumerate(ROWS)]
    with hr.RecordWriter(path, shards=3) as writer:
        writer.write_all(rows)
    assert list(hr.RecordReader(path)) == rows


def test_the_command_reads_what_was_written(tmp_path):
    with hr.RecordWriter(tmp_path / "out.mindrecord", classes=["a", "b"]) as writer:
        writer.write_all(ROWS)
    printed = lines("cat", tmp_path / "out.mindrecord")
    assert [(row["id"], row["name"], row["x"]["shape"]) for row in printed] == [
        (i, f"n{i}", [i]) for i in range(200)
    ]
    reader = hr.RecordReader(tmp_path / "out.mindrecord", ["x", "id"])
    assert (len(reader), reader.classes, list(reader.columns)) == (200, ["a", "b"], ["x", "id"])
    assert [reader[i]["id"] for i in (7, 8, 199, 0, -2, 8)] == [7, 8, 199, 0, 198, 8]
    assert column(pickle.loads(pickle.dumps(reader))[1:4], "x") == [[0], [0, 1], [0, 1, 2]]
    with pytest.raises(IndexError, match="no row 200"):
        reader[200]


def test_a_row_is_copied_or_refused_at_once(tmp_path):
    buffer = np.zeros(2, np.int32)
    with hr.RecordWriter(tmp_path / "out.mindrecord", {"x": ("int32", [2])}) as writer:
        for buffer[0] in range(3):
            writer.write(buffer)
        for wrong in [1, 2, 3], [0.5, 1], {"y": buffer}:
            with pytest.raises(TypeError):
                writer.write(wrong)
    assert column(hr.load(tmp_path / "out.mindrecord"), "x") == [[0, 0], [1, 0], [2, 0]]
    with pytest.raises(hr.InvalidError, match="closed"):
        writer.write(buffer)
    with pytest.raises(FileExistsError):
        hr.RecordWriter(tmp_path / "out.mindrecord", {"x": "int32"})


def test_an_unfinished_set_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), hr.RecordWriter(tmp_path / "out.mindrecord") as writer:
        writer.write_all(ROWS)
        raise KeyError
    with pytest.raises(hr.InvalidError, match="no row"):
        hr.RecordWriter(tmp_path / "out.mindrecord").close()
    with pytest.warns(hr.DataWarning, match="never closed"):
        hr.RecordWriter(tmp_path / "out.mindrecord").write(1)
    code = "import sys; writer = hr.RecordWriter(sys.argv[1]); writer.write(1)"
    assert "never closed" in script(code, tmp_path / "out.mindrecord").stderr
    assert not list(tmp_path.iterdir())
