"""Wildcards, ranges and lists in a source's path."""

import pytest
from command import failure, lines, pipeline, run


def shard(path, first):
    """Writes a record file whose one row holds `first`."""
    path.parent.mkdir(exist_ok=True)
    rows = pipeline(
        path.parent / ".rows.json", {"op": "range", "count": first + 1}, {"op": "skip", "count": first}
    )
    run("convert", rows, path)


def numbers(path):
    return [value for row in lines("cat", path) for value in row.values()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paths") / "sets [ü] {1,2}"
    for number in (10, 8, 9, 11):
        shard(folder / f"part-{number:03}.mindrecord", number)
    shard(folder / "odd[1].mindrecord", 5)
    shard(folder / "odd1.mindrecord", 6)
    return folder


@pytest.mark.parametrize(
    "pattern, expected",
    [
        ("part-*", [8, 9, 10, 11]),
        ("part-0?[19].mindrecord", [9, 11]),
        ("part-{008..010}.mindrecord", [8, 9, 10]),
        ("part-{011,00{8..9}}.mindrecord", [11, 8, 9]),
        ("{part-01,odd1}*", [10, 11, 6]),
        ("odd[1].mindrecord", [5]),
    ],
)
def test_a_pattern_stands_for_its_files(folder, pattern, expected):
    assert numbers(folder / pattern) == expected
    assert numbers(pipeline(folder / ".p.json", {"op": "mindrecord", "path": [pattern]})) == expected


def test_no_match_or_a_missing_member_is_an_error(folder):
    assert "train-*: nothing matches" in failure("cat", folder / "train-*")
    message = failure("cat", folder / "part-{008..012}.mindrecord")
    assert "part-012.mindrecord, which the pattern names: No such file" in message
    assert "** is not supported" in failure("cat", folder / "**" / "part-*", status=2)


def test_wildcards_pass_over_folders_without_a_match(tmp_path):
    for name in ("a/other/1.txt", "b/text/1.txt", "b/text/.2.txt", "c"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    assert lines("cat", tmp_path / "*/text/*") == [{"text": "b/text/1.txt"}]
