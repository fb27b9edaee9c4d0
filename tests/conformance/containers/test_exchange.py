"""webdataset and lmdb read what we write, and we read what they write."""

import lmdb
import numpy as np
import pytest
import webdataset
from command import DATA, lines, needs, pipeline, run, transforms
from containers import field
from samples import digest, encode, noise, photo_folder, picture_folder


def samples_in(url):
    return webdataset.WebDataset(str(url), shardshuffle=False, empty_check=False)


def entries_in(folder):
    with lmdb.open(str(folder), readonly=True, lock=False) as env, env.begin() as transaction:
        return list(transaction.cursor())


def decoding(folder, pixels):
    return pipeline(folder / "p.json", picture_folder(folder / "in", [pixels]), transforms("decode"))


@pytest.mark.parametrize("extension", ["tar", "tar.gz"])
@pytest.mark.parametrize("shards", [3, 12])
def test_webdataset_reads_our_shards(tmp_path, extension, shards):
    photos = photo_folder(tmp_path / "photos")
    run("convert", photos, tmp_path / f"x.{extension}", "--shards", shards)
    samples = list(samples_in(tmp_path / f"x-{{00000..{shards - 1:05}}}-of-{shards:05}.{extension}").decode())
    assert [(sample["jpg"], sample["file_name.txt"]) for sample in samples] == [
        (file.read_bytes(), str(file.relative_to(photos))) for file in sorted(photos.glob("*/*"))
    ]
    assert [sample["cls"] for sample in samples] == [0] * 4 + [1] * 3 + [2] * 3


def test_webdataset_reads_our_arrays(tmp_path):
    pixels = noise(5, 7, 3)
    run("convert", decoding(tmp_path, pixels), tmp_path / "x.tar")
    (sample,) = samples_in(tmp_path / "x.tar").decode()
    np.testing.assert_array_equal(sample["image.npy"], pixels, strict=True)


def test_we_read_what_webdataset_writes(tmp_path):
    png, array = encode(noise(4, 4, 3)), np.float32([[1, 2], [3, 4]])
    with webdataset.TarWriter(str(tmp_path / "x.tar")) as writer:
        writer.write({"__key__": "a.b/é", "png": png, "cls": 3, "txt": "naïve", "json": [1], "npy": array})
    want = {"image": digest(png), "label": 3, "json": "[1]", "npy": digest(array), "txt": "naïve"}
    assert lines("cat", tmp_path / "x.tar") == [{**want, "key": "a.b/é"}]


@pytest.mark.parametrize("name", ["sample.tgz", "testgz.tar", "compressed.tar", "image1.tar", "image2.tar"])
def test_both_find_the_same_samples_in_real_shards(name):
    path = needs(DATA / "webdataset" / name)
    for ours, theirs in zip(lines("cat", path), samples_in(path).decode(), strict=True):
        picture = theirs.get("png") or theirs.get("jpg")
        want = {"key": theirs["__key__"], "label": theirs.get("cls"), "txt": theirs.get("txt.gz")}
        want["image"] = picture and digest(picture)
        assert ours == {name: value for name, value in want.items() if value is not None}


def test_lmdb_reads_our_encoded_datums(tmp_path):
    photos = photo_folder(tmp_path / "photos")
    run("convert", photos, tmp_path / "x.lmdb")
    files = sorted(photos.glob("*/*"))
    for row, (file, (key, value)) in enumerate(zip(files, entries_in(tmp_path / "x.lmdb"), strict=True)):
        label = ["cat", "dog", "émeu"].index(file.parent.name)
        assert key == b"%012d" % row
        assert value.startswith(field(4, file.read_bytes()) + field(5, label) + field(7, 1))


def test_lmdb_reads_our_raw_datums(tmp_path):
    pixels = noise(5, 7, 3)
    run("convert", decoding(tmp_path, pixels), tmp_path / "x.lmdb")
    planes = pixels.transpose(2, 0, 1)[::-1].tobytes()
    ((_, value),) = entries_in(tmp_path / "x.lmdb")
    assert value.startswith(field(1, 3) + field(2, 5) + field(3, 7) + field(4, planes) + field(5, 0))


def test_we_read_what_lmdb_writes_and_deletes(tmp_path):
    with lmdb.open(str(tmp_path / "db"), map_size=1 << 27, writemap=True, sync=False) as env:
        with env.begin(write=True) as transaction:
            for i in range(5000):
                transaction.put(b"%d" % i, b"%d," % i * (i % 1300))
        with env.begin(write=True) as transaction:
            for i in range(0, 5000, 3):
                transaction.delete(b"%d" % i)
    want = [{"value": digest(value), "key": key.decode()} for key, value in entries_in(tmp_path / "db")]
    assert lines("cat", tmp_path / "db") == want and len(want) == 3333
