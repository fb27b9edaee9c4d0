"""headrace.torch against PyTorch's own loader, and across ranks."""

import collections
import inspect
import itertools
import json
import warnings

import numpy as np
import pytest
import torch
from binding import hr
from headrace.torch import DataLoader
from stored import STORED
from torch.utils import data

pytestmark = pytest.mark.filterwarnings("ignore::headrace.DataWarning")

Pair = collections.namedtuple("Pair", "left right")


def nested_item(i):
    inner = {"half": torch.full((2,), i, dtype=torch.bfloat16), "name": f"n{i}", "list": [i, i / 2]}
    return np.full((2, 3), i, np.uint8), i, inner, Pair(i % 2 == 0, np.float32(i))


class Counting(data.IterableDataset):
    def __init__(self, count, make=lambda i: {"index": i}):
        self.count, self.make = count, make

    def __iter__(self):
        return map(self.make, range(self.count))

    def __len__(self):
        return self.count


KINDS = {
    "pipeline": hr.range,
    "stream": lambda count: hr.range(count + 3).filter("index", operator="<", value=count),
    "generator": lambda count: hr.from_iterable(lambda: range(count), {"index": "int64"}),
    "map": lambda count: [{"index": i} for i in range(count)],
    "iterable": Counting,
}


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if torch.is_tensor(ours):
        assert ours.dtype == theirs.dtype and torch.equal(ours, theirs)
    elif isinstance(ours, dict):
        assert_same(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == theirs


def indices(batches):
    return [batch["index"].tolist() for batch in batches]


def global_batches(loaders):
    """The real rows of each step over all ranks, and the number of fillers."""
    steps, fillers = [], 0
    for batches in zip(*loaders, strict=True):
        steps.append([])
        for loader, rows in zip(loaders, indices(batches), strict=True):
            assert len(rows) == 1 if loader.is_filler else len(rows) > 0
            fillers += loader.is_filler
            steps[-1] += [] if loader.is_filler else rows
    return steps, fillers


def on_ranks(world, dataset, *args, **options):
    return [DataLoader(dataset, *args, rank=rank, world=world, **options) for rank in range(world)]


def test_the_arguments_are_pytorchs():
    def describe(loader):
        return [(p.name, p.kind, p.default) for p in inspect.signature(loader.__init__).parameters.values()]

    theirs = describe(data.DataLoader)
    assert describe(DataLoader)[: len(theirs)] == theirs


@pytest.mark.parametrize("dataset", [[nested_item(i) for i in range(7)], Counting(7, nested_item)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 3},
        {"batch_size": 3, "drop_last": True},
        {"batch_size": None},
        {"batch_size": 2, "collate_fn": len},
        {"batch_size": 3, "num_workers": 1, "persistent_workers": True},
    ],
)
def test_a_dataset_gives_what_pytorch_gives(dataset, options):
    ours, theirs = DataLoader(dataset, **options), data.DataLoader(dataset, **options)
    assert (len(ours), ours.batch_size, ours.dataset) == (len(theirs), theirs.batch_size, dataset)
    next(iter(ours))
    for _ in range(2):
        assert_same(list(ours), list(theirs))


@pytest.mark.parametrize("batch_size", [None, 1, 3])
def test_a_pipeline_gives_what_pytorch_makes_of_its_rows(batch_size):
    rows = [{"x": np.full((2, 2), i, np.float32), "y": np.int64(i), "name": f"n{i}"} for i in range(7)]
    theirs = list(data.DataLoader(rows, batch_size))
    assert_same(list(DataLoader(hr.from_items(rows), batch_size)), theirs)
    assert_same(
        list(DataLoader(hr.from_items(rows), batch_size, tuples=True)), [[*b.values()] for b in theirs]
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("count", "fillers"), [(0, 0), (1, 2), (12, 0), (13, 2), (14, 1), (15, 0), (17, 0)])
def test_ranks_keep_in_step_with_the_fewest_fillers(kind, count, fillers):
    expected = [list(range(first, min(first + 6, count))) for first in range(0, count, 6)]
    assert global_batches(on_ranks(3, KINDS[kind](count), 2)) == (expected, fillers)


@pytest.mark.parametrize("wrap", [hr.from_items, lambda items: items])
def test_a_dataset_may_grow_between_epochs(wrap):
    items = KINDS["map"](2)
    loader = DataLoader(wrap(items), 2)
    assert indices(loader) == [[0, 1]]
    items.append({"index": 2})
    assert (len(loader), indices(loader)) == (2, [[0, 1], [2]])


def test_a_filler_is_announced():
    with pytest.warns(hr.DataWarning, match="no row for rank 0"):
        assert indices(DataLoader(hr.range(5), 2, rank=0, world=2)) == [[0, 1], [2]]


def test_skipped_rows_leave_no_batch_empty():
    def check(index):
        if index in (2, 3, 4, 5, 6, 7):
            raise ValueError("bad")
        return index

    rows = hr.range(16).map("index", check).on_error("skip")
    assert global_batches(on_ranks(2, rows, 2)) == ([[0, 1], [], [8, 9, 10, 11], [12, 13, 14, 15]], 3)
    assert indices(DataLoader(rows, 4)) == [[0, 1], [8, 9, 10, 11], [12, 13, 14, 15]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_state_resumes_on_other_ranks(kind):
    dataset, shuffle = KINDS[kind](25), kind in ("pipeline", "stream", "map")
    whole = DataLoader(dataset, 6, shuffle)
    epochs = [indices(whole) for _ in range(3)]
    assert sorted(itertools.chain(*epochs[1])) == list(range(25))
    assert (epochs[1] != epochs[2]) == shuffle

    before = on_ranks(2, dataset, 3, shuffle)
    for loader in before:
        loader.set_epoch(1)
        list(itertools.islice(loader, 2))
    assert before[0].state_dict() == before[1].state_dict()
    after = on_ranks(3, dataset, 2, shuffle)
    for loader in after:
        loader.load_state_dict(before[0].state_dict())
        loader.set_epoch(1)
    assert global_batches(after)[0] == epochs[1][2:]
    assert global_batches(after)[0] == epochs[2]
    with pytest.raises(hr.InvalidError, match="size"):
        DataLoader(dataset, 5, shuffle).load_state_dict(before[0].state_dict())


def test_a_state_does_not_count_what_workers_fetched_early():
    first, second = (DataLoader(KINDS["map"](8), 2, num_workers=1) for _ in range(2))
    next(iter(first))
    second.load_state_dict(first.state_dict())
    assert indices(second) == [[2, 3], [4, 5], [6, 7]]


@pytest.mark.parametrize("kind", ["pipeline", "map"])
def test_pytorchs_samplers(kind):
    dataset = KINDS[kind](6)

    def drawn(sampler):
        return indices(DataLoader(dataset, 100, sampler=sampler))[0]

    assert drawn(data.SequentialSampler(dataset)) == list(range(6))
    assert drawn([4, 1, 1]) == [4, 1, 1]
    assert sorted(drawn(data.RandomSampler(dataset))) == list(range(6))
    assert sorted(drawn(data.SubsetRandomSampler([5, 0, 3]))) == [0, 3, 5]
    assert set(drawn(data.WeightedRandomSampler([0, 1, 0, 0, 2, 0], 50))) == {1, 4}


def test_a_distributed_sampler_sets_rank_seed_and_epoch():
    dataset = KINDS["map"](21)
    alone = DataLoader(dataset, 4, True, generator=torch.Generator().manual_seed(7))
    alone.set_epoch(3)
    loaders = [DataLoader(dataset, 2, sampler=data.DistributedSampler(dataset, 2, r, seed=7)) for r in (0, 1)]
    for loader in loaders:
        loader.sampler.set_epoch(3)
    assert global_batches(loaders) == (indices(alone), 1)


def test_mix_up_is_the_same_on_any_number_of_ranks():
    images = np.arange(10 * 12, dtype=np.float32).reshape(10, 2, 2, 3)
    rows = hr.from_arrays({"image": images, "label": np.arange(10)})
    mixed = rows.batch(4, pad=True).map(["image", "label"], hr.mix_up_batch(num_classes=10))
    steps = zip(*on_ranks(2, mixed, None), strict=True)
    joined = [{name: torch.cat([left[name], right[name]]) for name in left} for left, right in steps]
    assert_same(joined, list(DataLoader(mixed, None)))
    assert joined[-1]["_valid"].tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (hr.range(4), {"collate_fn": list}, "collate_fn"),
        (hr.range(4), {"timeout": 5}, "timeout"),
        (hr.range(4), {"worker_init_fn": print}, "worker_init_fn"),
        (hr.range(4), {"batch_size": 0}, "batch_size"),
        (hr.range(4), {"rank": 2, "world": 2}, "rank"),
        (hr.range(4).seed(1), {"generator": torch.Generator().manual_seed(2)}, "seed is 1"),
        (hr.range(4).batch(2), {}, "batch_size=None"),
        (hr.range(4).batch(2), {"batch_size": None, "shuffle": True}, "shuffle"),
        (hr.range(4).batch(2), {"batch_size": None, "drop_last": True}, "drop_remainder"),
        ([1], {"batch_sampler": [[0]]}, "batch_sampler"),
        ([1], {"sampler": iter([0])}, "list_iterator"),
        ([1], {"tuples": True}, "tuples"),
        (Counting(1), {"shuffle": True}, "shuffle"),
    ],
)
def test_what_cannot_be_honoured_is_refused(dataset, options, message):
    with pytest.raises(hr.Error, match=message):
        DataLoader(dataset, **options)


def test_a_loader_made_before_the_process_group_is_refused(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(hr.InvalidError, match="init_process_group"):
        DataLoader(hr.range(4))
    assert len(DataLoader(hr.range(4), world=1)) == 4


def test_the_usual_options_work_with_a_pipeline():
    options = {"num_workers": 2, "prefetch_factor": 2, "persistent_workers": True, "pin_memory": True}
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        (batch,) = DataLoader(hr.range(3), 2, drop_last=True, **options)
    assert batch["index"].tolist() == [0, 1]
    assert batch["index"].is_pinned() or "pins nothing" in str(notices[0].message)


def test_the_stored_state_of_an_iterable_dataset():
    state = json.loads((STORED / "iterable_state_1" / "state.json").read_text())
    loader = DataLoader(Counting(10), batch_size=4)
    loader.load_state_dict(state)
    assert [batch["index"].tolist() for batch in loader] == [[4, 5, 6, 7], [8, 9]]
    assert loader.state_dict()["epoch"] == 2
    with pytest.raises(hr.InvalidError, match='the state has "version" 2'):
        loader.load_state_dict({**state, "version": 2})


def fail_at_two(items):
    if 2 in items:
        raise OSError("unreadable")
    return items


def outcomes(loop, calls):
    seen = []
    for _ in range(calls):
        try:
            seen.append(next(loop, "end"))
        except OSError:
            seen.append("failed")
    return seen


@pytest.mark.parametrize("options", [{}, {"num_workers": 1, "persistent_workers": True}])
def test_a_loop_goes_on_after_a_failed_batch_as_pytorchs_does(options):
    for kind in (data.DataLoader, DataLoader):
        loop = iter(kind(range(6), 2, collate_fn=fail_at_two, **options))
        assert outcomes(loop, 5) == [[0, 1], "failed", [4, 5], "end", "end"]


def test_a_failed_step_is_not_lost_in_silence():
    loader = DataLoader(range(6), 2, collate_fn=fail_at_two)
    assert outcomes(iter(loader), 2) == [[0, 1], "failed"]
    assert loader.state_dict()["taken"] == 1
    loader = DataLoader(Counting(6, int), 2, collate_fn=fail_at_two)
    assert outcomes(iter(loader), 3) == [[0, 1], "failed", "failed"]


def test_an_argument_cannot_change_later():
    loader = DataLoader(range(6), 2)
    with pytest.raises(ValueError, match='"collate_fn" cannot change'):
        loader.collate_fn = list
