"""`pip install` from a git URL, which compiles the last commit against the system's libraries."""

from command import ROOT
from environments import Environment, check_photo_recipe_and_conversion, check_plugin


def test_installing_from_git(tmp_path):
    environment = Environment(tmp_path / "environment", f"git+{ROOT.as_uri()}")
    check_photo_recipe_and_conversion(environment, tmp_path)
    check_plugin(environment, tmp_path)
    installed = {path.name.split("-")[0].split(".")[0] for path in environment.packages.iterdir()}
    assert installed == {"headrace", "numpy"}
