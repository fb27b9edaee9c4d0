"""Checkpoints of a conversion that runs Python code."""

import pytest
from binding import column, hr


def squares(stop_at=None, seen=None):
    def square(number):
        if number == stop_at:
            raise ValueError("stopped")
        if seen is not None:
            seen.append(int(number))
        return number * number

    return hr.range(count=40).map("index", square)


def test_a_function_may_have_changed_so_nothing_is_kept(tmp_path):
    with pytest.raises(Exception, match="stopped"):
        squares(stop_at=30).convert(tmp_path / "x", checkpoint_seconds=0)
    assert not list(tmp_path.iterdir())


def test_it_continues_when_told_to(tmp_path):
    with pytest.raises(Exception, match="stopped"), pytest.warns(hr.DataWarning, match="will continue"):
        squares(stop_at=30).convert(tmp_path / "x", checkpoint_seconds=0, resume="always")
    seen = []
    with pytest.warns(hr.DataWarning, match="after 30 rows"):
        assert squares(seen=seen).convert(tmp_path / "x", resume="always") == 40
    assert set(seen) - {0} == set(range(30, 40))  # the first row shows the function's types
    assert column(hr.mindrecord(tmp_path / "x")) == [number**2 for number in range(40)]


def test_an_iterable_of_unknown_length(tmp_path):
    def rows(stop_at):
        for number in range(2000):
            if number == stop_at:
                raise ValueError("stopped")
            yield {"index": number}

    options = {"shards": 3, "resume": "always"}
    with pytest.raises(Exception, match="stopped"), pytest.warns(hr.DataWarning):
        hr.from_iterable(lambda: rows(20)).convert(tmp_path / "x", checkpoint_seconds=0, **options)
    with pytest.warns(hr.DataWarning, match="continuing"):
        hr.from_iterable(lambda: rows(None)).convert(tmp_path / "x", **options)
    assert column(hr.mindrecord(tmp_path / "x")) == list(range(2000))
