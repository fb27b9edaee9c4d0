"""Columns that are named in another order than their own, and more of them than are searched one by one."""

import random

from command import failure, lines, pipeline, run

NAMES = [f"c{number}" for number in range(100)]
SHUFFLED = random.Random(0).sample(NAMES, len(NAMES))
ROW = {name: int(name[1:]) for name in NAMES}


def table(path, names, **params):
    path.write_text(",".join(names) + "\n" + ",".join(str(ROW[name]) for name in names) + "\n")
    return {"op": "csv", "path": str(path), **params}


def test_project_keeps_each_value_with_its_name(tmp_path):
    source = table(tmp_path / "a.csv", NAMES)
    [row] = lines("cat", pipeline(tmp_path / "p.json", source, {"op": "project", "columns": SHUFFLED}))
    assert list(row) == SHUFFLED and row == ROW
    file = pipeline(tmp_path / "p.json", source, {"op": "project", "columns": [*SHUFFLED[:50], "c99x"]})
    assert 'unknown column "c99x"; the nearest is "c99"' in failure("cat", file, status=2)


def test_concat_matches_columns_by_name(tmp_path):
    inputs = [{"source": table(tmp_path / "a.csv", NAMES)}, {"source": table(tmp_path / "b.csv", SHUFFLED)}]
    assert lines("cat", pipeline(tmp_path / "p.json", {"op": "concat", "inputs": inputs})) == [ROW, ROW]


def test_a_container_gives_the_columns_asked_for(tmp_path):
    run("convert", pipeline(tmp_path / "p.json", table(tmp_path / "a.csv", NAMES)), tmp_path / "x.tfrecord")
    source = {"op": "tfrecord", "path": str(tmp_path / "x.tfrecord"), "columns": SHUFFLED}
    [row] = lines("cat", pipeline(tmp_path / "p.json", source))
    assert list(row) == SHUFFLED and row == ROW


def test_each_column_gets_the_first_type_given_for_it(tmp_path):
    as_numbers = SHUFFLED[:60]
    types = [*(f"{name}:int32" for name in as_numbers), "string", *(f"{name}:bool" for name in as_numbers)]
    [row] = lines("cat", pipeline(tmp_path / "p.json", table(tmp_path / "a.csv", NAMES, types=types)))
    assert row == {name: value if name in as_numbers else str(value) for name, value in ROW.items()}


def test_records_may_have_columns_named_as_their_header_s_keys(tmp_path):
    (tmp_path / "a.csv").write_text("schema,shard_addresses\n1,2\n3,4\n")
    run("convert", tmp_path / "a.csv", tmp_path / "x.mindrecord", "--shards", 2)
    expected = [{"schema": 1, "shard_addresses": 2}, {"schema": 3, "shard_addresses": 4}]
    assert lines("cat", tmp_path / "x.mindrecord") == expected
