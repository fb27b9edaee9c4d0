"""Scalars: reducing, zooming, following files that grow, restarts and damage."""

import math
import shutil

import numpy as np
import pytest
from containers import framed
from dashboard import Dashboard, names_in
from event_files import NAME, START, event, long_curve, restart, scalar, scalars, write


@pytest.fixture
def served(tmp_path):
    with Dashboard(tmp_path) as dashboard:
        yield dashboard


def notes(served):
    return served.json("run", run=".")["notes"]


def test_a_short_curve_comes_whole_with_the_digits_that_were_logged(tmp_path, served):
    write(tmp_path, scalars("loss", [0.1, -3, 1e-30, math.nan, math.inf, -math.inf, 123456.79]))
    served.catch_up()
    answer = served.json("curve", run=".", name="loss")
    assert (answer["count"], answer["is_reduced"]) == (7, False)
    values = [0.1, -3, 1e-30, "NaN", "Infinity", "-Infinity", 123456.79]
    assert answer["points"] == [[i, i + 1, START + i + 1, value] for i, value in enumerate(values)]


def test_a_long_curve_keeps_its_spikes_and_ends_and_gives_every_point_of_a_stretch(tmp_path, served):
    numbers = np.random.default_rng(0).integers(100, 200, 100_003).astype(np.float32)
    numbers[[31_337, 77_777, 50_000]] = 9000, -9000, np.nan
    write(tmp_path, long_curve("loss", numbers))
    served.catch_up()

    points = served.json("curve", run=".", name="loss", most=100)["points"]
    assert len(points) <= 203
    kept = {point[0]: point[3] for point in points}
    assert (kept[31_337], kept[77_777], kept[50_000]) == (9000, -9000, "NaN")
    assert (kept[0], kept[100_002]) == (numbers[0], numbers[-1])
    for start in range(0, len(numbers), 1024):
        within = [point for point in points if start <= point[0] < start + 1024]
        bucket = numbers[start : start + 1024]
        assert {np.nanmin(bucket), np.nanmax(bucket)} <= {point[3] for point in within}
        assert within[-1][4:] == [np.isfinite(bucket).sum(), pytest.approx(np.nanmean(bucket), rel=1e-5)]

    stretch = served.values("loss", **{"from": 31_000, "to": 31_500})
    assert stretch == [(index + 1, numbers[index]) for index in range(31_000, 31_500)]
    assert served.values("loss", **{"from": 100_002, "to": 2**63}) == [(100_003, numbers[-1])]
    assert served.values("loss", **{"from": 100_003, "to": 2**63}) == []


def test_a_stretch_may_start_within_a_record(tmp_path, served):
    write(tmp_path, *(event(step, *(scalar("x", 3 * step + i) for i in range(3))) for step in range(700)))
    served.catch_up()
    assert served.values("x", **{"from": 5, "to": 8}) == [(1, 5), (2, 6), (2, 7)]


def test_a_half_written_file_shows_its_whole_records_at_every_length(tmp_path, served):
    records = [event(step, scalar("loss", step / 2)) for step in (1, 2, 3)]
    write(tmp_path, records[0])
    rest = b"".join(records[1:])
    for length in range(1, len(rest) + 1):
        write(tmp_path, rest[length - 1 : length])
        served.catch_up()
        whole, over = divmod(length, len(records[0]))
        assert served.values("loss") == [(1, 0.5), (2, 1), (3, 1.5)][: 1 + whole]
        assert ["half-written" in note for note in notes(served)] == [True] * (over > 0)


def test_records_after_damage_are_shown_and_the_damage_is_named(tmp_path, served):
    records = [bytearray(event(step, scalar("loss", step))) for step in range(1, 6)]
    size = len(records[0])
    records[1][20] ^= 1
    records[3][2] ^= 1
    write(tmp_path, *records, bytes(20_000), framed(b"\xff"), event(6, scalar("loss", 6)))
    served.catch_up()
    assert served.values("loss") == [(1, 1), (3, 3), (5, 5), (6, 6)]
    assert served.values("loss", **{"from": 1, "to": 4}) == [(3, 3), (5, 5), (6, 6)]
    assert notes(served) == [
        f"{NAME} is damaged at byte {size}; {2 * size + 20_000} bytes are left out.",
        f"{NAME} has values that cannot be read: 1.",
    ]


def test_a_restart_discards_what_came_from_its_step_on(tmp_path, served):
    write(tmp_path, restart(1), scalars("loss", [1, 2, 3, 4, 5]), event(5, scalar("late", 1)))
    served.catch_up()
    write(tmp_path, restart(4), scalars("loss", [40, 50], first_step=4), name=NAME + "1")
    served.catch_up()
    assert served.values("loss") == [(1, 1), (2, 2), (3, 3), (4, 40), (5, 50)]
    assert [tag for tag, *_ in served.json("run", run=".")["scalars"]] == ["loss"]
    write(tmp_path, restart(3), scalars("loss", [300], first_step=3), name=NAME + "2")
    served.catch_up()
    assert served.values("loss") == served.values("loss", to=9) == [(1, 1), (2, 2), (3, 300)]


def test_two_files_that_grow_at_once_are_read_in_the_order_of_their_names(tmp_path, served):
    write(tmp_path, scalars("loss", [1]))
    write(tmp_path, scalars("loss", [30], first_step=3), name=NAME + "1")
    served.catch_up()
    write(tmp_path, scalars("loss", [2], first_step=2))
    served.catch_up()
    assert served.values("loss") == served.values("loss", to=9) == [(1, 1), (2, 2), (3, 30)]


def test_runs_that_appear_change_or_vanish_are_followed(tmp_path, served):
    assert served.catch_up()["runs"] == []
    path = write(tmp_path / "sweep/a", scalars("loss", [1, 2, 3]))
    first = served.catch_up(until=names_in)
    assert names_in(first) == ["sweep/a"]
    assert served.catch_up()["runs"] == first["runs"]
    path.write_bytes(scalars("loss", [7]))
    assert served.catch_up()["runs"][0]["revision"] != first["runs"][0]["revision"]
    assert served.values("loss", "sweep/a") == [(1, 7)]
    shutil.rmtree(tmp_path / "sweep")
    served.catch_up(until=lambda answer: not answer["runs"])
    assert served.ask("curve", run="sweep/a", name="loss").status == 404


def test_a_file_that_is_written_anew_in_place_is_read_anew(tmp_path, served):
    path = write(tmp_path, scalars("loss", [1, 2]))
    served.catch_up()
    path.write_bytes(scalars("loss", [7, 8, 9]))
    served.catch_up()
    assert served.values("loss") == [(1, 7), (2, 8), (3, 9)]


def test_names_that_are_not_utf8_are_spelt_out(tmp_path, served):
    write(tmp_path / "caf\udce9", event(1, scalar(b"a\xff\0b", 2), scalar(b"", 3)))
    assert names_in(served.catch_up()) == ["caf\\xe9"]
    assert served.values("a\\xff\\x00b", "caf\\xe9") == [(1, 2)]
    assert served.values("", "caf\\xe9") == [(1, 3)]
