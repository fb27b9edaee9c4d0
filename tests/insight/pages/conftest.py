"""One browser and one folder of real runs for all tests. Most run twice: on the server, and on its report."""

from contextlib import ExitStack
from functools import cache

import pytest
from chromium import Tab, start_chromium
from command import FASHION_MNIST, ROOT, lines, run
from dashboard import Dashboard
from samples import encode, scene
from training import recipe, stages


def train_on_photos(scratch, out):
    """A residual network so small that it waits for the decoding of its pictures."""
    photos = scratch / "photos"
    for name in "cat", "dog":
        (photos / name).mkdir(parents=True)
        for number in range(8):
            (photos / name / f"{number}.png").write_bytes(encode(scene(400, 480, seed=number)))
    pipeline = stages(decode=True, batch=4)
    pipeline["stages"][0]["transforms"][1:1] = [
        {"op": "random_resized_crop", "size": 16},
        {"op": "random_horizontal_flip"},
    ]
    layers = [
        {"op": "conv2d", "name": "stem", "filters": 4, "size": 3, "padding": 1},
        {"op": "resnet_stage", "name": "stage", "filters": 4, "blocks": 2},
        {"op": "global_avg_pool2d"},
        {"op": "dense", "name": "head", "units": 2},
    ]
    path = recipe(
        scratch / "residual.json", pipeline=pipeline, eval_pipeline=pipeline, layers=layers, epochs=4
    )
    return lines("train", path, "--data", photos, "--out", out, "--threads", 1, "--json")[-1]


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return tmp_path_factory.mktemp("real") / "runs"


@pytest.fixture(scope="session")
def results(runs):
    """What each run's command printed."""
    printed = {"photos": train_on_photos(runs.parent, runs / "photos")}
    for name, rate in ("fast", 0.04), ("slow", 0.001):
        flags = [
            "--data",
            FASHION_MNIST,
            "--out",
            runs / name,
            "--steps",
            40,
            "--learning-rate",
            rate,
            "--json",
        ]
        printed[name] = lines("train", ROOT / "models/lenet.json", *flags)[-1]
    return printed


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with start_chromium(downloads) as driver:
        yield Tab(driver, downloads)


@pytest.fixture
def tab(browser):
    yield browser
    browser.driver.get("about:blank")
    assert browser.complaints() == []


@pytest.fixture(scope="session", params=["served", "exported"])
def publish(request, tmp_path_factory):
    """Gives the address at which a folder is shown."""
    with ExitStack() as servers:

        @cache
        def address_of(folder):
            if request.param == "served":
                return servers.enter_context(Dashboard(folder)).url
            report = tmp_path_factory.mktemp("report") / "report.html"
            run("insight", folder, "--export", report)
            return report.as_uri()

        yield address_of


@pytest.fixture
def site(publish, runs, results):
    return publish(runs)
