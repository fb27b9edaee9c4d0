"""Files that the real `datasets` package writes."""

import datasets
import numpy as np
import pyarrow as pa
import pytest
from binding import column, hr, script
from headrace import arrow
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 6, 7, 3), np.uint8)
LABELS = [2, 0, 1, 1, 0]
GRIDS = np.arange(30, dtype=np.float32).reshape(5, 2, 3).tolist()
BOXES = [[[1.0, 2.0, 3.0, float(i)]] * i for i in range(5)]
SOUNDS = [b"RIFF" + bytes([i]) for i in range(5)]


@pytest.fixture
def dataset():
    features = {
        "image": datasets.Image(),
        "label": datasets.ClassLabel(names=["cat", "dog", "émeu"]),
        "grid": datasets.Array2D((2, 3), "float32"),
        "objects": {"box": datasets.List(datasets.List(datasets.Value("float32"), length=4))},
    }
    columns = {
        "image": [Image.fromarray(pixels) for pixels in PIXELS],
        "label": LABELS,
        "grid": GRIDS,
        "objects": [{"box": boxes} for boxes in BOXES],
    }
    # Encoding a sound would need a codec package; its stored form does not.
    sounds = pa.array([{"bytes": sound, "path": "a.wav"} for sound in SOUNDS], datasets.Audio()())
    info = datasets.DatasetInfo(features=datasets.Features({"audio": datasets.Audio()}))
    parts = [
        datasets.Dataset.from_dict(columns, datasets.Features(features)),
        datasets.Dataset(pa.table({"audio": sounds}), info=info),
    ]
    return datasets.concatenate_datasets(parts, axis=1)


def check_records(path):
    records = hr.load(path)
    assert records.classes == ["cat", "dog", "émeu"]
    assert column(records.map("image", hr.decode()), "image") == PIXELS.tolist()
    expected = {"label": LABELS, "grid": GRIDS, "objects.box": BOXES, "audio": SOUNDS}
    assert {name: column(records, name) for name in expected} == expected


def save_alone(dataset, folder):
    dataset.save_to_disk(folder, num_shards=2)


def save_with_splits(dataset, folder):
    datasets.DatasetDict(test=dataset.select([0]), train=dataset).save_to_disk(folder)


def publish(dataset, folder):
    (folder / "data").mkdir(parents=True)
    dataset.select([0]).to_parquet(folder / "data" / "test-00000-of-00001.parquet")
    for i in range(2):
        dataset.shard(2, i).to_parquet(folder / "data" / f"train-0000{i}-of-00002.parquet")


@pytest.mark.parametrize("save", [save_alone, save_with_splits, publish])
def test_a_folder_converts(tmp_path, dataset, save):
    save(dataset, tmp_path / "set")
    arrow.load(tmp_path / "set").convert(tmp_path / "here.mindrecord")
    check_records(tmp_path / "here.mindrecord")
    # There, `datasets` has not registered its types with pyarrow.
    script(
        "from headrace.__main__ import main; main()",
        "convert",
        tmp_path / "set",
        tmp_path / "there.mindrecord",
    )
    check_records(tmp_path / "there.mindrecord")


def test_pictures_that_are_only_named(tmp_path):
    Image.fromarray(PIXELS[0]).save(tmp_path / "a.png")
    named = datasets.Dataset.from_dict({"image": [str(tmp_path / "a.png")]}).cast_column(
        "image", datasets.Image()
    )
    named.to_parquet(tmp_path / "t.parquet")
    assert column(arrow.load(tmp_path / "t.parquet"), "image") == [(tmp_path / "a.png").read_bytes()]
