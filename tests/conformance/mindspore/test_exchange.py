"""We read what MindSpore writes, and it reads what we write."""

import gzip
import json
import zlib

import numpy as np
import pytest
from command import DATA, FASHION_MNIST, failure, lines, needs, pipeline, run
from mindspore.mindrecord import FileReader, FileWriter, MindPage

SMALLEST_PAGE = 32768

EVERY_TYPE = {
    "label": {"type": "int32"},
    "Big": {"type": "int64"},
    "ratio": {"type": "float32"},
    "exact": {"type": "float64"},
    "text": {"type": "string"},
    "data": {"type": "bytes"},
    "_tokens": {"type": "int32", "shape": [-1]},
    "pairs": {"type": "int64", "shape": [-1, 2]},
    "grid": {"type": "float32", "shape": [2, 3]},
    "series": {"type": "float64", "shape": [-1]},
}

SCHEMAS = {
    "every type": list(EVERY_TYPE),
    "no blob": ["label", "text"],
    "no scalar": ["data", "pairs"],
    "lone array": ["_tokens", "label"],
}


def integers_of_every_width(random, dtype, shape):
    limits = np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return values >> random.integers(0, limits.bits, shape, dtype)


def make_rows(count, fields):
    random = np.random.default_rng(1)
    rows = [
        {
            "label": number % 7 - 3,
            "Big": int(integers_of_every_width(random, np.int64, 1)[0]),
            "ratio": random.normal() if number % 2 else number / 4,
            "exact": random.normal() if number % 2 else number / 4,
            "text": f"größe '{number}' " + "x" * random.integers(0, 900),
            "data": random.bytes(random.integers(1, 3000)),
            "_tokens": integers_of_every_width(random, np.int32, random.integers(1, 400)),
            "pairs": integers_of_every_width(random, np.int64, (random.integers(1, 20), 2)),
            "grid": random.normal(size=(2, 3)).astype(np.float32),
            "series": random.normal(size=random.integers(1, 9)),
        }
        for number in range(count)
    ]
    return [{name: row[name] for name in fields} for row in rows]


def write_with_mindspore(path, rows, shards=1, batch=None, **options):
    """Returns the rows in the order of the files: each batch is cut into a run for each shard."""
    writer = FileWriter(str(path), shards)
    writer.set_header_size(1 << 16)
    writer.set_page_size(SMALLEST_PAGE)
    writer.add_schema({name: EVERY_TYPE[name] for name in rows[0]})
    batch = batch or len(rows)
    for start in range(0, len(rows), batch):
        writer.write_raw_data(rows[start : start + batch], **options)
    writer.commit()
    shard_of = [number % batch * shards // batch for number in range(len(rows))]
    return [row for shard in range(shards) for row, at in zip(rows, shard_of, strict=True) if at == shard]


def typed(name, value):
    dtype = EVERY_TYPE[name]["type"]
    return value if dtype == "bytes" else np.array(value, None if dtype == "string" else dtype)


def assert_prints(path, rows):
    printed = lines("cat", path)
    assert len(printed) == len(rows)
    for line, row in zip(printed, rows, strict=True):
        assert list(line) == sorted(row)
        for name, value in row.items():
            array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else typed(name, value)
            if array.ndim == 0:
                assert typed(name, line[name]) == array
                continue
            crc32 = f"{zlib.crc32(array.tobytes()):08x}"
            assert line[name] == {"dtype": array.dtype.name, "shape": list(array.shape), "crc32": crc32}


def assert_same_rows(found, rows):
    assert len(found) == len(rows)
    for found_row, row in zip(found, rows, strict=True):
        assert sorted(found_row) == sorted(row)
        for name, value in row.items():
            if isinstance(value, bytes):
                assert found_row[name] == value
            else:
                np.testing.assert_array_equal(found_row[name], typed(name, value), strict=True)


def page_types(path):
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return [page["page_type"] for page in header["page"]]


@pytest.mark.parametrize("fields", SCHEMAS.values(), ids=SCHEMAS)
@pytest.mark.parametrize("batch", [3, 30, 600])
def test_we_read_many_pages_in_several_shards(tmp_path, fields, batch):
    rows = write_with_mindspore(tmp_path / "theirs", make_rows(600, fields), shards=3, batch=batch)
    assert page_types(tmp_path / "theirs0").count("BLOB_DATA") > 2
    assert_prints(tmp_path / "theirs0", rows)
    run("verify", tmp_path / "theirs")


def test_we_read_empty_shards(tmp_path):
    rows = make_rows(1, EVERY_TYPE)
    write_with_mindspore(tmp_path / "theirs", rows, shards=3)
    assert_prints(tmp_path / "theirs", rows)
    run("verify", tmp_path / "theirs")


def test_we_read_the_parallel_writers_files(tmp_path):
    rows = make_rows(40, ["label", "text"])
    write_with_mindspore(tmp_path / "theirs", rows, shards=2, batch=10, parallel_writer=True)
    printed = lines("cat", tmp_path / "theirs")
    assert sorted(line["text"] for line in printed) == sorted(row["text"] for row in rows)


@pytest.mark.parametrize("fields", SCHEMAS.values(), ids=SCHEMAS)
@pytest.mark.parametrize("options", [[], ["--shards", 11], ["--shards", 3, "--page-size", SMALLEST_PAGE]])
def test_mindspore_reads_what_we_write(tmp_path, mindspore_rows, fields, options):
    rows = write_with_mindspore(tmp_path / "theirs", make_rows(600, fields))
    run("convert", tmp_path / "theirs", tmp_path / "ours.mindrecord", *options)
    assert_same_rows(mindspore_rows(min(tmp_path.glob("ours*"))), rows)


@pytest.fixture
def converted(tmp_path):
    """A set of ours in many pages, and its rows."""
    rows = write_with_mindspore(tmp_path / "theirs", make_rows(210, EVERY_TYPE))
    path = tmp_path / "ours.mindrecord"
    run("convert", tmp_path / "theirs", path, "--page-size", SMALLEST_PAGE, "--index-fields", "text,label")
    assert page_types(path).count("RAW_DATA") > 2
    return path, rows


def test_mindspore_finds_rows_by_our_index(converted, mindspore_rows):
    path, rows = converted
    indexed = [{"label": row["label"], "text": row["text"]} for row in rows]
    assert_same_rows(mindspore_rows(path, ["label", "text"]), indexed)

    browser = MindPage(str(path), num_consumer=1)
    browser.category_field = "label"
    found = [(row["text"], bytes(row["data"])) for row in browser.read_at_page_by_name("2", 0, 30)]
    assert found == [(row["text"], row["data"]) for row in rows if row["label"] == 2]


def test_mindspores_file_reader_reads_our_set(converted):
    path, rows = converted
    reader = FileReader(str(path), num_consumer=1)
    assert [(row["text"], bytes(row["data"])) for row in reader.get_next()] == [
        (row["text"], row["data"]) for row in rows
    ]
    reader.close()


@pytest.mark.parametrize(
    "fields", [SCHEMAS["every type"], SCHEMAS["no blob"]], ids=["blob first", "raw first"]
)
def test_mindspore_appends_to_our_set(tmp_path, mindspore_rows, fields):
    rows = make_rows(300, fields)
    write_with_mindspore(tmp_path / "theirs", rows[:100])
    path = tmp_path / "ours.mindrecord"
    run("convert", tmp_path / "theirs", path)
    writer = FileWriter.open_for_append(str(path))
    writer.write_raw_data(rows[100:])
    writer.commit()
    assert_same_rows(mindspore_rows(path), rows)
    assert_prints(path, rows)


@pytest.mark.parametrize("name", ["a;b", "a'b", "a:b", "a&b", " a"])
def test_names_that_we_refuse_are_ones_that_mindspore_cannot_open(tmp_path, mindspore_rows, name):
    write_with_mindspore(tmp_path / "theirs", make_rows(1, ["label"]))
    path = tmp_path / f"{name}.mindrecord"
    assert "MindSpore cannot open" in failure("convert", tmp_path / "theirs", path, status=2)
    path.write_bytes((tmp_path / "theirs").read_bytes())
    with pytest.raises(ValueError, match="filename should not"):
        mindspore_rows(path)


def test_mindspore_reads_our_photos(tmp_path, mindspore_rows):
    photos = needs(DATA / "photos")
    run("convert", photos, tmp_path / "größe 1.mindrecord", "--shards", 4)
    rows = mindspore_rows(tmp_path / "größe 1.mindrecord0")
    classes = sorted(folder.name for folder in photos.iterdir() if folder.is_dir())
    assert sorted(photos / row["file_name"].item() for row in rows) == sorted(photos.glob("*/*"))
    for row in rows:
        path = photos / row["file_name"].item()
        assert row["image"] == path.read_bytes()
        assert classes[row["label"]] == path.parent.name


def test_mindspore_reads_our_fashion_mnist(tmp_path, mindspore_rows):
    run("convert", needs(FASHION_MNIST), tmp_path / "train.mindrecord")
    rows = mindspore_rows(tmp_path / "train.mindrecord")
    images = gzip.decompress((FASHION_MNIST / "train-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((FASHION_MNIST / "train-labels-idx1-ubyte.gz").read_bytes())[8:]
    assert b"".join(row["image"] for row in rows) == images
    assert bytes(row["label"].item() for row in rows) == labels


def test_it_reads_a_set_that_we_appended_to_and_we_select_from_its_own(tmp_path, mindspore_rows):
    theirs, ours = tmp_path / "theirs.mindrecord", tmp_path / "ours.mindrecord"
    writer = FileWriter(str(theirs))
    writer.add_schema({name: EVERY_TYPE[name] for name in ("label", "data")})
    rows = [{"label": number % 3, "data": bytes([number + 1]) * 5} for number in range(20)]
    writer.write_raw_data(rows)
    writer.commit()
    assert "only a set that Headrace wrote" in failure("convert", theirs, theirs, "--append")

    source = {"op": "mindrecord", "path": str(theirs), "field": "label", "values": 1}
    run("convert", theirs, ours, "--shards", 2)
    assert run("convert", pipeline(tmp_path / "p.json", source), ours, "--append").stderr == ""
    assert mindspore_rows(f"{ours}0") == rows + rows[1::3]
