"""Each recipe takes a step. bench/zoo.py trains them in full."""

import json
import math

import pytest
from command import lines
from zoo import DATA_OF, MODELS, set_up


def test_every_recipe_has_data():
    assert {path.stem for path in MODELS.glob("*.json")} == DATA_OF.keys()


@pytest.mark.parametrize("name", DATA_OF)
def test_a_step(tmp_path, name):
    recipe, data = set_up(name, tmp_path, side=8)
    for layer in recipe["layers"]:
        if layer["op"] == "resnet_stage":  # at full width, writing the checkpoint alone takes seconds
            layer["filters"] //= 16
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    flags = "--data", data, "--out", tmp_path / "run", "--steps", 1, "--json"
    (report,) = lines("train", tmp_path / "recipe.json", *flags)
    outputs = [layer["units"] for layer in recipe["layers"] if "units" in layer] or [1000]
    assert report["loss"] == pytest.approx(math.log(outputs[-1]), rel=1.5)
    assert report["loss"] > 0.1
    assert (report["accuracy"] is None) == (outputs[-1] == 1000)
