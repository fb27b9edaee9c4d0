"""The sources, operations and record files of headrace.mindspore, against the real ones."""

import json
import os

import numpy as np
import pytest
from both_mindspores import OURS, THEIRS, assert_alike, compare, evaluate
from command import DATA, needs
from samples import encode, mnist_folder, noise, photo_folder, scene, write_files
from sounds import wav

SCHEMA = {
    "label": {"type": "int32"},
    "data": {"type": "bytes"},
    "name": {"type": "string"},
    "boxes": {"type": "float32", "shape": [-1, 2]},
    "ids": {"type": "int64", "shape": [3]},
    "weight": {"type": "float64"},
}
RECORDS = [
    {
        "label": i,
        "data": encode(scene(16, 24, i), "JPEG"),
        "name": f"é{i}",
        "boxes": np.full((i + 1, 2), i, np.float32),
        "ids": np.array([i, -i, 2**40]),
        "weight": i + 0.25,
    }
    for i in range(7)
]


def write_records(side, path, shards):
    writer = side.mr.FileWriter(str(path), shards)
    writer.add_schema(SCHEMA, "a test")
    writer.add_index(["label"])
    writer.write_raw_data(RECORDS)
    writer.commit()
    return str(path) + "0" * (shards > 1) * len(str(shards - 1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Small sets in each layout."""
    root = tmp_path_factory.mktemp("sets")
    mnist_folder(root / "mnist", noise(10, 28, 28))
    mnist_folder(root / "mnist", noise(3, 28, 28), prefix="t10k")
    mnist_folder(root / "train_only", noise(2, 28, 28))
    photo_folder(root / "photos")
    write_records(THEIRS, root / "set.mindrecord", 2)
    clip = wav((noise(50).astype(np.int16) - 128) * 200)
    manifest = [
        {"source": str(root / "photos" / name), "usage": "train", "annotation": [{"name": name[:3]}]}
        for name in ("dog/1.jpg", "cat/0.jpg")
    ]
    files = {
        "cifar10/data_batch_1.bin": (noise(10000, 3073) % 10).tobytes(),
        "cifar100/test.bin": (noise(10000, 3074) % 20).tobytes(),
        "cifar100/train.bin": b"",
        "wiki/wiki.test.tokens": b"test\n\n",
        "wiki/wiki.valid.tokens": b"valid\n",
        "news/test.csv": b'"2","C","d"\n',
        "a.txt": "one two\n\nthrée\nfour\n".encode(),
        "b.txt": b"five\n \nsix\n",
        "t.csv": b'n,x,word\n1,0.5,"a,b"\n2,1.25,NA\n3,-1,\n',
        "wiki/wiki.train.tokens": b" = A = \n \n b c \n",
        "ptb/ptb.valid.txt": b" a b \n c \n",
        "news/train.csv": b'"3","A title","Some ""text"""\n"1","B","c"\n',
        **{
            f"imdb/{split}/{kind}/0_1.txt": f"{split} {kind}".encode()
            for split in ("train", "test")
            for kind in ("pos", "neg")
        },
        "commands/yes/ab_nohash_1.wav": clip,
        "commands/no/cd_nohash_0.wav": clip,
        "commands/testing_list.txt": b"yes/ab_nohash_1.wav\n",
        "commands/validation_list.txt": b"",
        "lj/metadata.csv": b"a|Dr. 1|Doctor one\n",
        "lj/wavs/a.wav": clip,
        "set.manifest": "".join(json.dumps(line) + "\n" for line in manifest).encode(),
    }
    write_files(root, files)
    os.truncate(root / "cifar100/train.bin", 50000 * 3074)  # MindSpore takes no other size
    return str(root)


SOURCES = [
    "MnistDataset(f'{root}/mnist', shuffle=False)",
    "MnistDataset(f'{root}/train_only', shuffle=False)",
    "FashionMnistDataset(f'{root}/mnist', 'test', shuffle=False)",
    "MnistDataset(f'{root}/mnist', 'train', shuffle=False, num_shards=4, shard_id=3).batch(2)",
    "MnistDataset(f'{root}/mnist', 'train', 99, shuffle=False)",
    "MnistDataset(f'{root}/mnist', 'train', sampler=SequentialSampler(2, 3))",
    "MnistDataset(f'{root}/mnist', 'train', sampler=[5, 1, 5])",
    "MnistDataset(f'{root}/mnist', 'train', sampler=DistributedSampler(3, 1, False, 2))",
    "MnistDataset(f'{root}/mnist', shuffle=False)"
    ".map([Rescale(1 / 256, 0), Normalize((0.5,), (0.25,)), HWC2CHW()])"
    ".map(TypeCast(ms.int32), 'label').batch(4)",
    "Cifar10Dataset(f'{root}/cifar10', None, 5, shuffle=False).map(OneHot(10), 'label')",
    "Cifar100Dataset(f'{root}/cifar100', None, 5, shuffle=False)",
    "ImageFolderDataset(f'{root}/photos', shuffle=False)",
    "ImageFolderDataset(f'{root}/photos', shuffle=False, decode=True, "
    "class_indexing={'dog': 7, 'cat': 9, 'émeu': 1})",
    "ImageFolderDataset(f'{root}/photos', shuffle=False, class_indexing={'dog': 0, 'cat': 1, 'émeu': 2})",
    "ImageFolderDataset(f'{root}/photos', shuffle=False).map(lambda file: file[:100]).batch(3)",
    "ManifestDataset(f'{root}/set.manifest', shuffle=False, decode=True)",
    "MindDataset(f'{root}/set.mindrecord0', shuffle=False)",
    "MindDataset([f'{root}/set.mindrecord1'], ['name', 'ids'], shuffle=False).batch(2)",
    "MindDataset(f'{root}/set.mindrecord0', ['data'], shuffle=False).map(Decode())",
    "MindDataset(f'{root}/set.mindrecord0', ['label'], None, False, 2, 1, None, {'label': -1}, 1)",
    "TextFileDataset(f'{root}/*.txt', shuffle=False)",
    "TextFileDataset(f'{root}/a.txt', shuffle=False, num_shards=2, shard_id=1)",
    "CSVDataset(f'{root}/t.csv', shuffle=False)",
    "CSVDataset(f'{root}/t.csv', column_defaults=[0, 0.0, ''], shuffle=False).batch(2)",
    "CSVDataset(f'{root}/t.csv', column_names=['c', 'b', 'a'], num_samples=2, shuffle=False)",
    "WikiTextDataset(f'{root}/wiki', shuffle=False)",
    "PennTreebankDataset(f'{root}/ptb', 'valid', shuffle=False)",
    "AGNewsDataset(f'{root}/news', shuffle=False)",
    "IMDBDataset(f'{root}/imdb', shuffle=False)",
    "SpeechCommandsDataset(f'{root}/commands', shuffle=False)",
    "LJSpeechDataset(f'{root}/lj', shuffle=False)",
    "NumpySlicesDataset(([1, 2], [3.0, 4.0], ['a', 'bc'], [b'x', b'y']), shuffle=False)",
    "NumpySlicesDataset([[1], [2, 3]], 'ragged', shuffle=False)",
    "GeneratorDataset([(np.ones(2, 'f4'), 1), (np.zeros(3, 'f4'), 2)], ['x', 'y'], shuffle=False)",
    "GeneratorDataset(lambda: ((i, str(i)) for i in range(5)), ['x', 'y'], num_samples=4).batch(3)",
    "GeneratorDataset([np.int8(1), np.int8(2)], 'x', [ms.int8], sampler=[1, 0])",
]


@pytest.mark.parametrize("code", SOURCES)
def test_sources(folder, code):
    compare(lambda side: evaluate(code, side, root=folder), waveform=1e-7)


REAL_SETS = [
    *(
        f"CocoDataset(f'{{root}}/coco/train', f'{{root}}/coco/annotations/{name}.json', "
        f"'{task}', 5, shuffle=False)"
        for name, task in [
            ("train", "Detection"),
            ("train", "Stuff"),
            ("key_point", "Keypoint"),
            ("panoptic", "Panoptic"),
            ("captions", "Captioning"),
        ]
    ),
    "VOCDataset(f'{root}/voc', num_samples=2, shuffle=False, decode=True)",
    "VOCDataset(f'{root}/voc', 'Detection', shuffle=False, extra_metadata=True)"
    ".rename('_meta-filename', 'name')",
    "VOCDataset(f'{root}/voc', 'Detection', 'train', {'car': 5, 'cat': 1}, shuffle=False, "
    "extra_metadata=True)",
    "CelebADataset(f'{root}/celeba', shuffle=False)",
    "TFRecordDataset(f'{root}/tfrecord/all_types/test.data', shuffle=False)",
    "TFRecordDataset(f'{root}/tfrecord/all_types/test.data', "
    "f'{root}/tfrecord/all_types/datasetSchema.json', shuffle=False)",
    "TFRecordDataset(f'{root}/tfrecord/images/*.data', "
    "f'{root}/tfrecord/images/datasetSchema.json', ['label', 'image'], shuffle=False).map(OneHot(9))",
    "TFRecordDataset(f'{root}/tfrecord/scalars/*.data', shuffle=False, num_shards=2, shard_id=1)",
    "TFRecordDataset(f'{root}/tfrecord/scalars/*.data', shuffle=False, num_shards=3, "
    "shard_id=2, shard_equal_rows=True)",
    "TFRecordDataset(f'{root}/tfrecord/scalars/test1.data.gz', shuffle=False, compression_type='GZIP')",
]


@pytest.mark.parametrize("code", REAL_SETS)
def test_real_sets(code):
    compare(lambda side: evaluate(code, side, root=needs(DATA)))


OPERATIONS = [
    "rows.map(lambda b: b * 2, 'b', 'x')",
    "rows.map(lambda b: (b, b + 1), 'b', ['x', 'y'])",
    "rows.map(lambda c, a: (c, a), ['c', 'a'], ['x', 'y'])",
    "rows.map(lambda c, b: c + b, ['c', 'b'], ['x'])",
    "rows.map([lambda b: (b, b), lambda x, y: x + y], 'b')",
    "rows.map([Duplicate(), lambda x, y: (x, -y)], 'b', ['b', 'x'])",
    "rows.map([lambda a: (a * [1], a * [2, 3]), Concatenate()])",
    "rows.map(lambda a: type(a).__name__)",
    "rows.filter(lambda a, b, c: a % 2 == 0).batch(2)",
    "rows.batch(2).filter(lambda a: a.sum() > 2, 'a')",
    "rows.batch(3, drop_remainder=True).map(OneHot(9), 'a')",
    "rows.batch(4).map(lambda a: a.sum(), 'a')",
    "rows.batch(4).map(Slice(slice(1, 3)), 'a')",
    "rows.batch(2, True).batch(2)",
    "rows.batch(lambda info: info.get_batch_num() + 1)",
    "rows.batch(3, per_batch_map=lambda b, "
    "info: ([x + info.get_batch_num() for x in b],), input_columns=['b'], output_columns=['x'])",
    "rows.project(['a', 'b']).batch(3, per_batch_map=lambda b, info: (b, b), "
    "input_columns=['b'], output_columns=['x', 'y'])",
    "rows.repeat(2).batch(4).skip(1).take(2)",
    "rows.project(['c', 'a']).rename('c', 'z')",
    "rows + more.take(2)",
    "rows.batch(3).concat([more.batch(2)])",
    "ds.zip((rows, more.rename(['a', 'b', 'c'], ['d', 'e', 'f']).skip(2)))",
    "rows.split([0.6, 0.4], randomize=False)[1]",
    "rows.filter(lambda a: a > 0, 'a').split([2, 4], randomize=False)[1]",
    "rows.take(2).flat_map(lambda a, b, c: NumpySlicesDataset([a, c], shuffle=False))",
    "rows.apply(lambda rows: rows.batch(5))",
    "ragged.padded_batch(3, pad_info={})",
    "ragged.padded_batch(3, True, pad_info={'x': ([4], -1), 'y': (None, 7)})",
    "ragged.padded_batch(3, pad_info={}).map(TypeCast(ms.float32), 'x')",
    "ragged.bucket_batch_by_length(['x'], [3, 5], [2, 2, 3], pad_info={})",
    "ragged.bucket_batch_by_length(['x'], [4], [2, 3])",
    "ragged.bucket_batch_by_length(['y'], [3, 8], [2, 2, 2], lambda y: len(y) // 2, "
    "{'x': (None, 5), 'y': ([9], 1)})",
    "ragged.project('x').bucket_batch_by_length(['x'], [3, 9], [2, 4, 1], None, "
    "{'x': ([None], 0)}, True, True)",
]


@pytest.mark.parametrize("code", OPERATIONS)
def test_operations(code):
    def make(side):
        table = [(np.array(i), np.array(i / 2), np.array(10 * i)) for i in range(7)]
        lines = [(np.arange(n), np.ones(8 - n, np.float32)) for n in (1, 5, 2, 7, 3, 4, 2)]
        rows, more = (side.ds.GeneratorDataset(table, ["a", "b", "c"], shuffle=False) for _ in range(2))
        return evaluate(
            code,
            side,
            rows=rows,
            more=more,
            ragged=side.ds.GeneratorDataset(lines, ["x", "y"], shuffle=False),
        )

    compare(make)


def test_a_sampler_over_joined_sets():
    def make(side):
        first, second = (side.ds.NumpySlicesDataset(data, shuffle=False) for data in ([1, 2, 3], [4, 5, 6]))
        rows = first + second
        rows.use_sampler(side.ds.DistributedSampler(2, 1, shuffle=False))
        return rows

    compare(make)


def test_classes(folder):
    ours, theirs = (side.ds.ImageFolderDataset(f"{folder}/photos").batch(2) for side in (OURS, THEIRS))
    assert ours.get_class_indexing() == theirs.get_class_indexing()
    assert (ours.num_classes(), ours.get_batch_size()) == (theirs.num_classes(), theirs.get_batch_size())


@pytest.mark.parametrize("code", ["FakeImageDataset(5, (4, 6, 3))", "RandomDataset(5, schema)"])
def test_made_up_rows_have_the_same_types(code):
    def describe(side):
        schema = side.ds.Schema()
        schema.add_column("image", side.ms.uint8, [2, 3])
        schema.add_column("label", "int32", [1])
        rows = evaluate(code, side, schema=schema)
        return rows.get_col_names(), rows.output_shapes(), rows.output_types(), len(rows)

    assert describe(OURS) == describe(THEIRS)


@pytest.mark.parametrize("shards", [1, 3, 12])
@pytest.mark.parametrize(("writer", "reader"), [(OURS, THEIRS), (THEIRS, OURS)], ids=["ours", "theirs"])
def test_records_open_on_the_other_side(tmp_path, writer, reader, shards):
    path = write_records(writer, tmp_path / "set.mindrecord", shards)
    compare(lambda side: side.ds.MindDataset(path, shuffle=False))
    file = reader.mr.FileReader(path)
    assert (file.len(), file.schema()) == (len(RECORDS), SCHEMA)
    for row, expected in zip(sorted(file.get_next(), key=lambda row: row["label"]), RECORDS, strict=True):
        assert {name: type(value) for name, value in row.items()} == {
            name: type(value) for name, value in expected.items()
        }
        for name, value in row.items():
            assert_alike(np.asarray(value), np.asarray(expected[name]))
    file.close()


def test_appended_and_saved_records_open_in_mindspore(tmp_path):
    path = write_records(OURS, tmp_path / "set.mindrecord", 2)
    writer = OURS.mr.FileWriter.open_for_append(path)
    writer.write_raw_data(RECORDS[:2])
    writer.commit()
    OURS.ds.MindDataset(path, ["label"], shuffle=False).save(tmp_path / "saved")
    for file in (path, str(tmp_path / "saved")):
        rows = THEIRS.ds.MindDataset(file, ["label"], shuffle=False)
        assert [int(label) for (label,) in rows] == [*range(7), 0, 1]
