"""Epochs, lengths and states."""

import pickle

import pytest
from binding import column, hr
from command import lines, pipeline

SHUFFLED = hr.range(10).shuffle().batch(2)


@pytest.fixture(scope="module")
def epochs(tmp_path_factory):
    """The batches of four epochs, from the command."""
    path = tmp_path_factory.mktemp("loader") / "p.json"
    pipeline(path, {"op": "range", "count": 10}, {"op": "shuffle"}, {"op": "batch", "size": 2})
    batches = [line["index"] for line in lines("cat", path, "--epochs", 4)]
    return [batches[first : first + 5] for first in range(0, 20, 5)]


@pytest.fixture(params=["built in", "with Python"])
def rows(request):
    return SHUFFLED if request.param == "built in" else SHUFFLED.map("index", lambda batch: batch)


def test_each_loop_is_the_next_epoch(rows, epochs):
    loader = rows.loader()
    assert column(loader) == epochs[0]
    assert column([next(iter(loader))]) == epochs[1][:1]
    iter(loader)
    assert (column(loader), loader.epoch) == (epochs[2], 3)


def test_loops_within_loops_do_not_disturb_each_other(rows, epochs):
    loader = rows.loader()
    first, second = zip(*zip(loader, loader, strict=True), strict=True)
    assert [column(first), column(second), column(loader)] == epochs[:3]


def test_set_epoch_and_seek(rows, epochs):
    loader = rows.loader()
    for epoch in (2, 2, 0):
        loader.set_epoch(epoch)
        assert column(loader) == epochs[epoch]
    loader.seek(1, 3)
    assert (column(loader), column(loader)) == (epochs[1][3:], epochs[2])


def test_a_loop_that_lost_its_place_says_so(rows):
    loader = rows.loader()
    outer = iter(loader)
    next(outer)
    loader.set_epoch(0)
    list(loader)
    with pytest.raises(RuntimeError, match="another loop"):
        next(outer)


@pytest.mark.parametrize("taken", [0, 2, 5])
def test_a_state_resumes_on_other_ranks_and_survives_set_epoch(rows, epochs, taken):
    loader = rows.loader()
    list(loader)
    for _ in zip(range(taken), loader, strict=False):
        pass
    state = pickle.loads(pickle.dumps(loader.state_dict()))
    resumed = rows.loader()
    resumed.load_state_dict(state)
    resumed.set_epoch(1)
    assert (column(resumed), column(resumed)) == (epochs[1][taken:], epochs[2])
    if rows is SHUFFLED:
        half = rows.loader(rank=1, world=2)
        half.load_state_dict(state)
        assert column(half) == [batch[1:] for batch in epochs[1][taken:]]


def test_a_loop_under_way_follows_a_loaded_state(rows, epochs):
    loader = rows.loader()
    loop = iter(loader)
    next(loop)
    state = loader.state_dict()
    next(loop)
    loader.load_state_dict(state)
    assert column(loop) == epochs[0][1:]


def test_a_foreign_state_is_refused_and_changes_nothing(rows, epochs):
    loader = rows.loader()
    loop = iter(loader)
    next(loop)
    with pytest.raises(hr.InvalidError, match="seed"):
        loader.load_state_dict(rows.seed(1).state_dict())
    with pytest.raises(hr.DataError, match="damaged"):
        loader.load_state_dict({**loader.state_dict(), "taken": 3})
    with pytest.raises(hr.DataError, match="not a saved state"):
        loader.load_state_dict({})
    assert column(loop) == epochs[0][1:]


def test_lengths():
    assert len(hr.range(10).batch(4)) == 3
    assert len(hr.range(10).loader(rank=2, world=3)) == 3
    assert hr.range(0)
    filtered = hr.range(10).filter("index", operator="<", value=7).batch(2)
    with pytest.raises(TypeError, match="count"):
        len(filtered)
    assert (filtered.count(), len(list(filtered))) == (4, 4)
    with pytest.raises(TypeError, match="endless"):
        hr.range(1).repeat().count()


def test_a_closed_or_pickled_loader_goes_on_with_the_next_epoch(epochs):
    with SHUFFLED.loader() as loader:
        loop = iter(loader)
        next(loop)
    with pytest.raises(RuntimeError, match="closed"):
        next(loop)
    assert column(loader) == epochs[1]
    assert column(pickle.loads(pickle.dumps(loader))) == epochs[2]


def test_items_may_grow_and_shrink_between_epochs():
    items = [0, 1]
    rows = hr.from_items(items, "index")
    assert column(rows) == [0, 1]
    items.append(2)
    assert len(rows) == 3
    assert column(rows) == [0, 1, 2]
    next(iter(rows))
    del items[0]
    assert column(rows) == [1, 2]
    assert rows.state_dict()["epoch"] == 4


def test_a_closed_loader_still_knows_its_position():
    with hr.range(6).batch(2).loader() as first:
        next(iter(first))
    second = hr.range(6).batch(2).loader()
    second.load_state_dict(first.state_dict())
    assert column(second) == [[2, 3], [4, 5]]
    assert len(column(first)) == 3
    assert first.state_dict()["epoch"] == 2
