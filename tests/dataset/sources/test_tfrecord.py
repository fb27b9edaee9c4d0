import gzip
import hashlib
import json

import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, run, transforms
from containers import example, field, framed, rows_of, skipping, tfrecord
from samples import digest, encode, scene


def with_schema(folder, columns):
    (folder / "schema.json").write_text(json.dumps({"columns": columns}))
    return {"schema": "schema.json"}


@pytest.mark.parametrize("packed", [True, False])
def test_features_become_columns_in_order_of_name(tmp_path, packed):
    rows = [
        {"n": -3, "ids": [1, 2**40], "w": [0.5, 1.5], "b": b"ab"},
        {"b": b"", "w": 2.0, "ids": [], "n": 2**63 - 1},
    ]
    got = lines("cat", tfrecord(tmp_path / "no extension", [example(row, packed) for row in rows]))
    assert list(got[0]) == ["b", "ids", "n", "w"]
    assert got == [
        {
            "b": digest(b"ab"),
            "ids": digest(np.int64([1, 2**40])),
            "n": -3,
            "w": digest(np.float32([0.5, 1.5])),
        },
        {"b": digest(b""), "ids": digest(np.int64([])), "n": 2**63 - 1, "w": digest(np.float32([2]))},
    ]


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        ({"a": 1.0, "b": 1}, 'feature "a": it holds floats, not integers'),
        ({"a": 1}, 'feature "b": it is missing'),
        ({"a": 1, "b": 1, "c": 1}, 'it has the feature "c"'),
        (b"\x0a\x05abc", "not a tf.train.Example"),
        (example({"a": 1, "b": 1}) + field(2, field(1, b"")), "it is a SequenceExample"),
    ],
)
@pytest.mark.parametrize("at", [0, 150])
def test_a_row_that_differs_is_one_bad_row(tmp_path, odd, words, at):
    path = tfrecord(tmp_path / "x.tfrecord", [odd if i == at else {"a": i, "b": 0} for i in range(160)])
    printed, warnings = skipping(tmp_path, path)
    assert [json.loads(line)["a"] for line in printed] == [i for i in range(160) if i != at]
    assert f"{path}: row {at}: {words}" in warnings


def test_a_scalar_that_later_is_a_list_asks_for_a_schema(tmp_path):
    path = tfrecord(tmp_path / "x.tfrecord", [{"a": 1}] * 100 + [{"a": [1, 2]}])
    message = failure("cat", path)
    assert 'row 100: feature "a": it has 2 values, not one' in message and '"schema"' in message
    options = with_schema(tmp_path, {"a": {"type": "int32", "rank": 1}})
    assert rows_of(tmp_path, path, **options)[100] == {"a": digest(np.int32([1, 2]))}


def test_columns_and_missing_let_rows_differ(tmp_path):
    path = tfrecord(tmp_path / "x.tfrecord", [{"a": 1, "box": 0.5}, {"a": 2}])
    assert rows_of(tmp_path, path, columns="a") == [{"a": 1}, {"a": 2}]
    boxes = [row["box"] for row in rows_of(tmp_path, path, missing="empty")]
    assert boxes == [digest(np.float32([0.5])), digest(np.float32([]))]


def test_a_schema_gives_types_and_shapes(tmp_path):
    path = tfrecord(
        tmp_path / "x.tfrecord", [{"grid": [1, 2, 3, 300], "raw": b"abcd", "text": b"hi", "x": 0.5}]
    )
    columns = {
        "text": {"type": "string", "rank": 0},
        "grid": {"type": "int16", "rank": 2, "shape": [-1, 2]},
        "raw": {"type": "uint8", "rank": 2, "shape": [2, 2]},
        "x": {"type": "float64", "rank": 0},
    }
    grid, raw = np.int16([[1, 2], [3, 300]]), np.uint8([[97, 98], [99, 100]])
    want = {"text": "hi", "grid": digest(grid), "raw": digest(raw), "x": 0.5}
    assert rows_of(tmp_path, path, **with_schema(tmp_path, columns)) == [want]
    for column, words in [
        ({"type": "int8", "rank": 1}, "300 is out of range for int8"),
        ({"type": "int64", "shape": [3]}, "its 4 values do not make the shape [3]"),
        ({"type": "float32", "rank": 1}, "it holds integers, not floats"),
    ]:
        assert words in skipping(tmp_path, path, **with_schema(tmp_path, {"grid": column}))[1]


@pytest.mark.parametrize(
    ("kind", "step", "beyond"), [("bfloat16", 2**-7, 3.4e38), ("float16", 2**-10, 65520.0)]
)
def test_a_schema_of_16_bit_floats_rounds_to_the_nearest(tmp_path, kind, step, beyond):
    values = [1 + 0.75 * step, 1 + 0.5 * step, -1 - 1.5 * step, beyond]
    path = tfrecord(tmp_path / "x.tfrecord", [{"x": value} for value in values])
    printed, warnings = skipping(tmp_path, path, **with_schema(tmp_path, {"x": {"type": kind, "rank": 0}}))
    assert [json.loads(line)["x"] for line in printed] == pytest.approx(
        [1 + step, 1, -1 - 2 * step], abs=step / 8
    )
    assert "row 3: " in warnings and f"is out of range for {kind}" in warnings


def test_a_disk_cache_follows_a_changed_schema(tmp_path):
    path = tfrecord(tmp_path / "x.tfrecord", [{"a": [1, 2]}])
    cache = {"op": "cache", "path": str(tmp_path / "cache")}
    for want in (np.int32([1, 2]), np.int16([1, 2]), np.int16([[1], [2]])):
        options = with_schema(tmp_path, {"a": {"type": want.dtype.name, "shape": want.shape}})
        assert rows_of(tmp_path, path, cache, **options) == [{"a": digest(want)}]


def test_every_changed_byte_is_found(tmp_path):
    first, second = framed({"a": 1}), framed({"a": 2})
    for at in range(len(second)):
        damaged = bytearray(second)
        damaged[at] ^= 1
        (tmp_path / "x.tfrecord").write_bytes(first + damaged + first)
        printed, warnings = skipping(tmp_path, tmp_path / "x.tfrecord")
        assert "row 1: " in warnings and "checksum" in warnings
        assert printed == ['{"a": 1}'] * (1 if at < 12 else 2)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("lost", [1, 10, 25])
def test_a_cut_off_file_ends_in_a_bad_row(tmp_path, pack, lost):
    (tmp_path / "x").write_bytes(pack((framed({"a": 1}) * 3)[:-lost]))
    assert "row 2: the file is cut off" in failure("cat", tmp_path / "x")


def test_a_length_that_looks_like_gzip_is_a_length(tmp_path):
    size = 0x088B1F
    record = example({"a": bytes(size - 23)})
    assert len(record) == size
    assert lines("cat", tfrecord(tmp_path / "x", [record])) == [{"a": digest(bytes(size - 23))}]


def test_pictures_are_found_under_any_name(tmp_path):
    pixels = scene(20, 30)
    path = tfrecord(
        tmp_path / "x.tfrecord", [{"image/encoded": encode(pixels)}] * 2 + [{"image/encoded": b"no"}]
    )
    decode = transforms("decode", column="image/encoded")
    assert lines("cat", pipeline(tmp_path / "p.json", path, decode), "--limit", 1) == [
        {"image/encoded": digest(pixels)}
    ]
    result = run("verify", path, status=1)
    assert "row 2" in result.stdout + result.stderr


def first_features(path, folder):
    """The first row as `example` takes it."""
    features = lines("cat", path, "--limit", 1, "--npy", folder)[0]
    for name in features:
        arrays = [np.load(file) for file in sorted(folder.glob(f"0.{name}.*"))]
        if arrays:
            is_bytes = arrays[0].dtype == np.uint8
            features[name] = [array.tobytes() for array in arrays] if is_bytes else arrays[0].tolist()
    return features


def test_the_real_files_have_their_records(tmp_path):
    folder = needs(DATA / "tfrecord")
    for number, (name, expected) in enumerate(json.loads((folder / "expected.json").read_text()).items()):
        assert len(lines("cat", folder / name)) == expected["records"]
        # Encoded again, with the features in the file's own order, our values must give the record.
        features = first_features(folder / name, tmp_path / str(number))
        plain = (folder / name.removesuffix(".gz").removesuffix(".zlib")).read_bytes()
        places = {plain.index(field(1, key.encode())): key for key in features}
        record = example({places[place]: features[places[place]] for place in sorted(places)})
        assert len(record) == expected["first_record_bytes"]
        assert hashlib.sha256(record).hexdigest() == expected["first_record_sha256"]


def test_the_real_schemas(tmp_path):
    def first_row(name):
        path = needs(DATA / "tfrecord" / name)
        return rows_of(tmp_path, path, schema=str(path.parent / "datasetSchema.json"))[0]

    text = first_row("text/text.tfrecord")
    assert (text["line"], text["words"]) == ("This is a text file.", ["This", "text", "file", "a"])
    assert first_row("all_types/test.data")["col_sint16"] == digest(np.int16([-32768]))
    assert first_row("bert/5TFDatas.data")["input_ids"]["shape"] == [128]
    assert first_row("images/train-0000-of-0001.data")["label"] == digest(np.uint64([1]))


def test_a_stored_schema_must_agree_with_itself(tmp_path):
    def with_stored(**keys):
        schema = {"headrace": 1, "columns": [{"name": "a", "dtype": "int64", "shape": []}], **keys}
        return tfrecord(
            tmp_path / "a.tfrecord", [example({"a": 1}) + field(1000, json.dumps(schema).encode())]
        )

    assert "the stored schema is damaged" in failure("cat", with_stored(batched=True))
    run("convert", with_stored(picture_column="a"), tmp_path / "b.tar")
    assert b'"picture_column":null' in (tmp_path / "b.tar").read_bytes()
