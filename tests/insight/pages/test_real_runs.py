"""Each page shows the values that `headrace train` printed or recorded."""

# The pages use real dashes and multiplication signs.
# ruff: noqa: RUF001

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image
from recordings import read, series
from selenium.webdriver import Keys
from training import read_checkpoint

LOSS = '[data-tag="train/loss"]'
UNITS = {"µs": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def number(text):
    digits, _, unit = text.replace(",", "").partition(" ")
    return float(digits) * UNITS.get(unit, 1)


def about(value, digits=4):
    return pytest.approx(value, rel=5.01 * 10.0**-digits)


def test_scalars(tab, site, runs, results):
    tab.open(site, runs=["fast", "slow"])
    logged = {name: series(runs / name)["train/loss"] for name in ("fast", "slow")}
    for (name, *shown), points in zip(tab.rows(LOSS), logged.values(), strict=True):
        losses = [loss for _, loss in points]
        assert list(map(number, shown)) == about([losses[-1], min(losses), max(losses), 40]), name
    assert np.float32(tab.lines(LOSS)).tolist() == np.float32(list(logged.values())).tolist()
    accuracies = {name: number(last) for name, last, *_ in tab.rows('[data-tag="eval/accuracy"]')}
    assert accuracies == {name: about(results[name]["accuracy"]) for name in logged}

    tab.press("CSV", within=LOSS)
    table = csv.DictReader(io.StringIO(tab.downloaded()))
    saved = [(row["run"], int(row["step"]), np.float32(row["value"])) for row in table]
    assert saved == [(name, *point) for name, points in logged.items() for point in points]


def test_distributions(tab, site, runs):
    tab.open(site, page="distributions", run="fast")
    weights = read_checkpoint(runs / "fast/checkpoint.safetensors")[0]["0.weight"]
    ((step, count, *figures),) = tab.rows('[data-tag="weights/0.weight"]')
    assert (step, count) == ("40", "150")
    assert list(map(number, figures)) == about(
        [weights.mean(), weights.std(), weights.min(), weights.max()], 3
    )
    assert tab.texts(".spread h2")[:2] == ["weights/0.weight", "gradients/0.weight"]


def test_graph(tab, site):
    tab.open(site, page="graph", run="photos")
    built = '[data-graph="built"]'
    assert tab.texts(f'{built} [data-key="stem"] text') == ["stem", "conv2d · 112 values"]
    assert "4 × 4 × 16 × 16" in tab.texts(f"{built} .shape")
    counts = {op: both for op, *both in tab.rows(".details")}
    assert (counts["matmul"], counts["fused_matmul"]) == (["1", "–"], ["–", "1"])

    tab.press("stage", within=built)
    tab.press("stage.1", within=built)
    assert tab.texts(f'{built} [data-key^="stage.1."] .name') == ["conv1", "bn1", "conv2", "bn2"]
    tab.press("Fold all")
    tab.element("#toolbar input").send_keys("stage.0.conv2")
    tab.wait(lambda: tab.texts(".details h2")[0] == "2 found")
    tab.click(".results button")
    assert tab.texts(f"{built} .selected .name") == ["conv2"]
    tab.wait(lambda: ["stage.0.conv2.weight", "4 × 4 × 3 × 3"] in tab.rows(".details"))


def test_images(tab, site, runs):
    tab.open(site, page="images", run="photos")
    batch = read(runs / "photos", "samples")["batches"][-1]
    line = batch["lines"][0]
    name, label = line["values"]["file_name"], line["values"]["label"]
    assert tab.texts(".sample h2")[0] == f"{['cat', 'dog'][label]}, label {label}"
    assert tab.texts(".sample .origin")[0].startswith(name)
    assert tab.texts(".sample figcaption")[:2] == ["Original 480 × 400", "As trained on 16 × 16"]
    crop, flip = (draw["parameters"] for draw in line["draws"])
    drawn = [f"{key} {json.dumps(value)}" for key, value in (crop | flip).items()]
    assert tab.texts(".sample:first-child .pair") == drawn
    assert tab.each(".sample rect", "e.getAttribute('width')")[0] == str(crop["width"])

    sheet = Image.open(runs / "photos" / batch["sheet"]).convert("RGBA")
    shown = tab.each(
        ".sample:first-child canvas", "[...e.getContext('2d').getImageData(0, 0, e.width, e.height).data]"
    )
    for pixels, picture in zip(shown, [line["original"], line["versions"][0]], strict=True):
        x, y, width, height = picture["box"]
        assert bytes(pixels) == sheet.crop((x, y, x + width, y + height)).tobytes()


def test_pipeline(tab, site, runs):
    tab.open(site, page="pipeline", run="photos")
    statistics = read(runs / "photos", "pipeline")["statistics"]
    verdict, queue = statistics["verdict"], statistics["queue"]
    assert tab.texts(".verdict p")[0].lower() == verdict["text"].lower() + "."
    # Decoding is the limit, unless other programs hold the trainer up.
    boxes = {"consumer": "trainer", "queue": "queue", "storage": "image_folder, 16 rows"}
    assert " ".join(tab.texts(".limit .name")) == boxes.get(verdict["limit"], verdict["step"])
    rate, _, _, filling, _ = tab.texts(".tile dd:not(.muted)")
    assert number(rate) == about(statistics["samples_per_second"], 3)
    assert float(filling.split()[0]) == pytest.approx(queue["mean_ready"], abs=0.051)
    times = {name: number(time) for name, time, *_ in tab.rows(".stack")}
    assert times == {
        step["name"]: about(step["seconds"] / statistics["samples"], 3) for step in statistics["steps"]
    }


def test_lineage(tab, site, runs, results):
    tab.open(site, page="lineage", compare=["fast", "slow"])
    tab.press("setting.learning_rate")
    tab.wait(lambda: [row[0] for row in tab.rows(".lineage")] == ["photos", "fast", "slow"])
    fast = dict(zip(tab.texts(".lineage th"), tab.rows(".lineage")[1], strict=True))
    assert (fast["learning rate ↓"], fast["parameters"], fast["state"]) == ("0.04", "61,706", "finished")
    assert number(fast["accuracy"]) == about(results["fast"]["accuracy"])
    differences = {path: values for path, *values in tab.rows(".differences")}
    assert differences["recipe.learning_rate"] == ["0.04", "0.001"] and "seed" not in differences

    assert tab.each(".parallel .run", "e.dataset.run") == ["fast", "photos", "slow"]
    axis = tab.each(".axis .title title", "e.textContent").index("learning rate")
    tab.drag(f".axis:nth-of-type({axis + 1}) .grip", (0, 30), (0, 94))
    tab.wait(lambda: [row[0] for row in tab.rows(".lineage")] == ["slow"])

    tab.press("lineage=data")
    tab.wait(lambda: "fingerprint" in tab.texts(".lineage th"))
    fingerprint = read(runs / "fast", "run")["data"][0]["sources"][0]["fingerprint"]
    assert {"fashion-mnist, train", fingerprint[:8], "60,000"} <= set(tab.rows(".lineage")[0])


def test_profile(tab, site, runs):
    tab.open(site, page="profile", run="fast")
    profile = read(runs / "fast", "profile")
    split = dict(tab.each("[data-phase]", "[e.dataset.phase, e.children[1].textContent]"))
    assert list(split) == ["waiting", "forward", "backward", "communication", "update", "other"]
    assert {phase: number(text) for phase, text in split.items()} == {
        phase: about(profile["seconds"][phase], 3) for phase in split
    }
    rows = {name: figures for name, *figures in tab.rows(".columns")}
    convolutions = sum(each["seconds"] for each in profile["operators"] if each["op"] == "conv2d")
    assert (rows["conv2d"][0], number(rows["conv2d"][1])) == ("2", about(convolutions, 3))
    assert rows["Weights"] == ["247 kB"]  # 61,706 floats
    tab.press("trace")
    assert json.loads(tab.downloaded()) == read(runs / "fast", "trace")


def test_the_keyboard_and_the_address(tab, site):
    tab.open(site, theme="light")
    tab.rows(LOSS)
    tab.element("body").send_keys("6t")
    tab.rows(".lineage")
    tab.driver.refresh()
    assert tab.texts("[aria-current]") == ["Lineage"]
    assert tab.script("getComputedStyle(document.body).backgroundColor") == "rgb(16, 19, 24)"
    tab.driver.back()
    tab.rows(LOSS)
    tab.element(f"{LOSS} .plot").send_keys(Keys.ARROW_RIGHT)
    assert {run: step for run, _, _, step, _ in tab.rows("#tooltip")} == {
        "fast": "40",
        "slow": "40",
        "photos": "16",
    }
