"""The pages on event files whose values are known: charts, odd names, other tools, and nothing at all."""

import csv
import io
import json
import math
import shutil

import numpy as np
import pytest
from command import DATA, needs
from dashboard import Dashboard
from event_files import event, histogram, image, long_curve, scalar, scalars, write
from samples import encode, noise
from selenium.webdriver.support.select import Select

CARD = '[data-tag="loss"]'
MARKUP = "<img src=x onerror=alert(1)><!--"
PAGES = ["scalars", "distributions", "graph", "images", "pipeline", "lineage", "profile"]


def test_smoothing_scales_axes_and_a_second_curve(tab, tmp_path):
    write(tmp_path, scalars("loss", [8, 2, math.nan, 0]), scalars("rate", [0.001, 0.002]))
    with Dashboard(tmp_path) as served:
        tab.open(served.url, smoothing=0.5)
        smooth, raw = tab.lines(CARD)
        assert raw == [[1, 8], [2, 2], [3, None], [4, 0]]
        assert smooth == [[1, 8], [2, (4 + 2) / 1.5], [4, pytest.approx((2 + 1 + 0) / 1.75)]]
        assert tab.texts(f"{CARD} .remark") == [f"{tmp_path.name} first has NaN at step 3."]
        tab.press("Auto")
        tab.press("across=elapsed")
        tab.press("Log", within=CARD)
        tab.chart(CARD, "chart.scales.y.type === 'logarithmic'")
        assert tab.lines(CARD) == [[[0, 8], [1, 2], [2, None], [3, None]]]
        tab.click(f"{CARD} select")
        Select(tab.element(f"{CARD} select")).select_by_value("rate")
        tab.chart(CARD, "'second' in chart.scales")
        assert tab.lines(CARD)[1] == [[0, 0.001], [1, 0.002]]
        tab.driver.get("about:blank")


def test_a_million_points_keep_their_spike_and_zoom_down_to_each_one(tab, tmp_path):
    numbers = np.arange(1_000_000) % 7
    numbers[500_000] = 99
    write(tmp_path, long_curve("loss", numbers))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        tab.open(served.url, smoothing=0)
        (line,) = tab.lines(CARD)
        assert [500_001, 99] in line and len(line) < 2100
        assert tab.rows(CARD)[0][1:] == ["0", "0", "99", "1,000,000"]
        tab.drag(f"{CARD} .plot", (-40, 0), (60, 0))
        tab.chart(CARD, "chart.scales.x.min > 300000 && chart.scales.x.max < 700000")
        (line,) = tab.lines(CARD)
        assert [500_001, 99] in line and len(line) > 1000
        tab.open(served.url, smoothing=0, **{"zoom:loss": ["step", 499_990, 500_010]})
        assert tab.lines(CARD) == [[[step, numbers[step - 1]] for step in range(499_989, 500_012)]]
        tab.driver.get("about:blank")


def test_the_csv_of_a_reduced_curve_has_every_point(tab, tmp_path):
    write(tmp_path, long_curve("loss", np.arange(40_000)))
    with Dashboard(tmp_path) as served:
        served.catch_up()
        tab.open(served.url)
        tab.press("CSV")
        assert [int(row["value"]) for row in csv.DictReader(io.StringIO(tab.downloaded()))] == list(
            range(40_000)
        )
        tab.driver.get("about:blank")


def test_an_empty_folder_says_what_to_do_and_then_follows_a_run(tab, tmp_path):
    with Dashboard(tmp_path) as served:
        tab.open(served.url)
        assert tab.texts(".empty pre")[0].startswith("headrace train RECIPE")
        write(tmp_path / "a", scalars("loss", [3]))
        assert tab.rows(CARD) == [["a", "3", "3", "3", "1"]]
        write(tmp_path / "a", scalars("loss", [1], first_step=2), event(3, scalar("loss", 0))[:-1])
        tab.wait(lambda: tab.rows(CARD) == [["a", "1", "1", "3", "2"]])
        assert "half-written record" in tab.texts("#notes p")[0]
        for page in PAGES[1:]:
            tab.press(page)
            heading, advice = tab.texts(f'[data-page="{page}"] .empty :is(h2, p)')
            assert heading.startswith("No ") and "record" in advice
        tab.driver.get("about:blank")


def with_markup(value):
    """A recording's JSON, with markup after each name that a user can choose."""
    chosen = {
        "file",
        "file_name",
        "class",
        "name",
        "layer",
        "scope",
        "text",
        "recipe_path",
        "optimizer",
        "step",
    }
    if isinstance(value, list):
        return list(map(with_markup, value))
    if not isinstance(value, dict):
        return value
    return {
        key: item + MARKUP if key in chosen and isinstance(item, str) else with_markup(item)
        for key, item in value.items()
    }


def test_markup_and_formulas_stay_text(tab, publish, tmp_path, runs, results):
    name, tag = f"=1+1{MARKUP}", f'@SUM(1,"2")</script>{MARKUP}'
    folder = tmp_path / MARKUP / name
    shutil.copytree(runs / "photos", folder, ignore=shutil.ignore_patterns("events*"))
    for path in folder.glob("*.json"):
        path.write_text(json.dumps(with_markup(json.loads(path.read_text()))))
    values = [scalar(tag, -1), histogram(tag, 0, 1, [1], [1]), image(tag, encode(noise(4, 4)))]
    write(folder, event(1, *values), b"x", name=f"events.out.tfevents.{MARKUP}")
    tab.open(publish(folder.parent))
    assert tab.rows(".curves")[0][0] == name
    assert tab.texts(".curves h2") == [tag]
    assert MARKUP in tab.texts("#notes p")[0]
    tab.press("CSV")
    assert list(csv.reader(io.StringIO(tab.downloaded())))[1] == [
        f"'{name}",
        f"'{tag}",
        "1",
        "1700000001",
        "-1",
    ]
    for page in PAGES[1:]:
        tab.press(f"{page}", within="#tabs")
        if page == "profile":
            tab.press("group=layer")
        tab.wait(lambda page=page: "<img src=x" in tab.texts(f'[data-page="{page}"]')[0])
        assert tab.script("document.querySelectorAll('img, .failure').length") == 0
    tab.press("lineage", within="#tabs")
    tab.press("CSV", within='#toolbar:has([data-key="Curves"])')
    assert list(csv.reader(io.StringIO(tab.downloaded())))[1][0] == f"'{name}"


def test_documents_that_are_damaged_or_newer_are_named(tab, publish, tmp_path):
    write(tmp_path, scalars("loss", [1]))
    (tmp_path / "run.json").write_text('{"version": 1, "sta')
    (tmp_path / "profile.json").write_text('{"version": 2}')
    tab.open(publish(tmp_path), page="profile")
    assert "profile.json: it is of version 2" in tab.texts(".failure")[0]
    assert "run.json: " in tab.texts("#notes p")[0]
    tab.press("scalars")
    assert tab.rows(CARD)[0][1] == "1"


def test_the_sample_of_tensorflow_1(tab, publish):
    tab.open(publish(needs(DATA / "training-files")), tags="layer1/weights/summaries/mean")
    assert tab.lines(".curves")[0][0] == [1, pytest.approx(-0.000103973936)]
    tab.press("graph")
    assert {"layer1", "layer2", "train"} <= set(tab.texts(".layer .name"))
    tab.press("images")
    assert tab.each(".logged canvas", "[e.width, e.height]")[0] == [28, 28]
    tab.press("distributions")
    assert tab.rows('[data-tag="layer1/weights/summaries/histogram"]')[0][1] == "392k"  # 784 x 500
