"""TensorFlow reads the TFRecord files that we write, and we read its own."""

import json

import numpy as np
import pytest
import tensorflow as tf
from command import DATA, lines, needs, pipeline, run, transforms
from samples import digest, noise, photo_folder, picture_folder


def scalar(dtype):
    return tf.io.FixedLenFeature([], dtype)


@pytest.mark.parametrize(("extension", "compression"), [("", ""), (".gz", "GZIP")])
def test_tf_data_parses_our_shards(tmp_path, extension, compression):
    photos = photo_folder(tmp_path / "photos")
    run("convert", photos, tmp_path / f"x.tfrecord{extension}", "--shards", 3)
    records = tf.data.TFRecordDataset(sorted(map(str, tmp_path.glob("x-*"))), compression)
    features = {"image": scalar(tf.string), "label": scalar(tf.int64), "file_name": scalar(tf.string)}
    (batch,) = records.batch(100).map(lambda batch: tf.io.parse_example(batch, features))
    assert list(batch["image"].numpy()) == [file.read_bytes() for file in sorted(photos.glob("*/*"))]
    assert list(batch["label"].numpy()) == [0] * 4 + [1] * 3 + [2] * 3
    first = next(iter(records))
    assert set(tf.train.Example.FromString(first.numpy()).features.feature) == set(features)
    assert tf.io.parse_single_example(first, features)["file_name"] == b"cat/0.jpg"


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_tensorflow_reads_our_arrays(tmp_path, dtype):
    pixels = noise(5, 7, 3)
    stage = transforms("decode", {"op": "type_cast", "dtype": dtype})
    run(
        "convert",
        pipeline(tmp_path / "p.json", picture_folder(tmp_path / "in", [pixels]), stage),
        tmp_path / "x.tfrec",
    )
    (record,) = tf.data.TFRecordDataset(str(tmp_path / "x.tfrec"))
    listed = {"int16": tf.int64, "float32": tf.float32}.get(dtype)
    image = tf.io.FixedLenFeature([pixels.size], listed) if listed else scalar(tf.string)
    row = tf.io.parse_single_example(
        record, {"image": image, "image/shape": tf.io.FixedLenFeature([3], tf.int64)}
    )
    flat = row["image"] if listed else tf.io.decode_raw(row["image"], dtype)
    np.testing.assert_array_equal(tf.reshape(flat, row["image/shape"]), pixels)


def as_printed(path, compression):
    """What `cat` must print, by TensorFlow's own reading."""
    records = tf.data.TFRecordDataset(str(path), compression)
    rows = [tf.train.Example.FromString(record.numpy()).features.feature for record in records]
    printed = [{} for _ in rows]
    for name in rows[0]:
        kind = rows[-1][name].WhichOneof("kind")
        lists = [list(getattr(row[name], kind).value) for row in rows]
        is_scalar = all(len(values) == 1 for values in lists)
        for line, values in zip(printed, lists, strict=True):
            if kind == "bytes_list":
                line[name] = digest(values[0]) if is_scalar else [*map(digest, values)]
            elif is_scalar:
                line[name] = values[0] if np.isfinite(values[0]) else None
            else:
                line[name] = digest(np.array(values, np.int64 if kind == "int64_list" else np.float32))
    return printed


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_we_read_what_tensorflow_writes(tmp_path, compression):
    with tf.io.TFRecordWriter(str(tmp_path / "x"), compression) as writer:
        for i in range(300):
            example = tf.train.Example()
            features = example.features.feature
            features["ids"].int64_list.value.extend((-7) ** power for power in range(i % 22))
            features["weight"].float_list.value.append(i / 7)
            features["blob"].bytes_list.value.append(noise(i * 50).tobytes())
            writer.write(example.SerializeToString())
    assert lines("cat", tmp_path / "x") == as_printed(tmp_path / "x", compression)


def test_both_find_the_same_values_in_real_files():
    folder = needs(DATA / "tfrecord")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        assert lines("cat", folder / name) == as_printed(
            folder / name, (expected["compression"] or "").upper()
        )
