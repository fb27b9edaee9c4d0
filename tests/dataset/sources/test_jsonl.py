"""JSON Lines."""

import gzip
import json
import struct
import zlib

import pytest
from command import failure, lines, pipeline, run


def write(path, *rows):
    path.write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))
    return path


def array(dtype, shape, *values):
    packed = struct.pack(f"<{len(values)}{ {'int64': 'q', 'float64': 'd', 'int32': 'i'}[dtype] }", *values)
    return {"dtype": dtype, "shape": shape, "crc32": f"{zlib.crc32(packed):08x}"}


def test_values_become_columns_and_survive_conversion(tmp_path):
    text = 'é😀 "q" \\\n\t/\\'
    first = {"text": text, "n": 1, "meta": {"ok": True, "id": 2**63 - 1}, "ids": [1, 2, 3], "box": [[1, 2.5]]}
    second = {
        "n": float("nan"),
        "ids": [],
        "meta": {"id": -5, "ok": False},
        "box": [[0, 1], [2, 3]],
        "tags": ["a,]"],
    }
    path = write(tmp_path / "d.JSONL", first, "", second)
    expected = [
        {"text": text, "n": 1, "meta.ok": True, "meta.id": 2**63 - 1, "ids": array("int64", [3], 1, 2, 3)},
        {"text": None, "n": None, "meta.ok": False, "meta.id": -5, "ids": array("int64", [0])},
    ]
    expected[0] |= {"box": array("float64", [1, 2], 1, 2.5), "tags": []}
    expected[1] |= {"box": array("float64", [2, 2], 0, 1, 2, 3), "tags": ["a,]"]}
    run("convert", path, tmp_path / "out.mindrecord")
    assert lines("cat", path) == lines("cat", tmp_path / "out.mindrecord") == expected
    shapes = {column["name"]: column["shape"] for column in lines("inspect", path, "--json")[0]["columns"]}
    assert shapes["box"][1] == 2


@pytest.mark.parametrize(
    "values",
    [[[[1], [2, 3]]], [[1, [2]]], [[[], 1]], [[[[]], [1]]], [[{"role": "user"}], []], [1, [1]], ["a", []]],
)
def test_what_fits_no_array_stays_json(tmp_path, values):
    rows = lines("cat", write(tmp_path / "d.jsonl", *({"a": value} for value in values)))
    assert [json.loads(row["a"]) for row in rows] == values


def test_large_ids_and_objects_that_are_sometimes_null(tmp_path):
    path = write(tmp_path / "d.jsonl", {"a": 2**64 - 1, "b": 2**53 + 1, "c": None}, {"a": 1, "c": {"d": [4]}})
    assert lines("cat", path) == [
        {"a": "18446744073709551615", "b": "9007199254740993", "c.d": array("int64", [0])},
        {"a": "1", "b": None, "c.d": array("int64", [1], 4)},
    ]
    typed = pipeline(tmp_path / "p.json", {"path": "d.jsonl", "types": ["a:uint64", "c:string"]})
    assert [(row["a"], row["c"]) for row in lines("cat", typed)] == [(2**64 - 1, None), (1, '{"d": [4]}')]


@pytest.mark.parametrize(
    "line, cause",
    [
        ('{"a": 1, "new": "cut', "needs a string that ends"),
        ('{"a": 1', "the line ends where its JSON needs ',' or '}'"),
        ("{'a': 1}", "needs a key in double quotes at byte 1"),
        ('{"a": 01}', "needs a value"),
        ('{"a": 1} {"a": 2}', "needs the end of the line"),
        ('{"a": 1, "a": 2}', 'column "a": the object has it twice'),
        ('{"a": 1, "\\ud83d": 2}', "stands for no character"),
        ('{"a": ' + "[" * 9999, "nested too deeply"),
        ("[1]", "needs an object"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_one_bad_row(tmp_path, line, cause):
    path = write(tmp_path / "d.jsonl", {"a": 5}, line, {"a": 6})
    message = failure("cat", path)
    assert "d.jsonl: row 1: " in message and cause in message
    assert lines("cat", pipeline(tmp_path / "p.json", path, on_error="skip")) == [{"a": 5}, {"a": 6}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings(tmp_path, encoding):
    (tmp_path / "d.ndjson").write_bytes('{"größe": "5 €"}\r\n'.encode(encoding))
    assert lines("cat", tmp_path / "d.ndjson") == [{"größe": "5 €"}]


def test_a_json_file_is_data_only_if_it_has_several_objects(tmp_path):
    rows = [{"source": "web", "label": "b"}, {"source": "book", "label": "a"}]
    path = write(tmp_path / "d.json", *rows)
    (tmp_path / "d.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert lines("cat", path) == lines("cat", tmp_path / "d.json.gz") == rows
    for name in ("p.json", "p.json.txt"):
        labelled = pipeline(tmp_path / name, {"path": "d.json.gz", "label_column": "label"})
        assert [row["label"] for row in lines("cat", labelled)] == [1, 0]
    spread = write(tmp_path / "e.jsonl", json.dumps(rows, indent=1))
    assert "one whole object on each line" in failure("cat", spread)


def test_an_empty_key_gets_a_name_of_its_own(tmp_path):
    path = write(tmp_path / "d.jsonl", {"": 1, "unnamed": 2})
    assert lines("cat", path) == [{"unnamed_2": 1, "unnamed": 2}]


def test_a_key_that_is_always_an_empty_object_gives_a_notice(tmp_path):
    rows = [{"a": {}, "n": {}, "meta": {}}, {"a": {"b": 1}, "n": 2, "meta": {}}]
    result = run("cat", write(tmp_path / "x.jsonl", *rows))
    assert '"meta" is always {}, which gives no column' in result.stderr
    printed = [json.loads(line) for line in result.stdout.splitlines()]
    assert printed == [{"a.b": None, "n": None}, {"a.b": 1, "n": 2}]
