"""Python's functions and objects within a pipeline."""

import threading
import time
import traceback

import numpy as np
import pytest
from binding import column, hr


def test_results_replace_add_and_rename_columns():
    rows = hr.from_arrays({"a": [1], "b": [2], "c": [3]})
    assert list(rows.map(["a", "b"], lambda a, b: (b, a / 2))) == [{"a": 2, "b": 0.5, "c": 3}]
    assert list(rows.map("a", lambda a: {"d": str(a), "c": a})) == [{"a": 1, "b": 2, "c": 1, "d": "1"}]
    (merged,) = rows.map(["b", "c"], lambda b, c: b * c, output_columns="product")
    assert list(merged.items()) == [("a", 1), ("product", 6)]
    (parted,) = rows.map("a", lambda a: (a, -a), output_columns=["plus", "minus"])
    assert list(parted.items()) == [("plus", 1), ("minus", -1), ("b", 2), ("c", 3)]


def test_functions_mix_with_the_librarys_transforms():
    def paint(index):
        return np.full((4 + index, 6, 3), index, np.uint8)

    steps = (
        paint,
        hr.resize([2, 2]),
        hr.normalize([1, 2, 3], 1),
        hr.hwc_to_chw(),
        lambda x: x.sum(axis=(1, 2)),
    )
    assert column(hr.range(2).map("index", steps).batch(2)) == [[[-4, -8, -12], [0, -4, -8]]]


def test_after_a_batch_a_function_takes_the_batch():
    batches = hr.range(5).batch(2)
    assert column(batches.map("index", lambda batch: batch[::-1])) == [[1, 0], [3, 2], [4]]
    with pytest.raises(TypeError, match="first axis"):
        list(batches.map("index", np.sum))
    doubled = batches.map("index", hr.Function(lambda batch: 2 * batch, group=1))
    assert column(doubled.loader(rank=1, world=2)) == [[2], [6], [8]]


def test_inputs_may_be_kept_and_changed():
    kept = []

    def keep(x):
        kept.append(x)
        x += 1
        return x

    array = np.zeros((3, 2), np.int64)
    declared = hr.Function(keep, outputs={"x": (np.int64, [2])})
    assert column(hr.from_arrays({"x": array}).map("x", declared), "x") == [[1, 1]] * 3
    assert [x.tolist() for x in kept] == [[1, 1]] * 3
    assert not array.any()


def test_a_value_is_never_changed_to_fit_its_column():
    def halve(index):
        return 0 if index == 0 else index / 2

    with pytest.raises(TypeError, match="int64, which cannot hold this float64 value; declare"):
        list(hr.range(2).map("index", halve))
    assert column(hr.range(2).map("index", hr.Function(halve, outputs={"index": "float32"}))) == [0, 0.5]
    for dtype, value in (
        ("uint8", 256),
        ("uint8", -1),
        ("float16", 1e9),
        ("bool", 2),
        ("string", 1),
        ("int8", ""),
    ):
        with pytest.raises(TypeError, match='column "x"'):
            list(hr.from_items([value], {"x": dtype}))
    assert column(hr.from_items([[1], []], ["index"])) == [[1], []]


def test_random_functions_are_repeatable():
    noise = hr.range(50).map("index", hr.Function(lambda index, rng: rng.random(), random=True))
    loader = noise.loader(threads=1)
    first = column(loader)
    assert first == column(noise.loader(threads=4))
    assert first[1::2] == column(noise.loader(rank=1, world=2))
    assert len({*first, *column(loader), *column(noise.seed(1))}) == 150


def test_filter():
    rows = hr.from_arrays({"index": np.arange(6), "word": list("abcabc")})
    assert column(rows.filter(["index", "word"], lambda index, word: index > 0 and word != "b")) == [2, 3, 5]


def fail_at_three(index):
    if index == 3:
        raise KeyError(f"no {index}")
    return index


class FailsAtThree:
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return {"index": fail_at_three(index)}


FAILING = [
    hr.range(6).map("index", fail_at_three),
    hr.range(6).filter("index", lambda index: fail_at_three(index) >= 0),
    hr.from_items(FailsAtThree()),
]


@pytest.mark.parametrize("rows", FAILING)
def test_an_exception_arrives_in_its_turn_with_its_traceback(rows, tmp_path):
    seen = []
    with pytest.raises(KeyError, match="no 3") as caught:
        seen.extend(row["index"] for row in rows.loader(threads=3))
    assert seen == [0, 1, 2]
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "fail_at_three"
    assert "row 3" in caught.value.__notes__[0]
    with pytest.raises(KeyError, match="no 3"):
        rows.convert(tmp_path / "out.mindrecord")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", FAILING)
def test_an_exception_makes_a_bad_row(rows):
    with pytest.warns(hr.DataWarning, match="KeyError: 'no 3'"):
        assert column(rows.on_error("skip")) == [0, 1, 2, 4, 5]
    assert ["KeyError" in message for message in rows.verify()] == [True]


def test_types_are_learnt_past_bad_rows():
    rows = hr.range(6).skip(3).map("index", fail_at_three).map("index", lambda index: -index)
    with pytest.warns(hr.DataWarning) as caught:
        assert column(rows.on_error("skip")) == [-4, -5]
    assert len(caught) == 1
    with pytest.raises(ZeroDivisionError):
        list(hr.range(3).map("index", lambda index: 1 // 0))
    assert list(hr.range(0).map("index", abs)) == []


@pytest.mark.parametrize("failing_row", [0, 1])
def test_stop_iteration_does_not_end_an_epoch_in_silence(failing_row):
    def stop(index):
        return next(iter(())) if index >= failing_row else index

    class Stops(FailsAtThree):
        def __getitem__(self, index):
            return stop(index)

    with pytest.raises(hr.Error):
        list(hr.range(3).map("index", stop))
    with pytest.raises(hr.Error):
        list(hr.from_items(Stops()))


def test_an_object_is_called_by_one_worker_at_a_time():
    class SeeksThenReads:
        buffer = np.zeros(1, np.int64)

        def __len__(self):
            return 100

        def __getitem__(self, index):
            self.buffer[0] = index
            time.sleep(0.0002)
            return self.buffer

    rows = hr.from_items(SeeksThenReads())
    assert column(rows.loader(threads=4), "data") == [[index] for index in range(100)]


def test_a_parallel_function_has_several_workers_each_with_its_locals():
    meeting, local = threading.Barrier(2, timeout=60), threading.local()

    def meet(index):
        local.calls = getattr(local, "calls", 0) + 1
        if local.calls == 1:
            meeting.wait()
        return local.calls

    rows = hr.range(200).map("index", hr.Function(meet, outputs={"index": "int64"}, parallel=True))
    assert column(rows.loader(threads=2)).count(1) == 2


def test_an_object_is_not_read_ahead_into_the_next_epoch():
    items = [0] * 4
    rows = hr.from_items(items, "index")
    assert column(rows) == [0] * 4
    time.sleep(0.02)
    items[:] = [1] * 4
    assert column(rows) == [1] * 4


def count_to_five():
    buffer = np.zeros((), np.int64)
    for buffer[()] in range(5):
        yield buffer, "text"


class Rewinds:
    def __iter__(self):
        self.rows = count_to_five()
        return self

    def __next__(self):
        return next(self.rows)


class DoesNotRewind(Rewinds):
    def __init__(self):
        self.rows = count_to_five()

    def __iter__(self):
        return self


@pytest.mark.parametrize("source", [count_to_five, Rewinds(), [(i, "text") for i in range(5)]])
def test_a_stream_is_read_anew_and_resumes(source):
    rows = hr.from_iterable(source, ["index", "text"]).map("index", lambda index: 10 * index)
    assert column(rows) == column(rows) == [0, 10, 20, 30, 40]
    loop = iter(rows)
    next(loop), next(loop)
    again = rows.loader()
    again.load_state_dict(rows.state_dict())
    assert column(again) == [20, 30, 40]


@pytest.mark.parametrize("make", [count_to_five, DoesNotRewind])
def test_an_iterator_loses_no_row_to_the_trials_and_is_not_silently_empty_later(make):
    rows = hr.from_iterable(make()).map("column_0", lambda index: 10 * index)
    assert column(rows, "column_0") == [0, 10, 20, 30, 40]
    with pytest.raises(hr.InvalidError, match="only once"):
        list(rows)


@pytest.mark.parametrize("is_one_shot", [False, True])
def test_a_generator_that_raises_ends_the_run_under_any_policy(is_one_shot):
    def generate():
        yield from map(fail_at_three, range(6))

    rows = hr.from_iterable(generate() if is_one_shot else generate).map("data", abs).on_error("skip")
    with pytest.raises(KeyError, match="no 3"):
        list(rows)


def test_a_source_may_read_another_pipeline():
    inner = hr.range(4).map("index", lambda index: index + 1)
    assert column(hr.from_iterable(inner).map("index", lambda index: 2 * index)) == [2, 4, 6, 8]


def test_a_cache_on_disk_needs_names_for_functions(tmp_path):
    with pytest.raises(hr.InvalidError, match="name"):
        hr.range(2).map("index", lambda index: index).cache(tmp_path)
    for name, value in ("one", 1), ("two", 2):
        named = hr.Function(lambda index, value=value: value, name=name)
        assert column(hr.range(2).map("index", named).cache(tmp_path)) == [value] * 2
