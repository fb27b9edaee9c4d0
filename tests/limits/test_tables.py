"""Tables, containers, annotations and vocabularies past each limit: the refusal is cheap, and raising the
limit lets the same input through."""

import gzip
import json
import os
import struct
import tarfile
import zlib

import pytest
from command import failure, lines, pipeline, run, transforms
from containers import example, field, framed, lmdb, masked_crc, tar, tfrecord
from limits import refusal, with_limits

MIB = 1 << 20
COLUMNS = 65536


def gzipped_run(byte, mebibytes):
    """As several members, which takes no time to make."""
    return gzip.compress(byte * (4 * MIB)) * (mebibytes // 4)


def zstd_run(byte, mebibytes, window_bits=20):
    """A frame of blocks that each repeat one byte 128 Ki times, as RFC 8878 lays them out."""
    block, last = (struct.pack("<I", 1 << 20 | 2 | is_last)[:3] + byte for is_last in (0, 1))
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_bits - 10 << 3]) + block * (8 * mebibytes - 1) + last


def write(path, content, size=None):
    """With a `size`, a hole fills the rest."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if size:
        os.truncate(path, size)
    return path


def facts(path, **limits):
    return lines("inspect", path, "--json", env=with_limits(**limits))[0]


def rows(path, **limits):
    return lines("cat", path, env=with_limits(**limits))


def tfrecord_head(size):
    return struct.pack("<Q", size) + masked_crc(struct.pack("<Q", size))


def tar_head(name, size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("rows_before", [0, 40])
def test_a_line_without_end_is_refused(tmp_path, name, rows_before):
    path = write(tmp_path / name, '{"a": 1}\n' * rows_before + "xxxx", size=1 << 40)
    message = refusal("line_bytes", "cat", path)
    assert f"{name}: the row at byte {9 * rows_before} is too long; the limit is {64 * MIB}" in message


def test_a_higher_limit_takes_a_table_whose_first_line_is_long(tmp_path):
    path = write(tmp_path / "a.csv", "1," + "x" * (64 * MIB) + "\n")
    refusal("line_bytes", "inspect", path)
    assert facts(path, line_bytes="65M")["rows"] == 1


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_a_line_may_be_as_long_as_the_limit(tmp_path, name, compress):
    path = write(tmp_path / name, compress(b'{"a": 1}\n{"a": 100}\n'))
    assert "byte 9 is too long" in refusal("line_bytes", "cat", path, line_bytes=10)
    assert rows(path, line_bytes=11) == rows(path) != []


def test_a_saved_index_does_not_lift_the_limit(tmp_path):
    path = write(tmp_path / "a.txt", "a\n" * 10000 + ("b" * 999 + "\n") * 4200)
    assert facts(path)["rows"] == 14200
    assert "row 10000: the row has 1000 bytes" in refusal("line_bytes", "cat", path, line_bytes=999)


def test_a_stray_quote_in_a_large_table_is_one_bad_row(tmp_path):
    path = write(tmp_path / "a.csv", "a,b\n" + "1,x\n" * 40 + '2,"y\n' + ("3," + "z" * (MIB - 3) + "\n") * 65)
    assert facts(path)["rows"] == 40 + 1 + 65


WIDE = {
    "a.csv": lambda names: ",".join(names) + "\n" + ",".join("1" * len(names)) + "\n",
    "b.csv": lambda names: ";".join(names) + "\n" + ";".join("1" * len(names)) + "\n",
    "a.jsonl": lambda names: json.dumps(dict.fromkeys(names)),
    "b.jsonl": lambda names: "".join(f'{{"{name}": 1}}\n' for name in names),
}


@pytest.mark.parametrize("name", WIDE)
def test_too_many_columns_are_refused(tmp_path, name):
    path = write(tmp_path / name, WIDE[name]([f"c{number}" for number in range(COLUMNS + 1)]))
    assert f"the limit is {COLUMNS}" in refusal("columns", "inspect", path)
    assert len(facts(path, columns=COLUMNS + 1)["columns"]) == COLUMNS + 1


@pytest.mark.parametrize(("name", "start", "cell"), [("a.csv", "", "1,"), ("a.jsonl", "{", '"a":1,')])
def test_millions_of_columns_cost_no_more(tmp_path, name, start, cell):
    refusal("columns", "inspect", write(tmp_path / name, start + cell * (8 * MIB // len(cell)) + "\n"))


def test_delimiters_in_quotes_and_in_the_margin_are_no_columns(tmp_path):
    path = write(tmp_path / "a.csv", 'a,b,,,\n1,"x,y,z",,,\n')
    assert rows(path, columns=2) == [{"a": 1, "b": "x,y,z"}]


def test_the_features_of_a_tfrecord_are_columns(tmp_path):
    values = {f"f{number:03}": number for number in range(300, 0, -1)}
    path = tfrecord(tmp_path / "a.tfrecord", [values])
    assert "row 0: there are too many columns" in refusal("columns", "cat", path, columns=299)
    assert rows(path, columns=300) == [values]


def test_the_suffixes_of_a_tar_file_are_columns(tmp_path):
    path = tar(tmp_path / "a.tar", [(f"a.{number}.cls", b"%d" % number) for number in (3, 1, 2)])
    refusal("columns", "cat", path, columns=2)
    assert rows(path, columns=4) == [{"1.cls": 1, "2.cls": 2, "3.cls": 3, "key": "a"}]


def test_thousands_of_names_that_begin_alike_are_numbered_in_a_tar_file(tmp_path):
    row = {"n" * 60 + str(number): number for number in range(5000)}
    run("convert", write(tmp_path / "a.jsonl", json.dumps(row)), tmp_path / "a.tar")
    assert rows(tmp_path / "a.tar") == [row]
    assert f".5000.{'n' * 60}.cls".encode() in (tmp_path / "a.tar").read_bytes()


def test_an_object_with_a_long_name_stays_whole(tmp_path):
    longest = "n" * 256
    path = write(tmp_path / "a.jsonl", json.dumps({longest: {"a": 1}, longest + "n": {"a": 1}}))
    assert rows(path) == [{longest + ".a": 1, longest + "n": '{"a": 1}'}]


def nested(depth):
    return "[" * depth + "]" * depth


def test_a_row_that_is_nested_too_deeply_is_a_bad_row(tmp_path):
    filler = json.dumps({"b": "x" * MIB}) + "\n"  # so that the index is saved
    path = write(tmp_path / "a.jsonl", f'{{"a": {nested(64)}}}\n' + filler * 4)
    assert "row 0: the JSON is nested too deeply at byte 69" in refusal("nesting", "cat", path)
    assert len(rows(pipeline(tmp_path / "p.json", path, on_error="skip", max_bad_share=1))) == 4
    assert rows(path, nesting=65)[0]["a"] == nested(64)


def coco(folder, annotations="[]", info="0"):
    write(folder / "a.jpg", "")
    images = '[{"id": 1, "file_name": "a.jpg"}]'
    return write(
        folder / "train.json", f'{{"info": {info}, "images": {images}, "annotations": {annotations}}}'
    )


def manifest(folder, note="0"):
    write(folder / "a.jpg", "")
    line = f'{{"source": "a.jpg", "usage": "train", "annotation": [{{"name": "cat"}}], "note": {note}}}'
    return write(folder / "a.manifest", line)


def voc(folder, xml="<annotation/>"):
    write(folder / "JPEGImages/a.jpg", "")
    write(folder / "ImageSets/Main/train.txt", "a")
    write(folder / "Annotations/a.xml", xml)
    return folder


def celeba(folder, text="1\nYoung\na.jpg 1\n"):
    write(folder / "a.jpg", "")
    write(folder / "list_attr_celeba.txt", text)
    return folder


def citations(folder):
    write(folder / "a.content", "a\t1\tx\nb\t0\tx\n")
    write(folder / "a.cites", "a\tb\n")
    return pipeline(folder / "p.json", {"path": ".", "usage": "all"})


def vocabulary(folder, name="vocab.txt", content="a\nb\n"):
    write(folder / name, content)
    lookup = transforms({"op": "lookup", "vocab": name}, column="text")
    return pipeline(folder / "p.json", write(folder / "rows.txt", "b\n"), lookup)


def named_by_a_table(folder):
    write(folder / "a.jpg", "")
    return pipeline(
        folder / "p.json", {"path": str(write(folder / "a.csv", "f\na.jpg\n")), "file_column": "f"}
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: coco(folder, info=nested(64)),
        lambda folder: manifest(folder, note=nested(64)),
        lambda folder: voc(folder, "<a>" * 65 + "</a>" * 65),
    ],
)
def test_annotations_that_are_nested_too_deeply_are_refused(tmp_path, make):
    path = make(tmp_path)
    refusal("nesting", "cat", path)
    assert len(rows(path, nesting=65)) == 1


@pytest.mark.parametrize(
    ("make", "name", "limit"),
    [
        (coco, "train.json", "list_bytes"),
        (manifest, "a.manifest", "list_bytes"),
        (voc, "Annotations/a.xml", "list_bytes"),
        (celeba, "list_attr_celeba.txt", "list_bytes"),
        (citations, "a.content", "list_bytes"),
        (vocabulary, "vocab.txt", "list_bytes"),
        (manifest, "a.jpg", "row_bytes"),
        (named_by_a_table, "a.jpg", "row_bytes"),
    ],
)
def test_a_file_that_is_too_large_is_not_read(tmp_path, make, name, limit):
    path, file = make(tmp_path), tmp_path / name
    size = len(file.read_bytes()) or len(write(file, bytes(100)).read_bytes())
    assert f"{name}: the file has {size} bytes" in refusal(limit, "cat", path, **{limit: size - 1})
    assert len(rows(path, **{limit: size})) == 1
    os.truncate(file, 9 << 30)
    refusal(limit, "cat", path)


def test_a_vocabulary_that_is_nested_too_deeply_is_refused(tmp_path):
    refusal("nesting", "cat", vocabulary(tmp_path, "vocab.json", nested(65)))


def test_a_word_of_a_dictionary_is_short(tmp_path):
    write(tmp_path / "words", "a" * 1024 + " 1\n" + "a" * 1025 + " 1\n")
    tokenize = transforms({"op": "jieba_tokenizer", "mode": "mp", "mp_path": "words"}, column="text")
    path = pipeline(tmp_path / "p.json", write(tmp_path / "a.txt", "a\n"), tokenize)
    assert "line 2: the word has more than 1024 bytes" in failure("cat", path, status=2)


def test_polygons_are_not_padded_past_the_limit(tmp_path):
    def padded_to_square(count):
        polygons = [[0] * count] + [[]] * (count - 1)
        path = coco(tmp_path, json.dumps([{"image_id": 1, "category_id": 1, "segmentation": polygons}]))
        return pipeline(tmp_path / "p.json", {"path": str(path), "task": "stuff"})

    assert 'row 0: "segmentation" would have 3600000000 bytes' in refusal(
        "row_bytes", "cat", padded_to_square(30000)
    )
    assert rows(padded_to_square(10), row_bytes=400)[0]["segmentation"]["shape"] == [10, 10]


def test_short_lines_of_attributes_take_no_room_for_whole_ones(tmp_path):
    count = 300_000  # which squared would be 360 GB
    assert facts(celeba(tmp_path, f"{count}\n" + "a " * count + "\n" + "a.jpg\n" * count))["rows"] == count


@pytest.mark.parametrize(
    ("name", "head"),
    [("a.tfrecord", tfrecord_head(3 << 30)), ("a.tar", tar_head("a.bin", 3 << 30))],
    ids=["tfrecord", "tar"],
)
def test_a_huge_record_is_not_read(tmp_path, name, head):
    assert "the row has 32212" in refusal("row_bytes", "cat", write(tmp_path / name, head, size=4 << 30))
    packed = write(tmp_path / f"{name}.gz", gzip.compress(head) + gzipped_run(b"\0", 4096))
    assert "the row has 32212" in refusal("row_bytes", "cat", packed)


def test_a_large_record_is_one_bad_row_and_ends_a_stream(tmp_path):
    records = [framed({"a": b"x" * size}) for size in [1] * 100 + [500, 1]]
    plain = write(tmp_path / "a.tfrecord", b"".join(records))
    packed = write(tmp_path / "a.tfrecord.gz", gzip.compress(plain.read_bytes()))
    size = len(records[100])
    for path, rows_left in (plain, 101), (packed, 100):
        assert f"row 100: the row has {size} bytes" in refusal("row_bytes", "cat", path, row_bytes=size - 1)
        assert len(rows(path, row_bytes=size)) == 102
        twice = pipeline(tmp_path / "p.json", {"path": [str(path)] * 2}, on_error="skip", max_bad_share=1)
        assert len(rows(twice, row_bytes=size - 1)) == 2 * rows_left


def test_what_belongs_to_no_sample_is_not_limited(tmp_path):
    plain = tar(tmp_path / "a.tar", [("README", bytes(5000)), ("a.cls", b"1")])
    packed = write(tmp_path / "a.tar.gz", gzip.compress(plain.read_bytes()))
    assert rows(plain, row_bytes=1024) == rows(packed, row_bytes=1024) == [{"label": 1, "key": "a"}]


def test_a_large_value_of_an_lmdb_is_a_bad_row(tmp_path):
    path = lmdb(tmp_path / "db", {b"a": bytes(9000)})
    assert "row 0: the value has 9000 bytes" in refusal("row_bytes", "cat", path, row_bytes=8999)
    assert rows(path, row_bytes=9000)[0]["value"]["shape"] == [9000]


def test_a_stored_schema_is_a_header(tmp_path):
    columns = [{"name": "a", "dtype": "int64", "shape": []}]
    schema = json.dumps({"headrace": 1, "columns": columns}).encode()
    path = tfrecord(tmp_path / "a.tfrecord", [example({"a": 1}) + field(1000, schema)])
    refusal("settings_bytes", "cat", path, settings_bytes=len(schema) - 1)
    assert rows(path, settings_bytes=len(schema)) == [{"a": 1}]
    refusal("settings_bytes", "cat", write(tmp_path / "a.tar", tar_head("g", 1 << 30, b"g"), size=2 << 30))


@pytest.mark.parametrize("compress", [gzipped_run, zstd_run])
@pytest.mark.parametrize(("name", "byte"), [("a.txt", b"x"), ("a.txt", b"\n"), ("a.tar", b"\0")])
def test_a_bomb_is_refused_at_its_start(tmp_path, compress, name, byte):
    path = write(tmp_path / name, compress(byte, 4096))
    assert "times their size; the limit is 1000" in refusal("expansion", "cat", path)


@pytest.mark.parametrize(("compress", "ratio"), [(gzipped_run, 1032), (zstd_run, 32768)])
def test_constant_data_is_free_at_first_and_then_needs_a_higher_limit(tmp_path, compress, ratio):
    sample = tar_head("a.cls", 1) + b"7".ljust(512, b"\0")
    start = (
        gzip.compress(sample) if compress is gzipped_run else zstd_run(b"\0", 0)[:6] + b"\1\x20\0" + sample
    )
    expected = [{"label": 7, "key": "a"}]
    assert rows(write(tmp_path / "a.tar", start + compress(b"\0", 28))) == expected
    path = write(tmp_path / "a.tar", start + compress(b"\0", 80))
    refusal("expansion", "cat", path)
    assert rows(path, expansion=ratio) == expected


def test_a_gzipped_member_may_be_an_empty_mask_but_no_bomb(tmp_path):
    def archive(*members):
        return tar(tmp_path / "a.tar", [(f"a.{number}.gz", member) for number, member in enumerate(members)])

    mask = {"dtype": "uint8", "shape": [36 * MIB], "crc32": f"{zlib.crc32(bytes(36 * MIB)):08x}"}
    assert rows(archive(gzipped_run(b"\0", 36)))[0]["0"] == mask
    assert "a.0: its first" in refusal("expansion", "cat", archive(gzipped_run(b"\0", 4096)))
    stated_too_large = gzipped_run(b"\0", 4096)[:-4] + struct.pack("<I", 3 << 30)
    refusal("row_bytes", "cat", archive(stated_too_large))
    both = archive(gzip.compress(bytes(5000)), gzip.compress(bytes(2500)) * 2)
    assert "a.1: the sample unpacks to too many bytes" in refusal("row_bytes", "cat", both, row_bytes=9999)
    assert rows(both, row_bytes=10000)[0]["1"]["shape"] == [5000]


def test_the_window_of_zstd_is_limited(tmp_path):
    path = write(tmp_path / "a.txt", zstd_run(b"x", 1, window_bits=31))
    assert "needs too large a window" in refusal("window_bytes", "cat", path, window_bytes="1G")
    assert rows(path) == [{"text": "x" * MIB}]
    beyond_the_library = write(path, zstd_run(b"x", 1, window_bits=32))
    assert failure("cat", beyond_the_library).endswith("too large a window; the limit is 2147483648")


@pytest.mark.parametrize(
    ("pattern", "count"),
    [("{0..999999999999}", 10**12), ("{,}" * 30, 2**30), ("{{1..20000},x}{20000..1}", 20001 * 20000)],
)
def test_a_pattern_is_counted_before_it_is_expanded(tmp_path, pattern, count):
    write(tmp_path / "a.txt", "a\n")
    assert f"the pattern names {count} files" in refusal("files", "cat", tmp_path / f"a{pattern}.txt")


@pytest.mark.parametrize("pattern", ["{0..2}", "{0,{1,2}}", "*", "{0,[12]}"])
def test_a_pattern_may_name_as_many_files_as_the_limit(tmp_path, pattern):
    for number in range(3):
        write(tmp_path / f"{number}.txt", f"{number}\n")
    refusal("files", "cat", tmp_path / f"{pattern}.txt", files=2)
    assert rows(tmp_path / f"{pattern}.txt", files=3) == [{"text": text} for text in "012"]


def test_a_malformed_variable_is_wrong_usage(tmp_path):
    path = write(tmp_path / "a.txt", "a\n")
    for args in ("cat", path), ("help",):
        result = run(*args, status=2, env={"HEADRACE_LIMITS": "colums=5"})
        assert result.stdout == ""
        assert 'HEADRACE_LIMITS: unknown limit "colums"; the nearest is "columns"' in result.stderr
