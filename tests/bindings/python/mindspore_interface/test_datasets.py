"""headrace.mindspore's sources, operations and records. tests/conformance compares them with MindSpore's."""

import importlib
import subprocess
import sys

import numpy as np
import pytest
from binding import ENVIRONMENT, hr, script
from command import FASHION_MNIST, ROOT, needs
from samples import mnist_folder, noise, photo_folder

ms = importlib.import_module("headrace.mindspore")
ds = ms.dataset


@pytest.fixture(autouse=True)
def _settings():
    ms.set_seed(1)
    yield
    ds.config.set_error_samples_mode(ds.ErrorSamplesMode.RETURN)


def numbers(count, **options):
    return ds.NumpySlicesDataset(np.arange(count), "n", **options)


def values(rows):
    return [row[0].asnumpy().tolist() for row in rows]


def test_the_quick_start():
    example = ROOT / "examples/python/mindspore_quick_start.py"
    command = [sys.executable, example, needs(FASHION_MNIST)]
    result = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=True)
    # The test split's mean level is 73.147, and (73.147 / 255 - 0.1307) / 0.3081 = 0.507.
    assert result.stdout.splitlines() == [
        "157 batches of ['image', 'label']",
        "image: (64, 1, 28, 28) float32; label: (64,) int32",
        "10000 rows, with a mean of 0.507",
    ]


def test_it_is_imported_only_when_asked_for():
    script("""
        import sys
        assert "headrace.mindspore" not in sys.modules
        import headrace.mindspore.common.dtype, headrace.mindspore.dataset.vision
        assert "mindspore" not in sys.modules and "PIL" not in sys.modules
    """)


def test_a_folder_with_one_split_is_all_of_it(tmp_path):
    rows = ds.MnistDataset(mnist_folder(tmp_path, noise(3, 28, 28)), shuffle=False)
    assert (rows.output_shapes(), rows.output_types()) == ([[28, 28, 1], []], [ms.uint8, ms.uint32])
    assert values(rows.project("label")) == [0, 1, 2]


def test_an_undecoded_picture_is_its_file(tmp_path):
    rows = ds.ImageFolderDataset(photo_folder(tmp_path, 3), shuffle=False)
    assert next(iter(rows))[0].tobytes() == (tmp_path / "cat/0.jpg").read_bytes()
    assert rows.get_class_indexing() == {"cat": 0, "dog": 1, "émeu": 2}


@pytest.mark.parametrize("change", [lambda rows: rows, lambda rows: rows.map(lambda batch: batch + 0)])
def test_each_epoch_is_shuffled_anew_and_a_seed_repeats_them(change):
    def two_epochs():
        iterator = change(numbers(40).batch(40)).create_tuple_iterator(num_epochs=2)
        epochs = values(iterator) + values(iterator)
        with pytest.raises(RuntimeError, match="num_epochs"):
            next(iterator)
        return epochs

    first, second = two_epochs()
    assert first != second
    assert sorted(first) == sorted(second) == list(range(40))
    assert two_epochs() == [first, second]
    ms.set_seed(2)
    assert two_epochs()[0] != first


def test_shards_have_batches_of_their_own_and_wrap():
    shards = [numbers(10, shuffle=False, num_shards=4, shard_id=rank).batch(2) for rank in range(4)]
    assert [values(shard) for shard in shards] == [[[0, 4], [8]], [[1, 5], [9]], [[2, 6], [0]], [[3, 7], [1]]]
    assert values(numbers(1, num_shards=3, shard_id=2).batch(2)) == [[0]]


def test_shards_agree_on_the_order_without_a_seed():
    ms.set_seed(5489)
    shards = [numbers(40, num_shards=2, shard_id=rank).batch(20).map(lambda n: n) for rank in range(2)]
    epochs = [values(shards[0])[0] + values(shards[1])[0] for _ in range(2)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(40))
    assert epochs[0] != epochs[1]


def test_the_parts_of_a_shuffled_set_never_meet():
    train, test = numbers(10).split([0.75, 0.25])
    assert (len(train), len(test)) == (8, 2)
    held_out = values(test)
    ms.set_seed(2)
    assert sorted(values(train) + held_out) == list(range(10))


def test_your_own_sampler_is_asked_each_epoch():
    class Rotating(ds.Sampler):
        start = 0

        def __iter__(self):
            return iter([self.start, self.dataset_size - 1])

        def reset(self):
            self.start += 1

    rows = numbers(5, sampler=Rotating()).map(lambda n: n * 10)
    iterator = rows.create_tuple_iterator()
    assert (len(rows), values(iterator), values(iterator)) == (2, [0, 40], [10, 40])


def test_random_samplers():
    assert values(numbers(4, sampler=ds.WeightedRandomSampler([0, 1], 3))) == [1, 1, 1]
    assert sorted(values(numbers(9, sampler=ds.SubsetRandomSampler([7, 2, 4])))) == [2, 4, 7]
    assert len(values(numbers(4, sampler=ds.RandomSampler(True, 99)))) == 4
    labels = ds.NumpySlicesDataset([1, 0, 1, 1], "label", sampler=ds.PKSampler(2))
    assert values(labels) == [0, 0, 1, 1]


def test_generators_of_each_kind():
    class Counting:
        def __iter__(self):
            self.count = 0
            return self

        def __next__(self):
            if self.count == 3:
                raise StopIteration
            self.count += 1
            return self.count

    for source in (Counting(), lambda: iter([1, 2, 3]), [1, 2, 3]):
        rows = ds.GeneratorDataset(source, "n", shuffle=False).map(ds.transforms.OneHot(4)).map(np.argmax)
        assert (len(rows), values(rows), values(rows)) == (3, [1, 2, 3], [1, 2, 3])
    once = ds.GeneratorDataset((n for n in (1, 2, 3)), "n").batch(2).map(np.sum)
    assert once.output_shapes() == [[]]
    assert values(once) == [3, 3]


def test_per_batch_map_gets_ragged_rows_and_the_epoch():
    def lengths(rows, info):
        return ([len(row) + 10 * info.get_epoch_num() for row in rows],)

    batches = ds.NumpySlicesDataset([[1], [1, 2], [1, 2, 3]], shuffle=False).batch(2, per_batch_map=lengths)
    iterator = batches.create_tuple_iterator()
    assert (values(iterator), values(iterator)) == ([[1, 2], [3]], [[11, 12], [13]])


def test_files_are_shuffled_whole(tmp_path):
    for name in "abcd":
        (tmp_path / name).write_text(f"{name}1\n\n{name}2\n")
    iterator = ds.TextFileDataset(f"{tmp_path}/*", shuffle=ds.Shuffle.FILES).create_tuple_iterator()
    orders = {"".join(values(iterator)) for _ in range(4)}
    assert len(orders) > 1
    for order in orders:
        assert sorted(order[at : at + 4] for at in range(0, 16, 4)) == ["a1a2", "b1b2", "c1c2", "d1d2"]


def test_a_bad_row_is_raised_or_skipped_and_leaves_no_empty_batch():
    rows = numbers(6, shuffle=False).map(lambda n: 6 // int(n // 2)).batch(2)
    with pytest.raises(ZeroDivisionError):
        values(rows)
    ds.config.set_error_samples_mode(ds.ErrorSamplesMode.SKIP)
    with pytest.warns(hr.DataWarning):
        assert values(rows) == [[6, 6], [3, 3]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ds.FakeImageDataset(cache=object()), NotImplementedError, '"cache" is not supported'),
        (lambda: numbers(3).map(abs, offload=True), NotImplementedError, '"offload" is not supported'),
        (lambda: numbers(3).map(abs, column_order=["n"]), TypeError, "column_order"),
        (lambda: numbers(3).map(abs, "m"), ValueError, 'there is no column "m"'),
        (lambda: numbers(3).batch(0, True), ValueError, "batch_size"),
        (lambda: numbers(3, num_shards=2), ValueError, "must be given together"),
        (lambda: numbers(3, shuffle=True, sampler=ds.RandomSampler()), ValueError, "cannot go with"),
        (lambda: numbers(3, shuffle=ds.Shuffle.INFILE), NotImplementedError, "Shuffle.INFILE"),
        (lambda: numbers(3).filter(bool).split([1, 1]), NotImplementedError, "would overlap"),
        (lambda: values(ds.GeneratorDataset([{"a": 1}], "a")), NotImplementedError, "cannot hold a dict"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_records(tmp_path):
    schema = {
        "label": {"type": "int32"},
        "data": {"type": "bytes"},
        "box": {"type": "float32", "shape": [-1, 2]},
    }
    writer = ms.mindrecord.FileWriter(tmp_path / "set", shard_num=2)
    writer.add_schema(schema)
    writer.write_raw_data([{"label": n, "data": b"a\0", "box": np.ones(4)} for n in range(3)])
    with pytest.raises(ValueError, match=r"row 3 lacks \['box', 'data'\]"):
        writer.write_raw_data([{"label": 9}])
    writer.commit()

    reader = ms.mindrecord.FileReader(tmp_path / "set0", columns=["label", "data"])
    assert (reader.len(), reader.schema()) == (3, schema)
    assert list(reader.get_next()) == [{"label": n, "data": b"a\0"} for n in range(3)]
    rows = ds.MindDataset(tmp_path / "set1").map(lambda data: data, "data")
    assert (rows.get_col_names(), rows.output_shapes()) == (["box", "data", "label"], [[2, 2], [1], []])
    assert next(rows.create_dict_iterator())["data"].tobytes() == b"a\0"


@pytest.mark.parametrize(
    ("name", "shards", "given"), [("part1", 1, "part1"), ("v2", 2, "v21"), ("v", 11, "v10")]
)
def test_a_set_whose_name_ends_in_digits_is_appended_to(tmp_path, name, shards, given):
    def commit(writer, number):
        writer.write_raw_data([{"n": number}])
        writer.commit()

    for path, count in ((tmp_path / "part0", 1), (tmp_path / name, shards)):
        writer = ms.mindrecord.FileWriter(path, count)
        writer.add_schema({"n": {"type": "int32"}})
        commit(writer, 1)
    commit(ms.mindrecord.FileWriter.open_for_append(tmp_path / given), 2)
    assert values(ds.MindDataset(tmp_path / given, shuffle=False)) == [1, 2]
    assert values(ds.MindDataset(tmp_path / "part0", shuffle=False)) == [1]


@pytest.mark.filterwarnings("error")
def test_a_schemas_rows_are_a_default_for_each_shard(tmp_path):
    path = tmp_path / "n.tfrecord"
    hr.from_arrays({"n": np.arange(12)}).convert(path)
    schema = ds.Schema()
    schema.from_json({"numRows": 3, "columns": {"n": {"type": "int64", "shape": []}}})

    def read(**options):
        return values(ds.TFRecordDataset(path, schema, **options))

    assert sorted(read()) == [0, 1, 2]
    assert read(shuffle=False, num_samples=5) == [0, 1, 2, 3, 4]
    assert read(shuffle=False, num_shards=2, shard_id=1, shard_equal_rows=True) == [6, 7, 8]


def test_an_empty_csv_field_is_no_number(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,\n2,NA\n")
    assert values(ds.CSVDataset(tmp_path / "t.csv", shuffle=False).project("b")) == ["", "NA"]
    with pytest.raises(hr.DataError, match='row 0: column "b": "" is not a value of type float32'):
        values(ds.CSVDataset(tmp_path / "t.csv", column_defaults=[0, 9.0], shuffle=False))


@pytest.mark.parametrize(
    ("pad_info", "want"),
    [
        (None, [[1, 0], [1, 1]]),
        ({"a": (None, 7)}, [[1, 7], [1, 1]]),
        ({"a": ([None], 7)}, [[1, 7, 7, 7], [1, 1, 7, 7]]),
    ],
)
def test_only_open_axes_are_padded_to_the_bucket_boundary(pad_info, want):
    rows = ds.GeneratorDataset([np.ones(1, int), np.ones(2, int)], "a", shuffle=False)
    assert values(rows.bucket_batch_by_length("a", [5], [2, 2], None, pad_info, True)) == [want]


def test_the_shards_of_a_concatenation_repeat_no_row():
    rows = numbers(3, shuffle=False) + numbers(4, shuffle=False)
    for shard, want in enumerate([[0, 2, 1, 3], [1, 0, 2]]):
        rows.use_sampler(ds.DistributedSampler(2, shard, shuffle=False))
        assert (values(rows), len(rows)) == (want, len(want))


@pytest.mark.filterwarnings("error")
def test_one_random_move_in_two_maps_gives_a_warning():
    pictures = np.zeros((1, 4, 4, 3), np.uint8)
    rows = ds.NumpySlicesDataset({"image": pictures, "mask": pictures}, shuffle=False)
    flip = ds.vision.RandomHorizontalFlip()
    rows.map(flip, ["image", "mask"]).map(flip, "image")
    flipped = rows.map(ds.transforms.Compose([flip]), "image")
    flipped.map(ds.vision.RandomColorAdjust(0.1), "mask")
    with pytest.warns(hr.DataWarning, match=r"RandomHorizontalFlip draws differently for \['image'\] and"):
        flipped.map(flip, "mask")
