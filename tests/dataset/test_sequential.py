"""The offset index and compressed streams, through lines of text."""

import gzip
import os
import struct
import subprocess

import pytest
from command import BUILD, failure, lines, pipeline, run

ROWS = [f"{number} " + "x" * (number * 37 % 300) for number in range(3000)]
TEXT = "".join(row + "\n" for row in ROWS).encode()


def zstd(data):
    """A frame of raw blocks, as RFC 8878 lays them out."""
    blocks = [data[at : at + 65536] for at in range(0, len(data), 65536)]
    heads = [struct.pack("<I", len(block) << 3 | (block is blocks[-1]))[:3] for block in blocks]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        head + block for head, block in zip(heads, blocks, strict=True)
    )


def texts(*args, **options):
    return [row["text"] for row in lines("cat", *args, **options)]


def test_plain_files_are_read_in_any_order(tmp_path):
    half = TEXT.index(b"\n", 200000) + 1
    for name, content in {
        "a.txt": TEXT[:half],
        "b.txt": b"",
        "c.txt": TEXT[half:].replace(b"\n", b"\n\n"),
    }.items():
        (tmp_path / name).write_bytes(content)
    source = {"path": "*.txt", "skip_empty": True}
    assert texts(pipeline(tmp_path / "p.json", source), "--threads", 3) == ROWS
    assert texts(tmp_path / "p.json", "--shard", "1/7") == ROWS[1::7]
    shuffled = texts(pipeline(tmp_path / "p.json", source, {"op": "shuffle"}))
    assert shuffled != ROWS and sorted(shuffled) == sorted(ROWS)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compressed_files_are_a_stream_that_repeats_and_resumes(tmp_path, compress):
    half = TEXT.index(b"\n", 200000) + 1
    (tmp_path / "a.txt").write_bytes(compress(TEXT[:1001]) + compress(TEXT[1001:half]))
    (tmp_path / "b.txt").write_bytes(TEXT[half:])
    assert texts(tmp_path / "*.txt", "--epochs", 2) == ROWS * 2
    assert run("cat", tmp_path / "*.txt").stderr.count("is compressed") == 1
    path = pipeline(tmp_path / "p.json", "*.txt", {"op": "shuffle", "buffer_size": 50})
    first = texts(path, "--limit", 2500, "--save-state", tmp_path / "state")
    rest = texts(path, "--resume", tmp_path / "state")
    assert first + rest == texts(path) and sorted(first + rest) == sorted(ROWS)
    (tmp_path / "b.txt").write_bytes(TEXT[half:-1])
    assert "other compressed files" in failure("cat", path, "--resume", tmp_path / "state", status=2)


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
@pytest.mark.parametrize("lost", [1, 3000])
def test_the_rest_of_a_cut_off_file_is_a_bad_row(tmp_path, compress, lost):
    (tmp_path / "a.txt").write_bytes(compress(TEXT)[:-lost])
    (tmp_path / "b.txt").write_text("next\n")
    *found, last = texts(pipeline(tmp_path / "p.json", "*.txt", on_error="skip"))
    assert len(found) > 1000 and found == ROWS[: len(found)] and last == "next"
    message = failure("cat", tmp_path / "*.txt")
    assert f"a.txt: row {len(found)}: " in message and "file is cut off" in message


@pytest.fixture
def large(tmp_path):
    """A table that is large enough for its index to be saved, whose middle row settles a type."""
    rows = [f"{number},{'x' * 5000}\n" for number in range(900)]
    rows[450] = rows[450].replace("450", "4.5")
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "t.csv").write_text("n,text\n" + "".join(rows))
    return tmp_path / "data" / "t.csv"


def numbers(path, **options):
    only = pipeline(path.parent.parent / "p.json", path, {"op": "project", "columns": ["n"]})
    return [row["n"] for row in lines("cat", only, **options)]


NUMBERS = [*range(450), 4.5, *range(451, 900)]


def test_an_index_is_saved_and_believed_only_while_it_is_true(large):
    racers = [
        subprocess.Popen([BUILD / "headrace", "inspect", large], stdout=subprocess.DEVNULL) for _ in range(3)
    ]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    (index,) = large.parent.glob(".*")
    whole, inode = index.read_bytes(), index.stat().st_ino
    assert whole[:16] == b"HROFFS\r\n\1\0\0\0\0\0\0\0" and len(whole) < 2400
    assert numbers(large.parent / "*") == NUMBERS and index.stat().st_ino == inode

    for at in (8, 34, 80, len(whole) - 1):
        index.write_bytes(whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :])
        assert numbers(large) == NUMBERS and index.read_bytes() == whole
    index.write_bytes(whole[:100])
    assert numbers(large) == NUMBERS

    before = large.stat()
    large.write_bytes(large.read_bytes().replace(b"4.5,xxxx", b"4,x\n5,xx"))
    os.utime(large, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert numbers(large) == [*range(450), 4, 5, *range(451, 900)]


def test_an_index_that_cannot_lie_beside_its_data_goes_to_the_cache(large, tmp_path):
    run("inspect", large)
    (index,) = large.parent.glob(".*")
    index.unlink()
    index.mkdir()  # which stops the superuser too, as permissions would not
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert numbers(large, env=env) == NUMBERS
    (cached,) = (tmp_path / "cache" / "headrace" / "offsets").iterdir()
    inode = cached.stat().st_ino
    assert numbers(large, env=env) == NUMBERS and cached.stat().st_ino == inode
    assert "the index cannot be saved" in run("inspect", large, env={"XDG_CACHE_HOME": str(large)}).stderr
    assert sorted(large.parent.iterdir()) == [index, large]
