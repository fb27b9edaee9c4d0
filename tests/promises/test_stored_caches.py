"""A cache that is made again gives the right rows too, so each test also shows that the stored one served."""

import shutil
import struct

import numpy as np
import pytest
import stored
from command import failure, lines, pipeline, run
from samples import digest
from stored import STORED, copy_of, patch, serving
from stores.settings import inherited

HALVED = [
    {"image": digest(np.float32(digit[..., None] * 0.5 + 1)), "label": number}
    for number, digit in enumerate(stored.DIGITS)
]


@pytest.fixture
def database(tmp_path):
    return copy_of("disk_cache_1", tmp_path) / "headrace-cache.mdb"


def test_the_disk_cache_has_every_value(tmp_path, database):
    before = database.read_bytes()
    assert lines("cat", stored.caching_pipeline(tmp_path, database.parent)) == HALVED
    assert database.read_bytes() == before


def test_the_disk_cache_is_read(tmp_path, database):
    shape = struct.pack("<3Q", 16, 16, 1)
    patch(database, shape, struct.pack("<3Q", 16, 17, 1))
    assert "damaged" in run("cat", stored.caching_pipeline(tmp_path, database.parent)).stderr


def test_a_disk_cache_of_a_later_version(tmp_path, database):
    patch(database, b"headrace" + struct.pack("<2I", 8, 1), b"headrace" + struct.pack("<2I", 8, 2))
    before = database.read_bytes()
    assert "has the format version 2" in failure("cat", stored.caching_pipeline(tmp_path, database.parent))
    assert database.read_bytes() == before


@pytest.mark.parametrize(("version", "word"), [(1, "kept"), (2, "anew")])
def test_the_store_cache_serves_unless_it_is_of_a_later_version(tmp_path, version, word):
    """The store now has other lines under the same tag, which shows where the rows come from."""
    folder = copy_of("store_cache_1", tmp_path)
    patch(folder / "headrace.chunks", b"HRCHNK\r\n\1", b"HRCHNK\r\n" + bytes([version]))
    with serving("lines.txt", "\n".join(stored.short_lines("anew")).encode()) as url:
        got = lines("cat", url, env={**inherited(), "HEADRACE_STORE_CACHE": str(folder)})
    assert [line["text"] for line in got] == stored.short_lines(word)


def last_long_row(extension):
    text = stored.long_text(stored.LONG_ROWS - 1)
    if extension == "tar":
        return {"key": str(stored.LONG_ROWS - 1), "txt": text}
    return {"text": text} if extension == "txt" else {"number": stored.LONG_ROWS - 1, "text": text}


def is_made_again(tmp_path, name, version=1):
    """Reads the last row, which must be right either way."""
    folder = shutil.copytree(STORED / "offset_index_1" / name, tmp_path / "headrace" / "offsets")
    (index,) = folder.iterdir()
    patch(index, b"HROFFS\r\n\1", b"HROFFS\r\n" + bytes([version]))
    inode, extension = index.stat().st_ino, name.partition("_")[0]
    with serving(f"long.{extension}", stored.long_file(extension)) as url:
        file = pipeline(tmp_path / "p.json", url, {"op": "skip", "count": stored.LONG_ROWS - 1})
        got = lines("cat", file, env={**inherited(), "XDG_CACHE_HOME": str(tmp_path)})
    assert got == [last_long_row(extension)]
    return [file.stat().st_ino for file in folder.iterdir()] != [inode]


@pytest.mark.parametrize("name", stored.INDEXES + stored.OUTDATED_INDEXES)
def test_an_offset_index_serves_unless_its_pass_has_changed(tmp_path, name):
    assert is_made_again(tmp_path, name) == (name in stored.OUTDATED_INDEXES)


def test_an_offset_index_of_a_later_version_is_made_again(tmp_path):
    assert is_made_again(tmp_path, "txt_1", version=2)
