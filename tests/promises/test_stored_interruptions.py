"""What a conversion leaves when it is killed."""

from command import failure, lines, run
from conversions import contents, numbers
from stored import copy_of, patch

NINE_ROWS = [{"index": number} for number in range(9)]


def test_a_list_of_renames_is_carried_out(tmp_path):
    folder = copy_of("renames_1", tmp_path)
    assert len(contents(folder, hidden=False)) == 1
    assert lines("cat", folder / "set.mindrecord") == NINE_ROWS
    assert sorted(contents(folder, hidden=False)) == [
        f"set.mindrecord{end}" for end in ("0", "0.db", "1", "1.db")
    ]


def test_a_list_of_a_later_version(tmp_path):
    folder = copy_of("renames_1", tmp_path)
    patch(folder / ".headrace-publishing", b"publishing 1\n", b"publishing 2\n")
    before = contents(folder)
    assert "knows only version 1" in failure("cat", folder / "set.mindrecord")
    assert contents(folder) == before


def test_a_checkpoint_is_continued_or_dropped_with_a_notice(tmp_path):
    """Only the release that wrote one continues from it."""
    folder = copy_of("conversion_checkpoint_1", tmp_path)
    result = run("convert", numbers(tmp_path / "p.json", 9), folder / "set.tfrecord")
    assert "checkpoint" in result.stderr.replace(str(folder), "")
    assert lines("cat", folder / "set.tfrecord") == NINE_ROWS
    assert not list(folder.glob(".*checkpoint*"))
