"""All of headrace.mindspore takes the real one's arguments, in its order and with its defaults."""

import enum
import inspect
import re

import numpy as np
import pytest
from both_mindspores import OURS, THEIRS
from command import ROOT

MODULES = ("ds", "config", "transforms", "vision", "text", "audio", "mr")


def public(module):
    """What the module offers, less what it only imports for its own use."""
    package = module.__name__ if hasattr(module, "__path__") else None
    for name, member in vars(module).items():
        home = getattr(member, "__module__", "")
        is_own = home == module.__name__ or (package and home.startswith(package)) or name == "Vocab"
        if is_own and not name.startswith("_") and callable(member):
            yield name


NAMES = [(module, name) for module in MODULES for name in public(getattr(OURS, module))]


def plain(default):
    if isinstance(default, enum.Enum):
        return type(default).__name__, default.value
    if isinstance(default, np.dtype) or type(default).__module__.startswith("mindspore"):
        return str(default).lower()
    return default


def parameters(function):
    return [
        (each.name, each.kind, plain(each.default))
        for each in inspect.signature(function).parameters.values()
    ]


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_signature(module, name):
    ours, theirs = (getattr(getattr(side, module), name) for side in (OURS, THEIRS))
    if isinstance(ours, enum.EnumType):
        assert {key: item.value for key, item in ours.__members__.items()} == {
            key: item.value for key, item in theirs.__members__.items()
        }
        return
    if name == "Dataset":  # nobody makes one, and its sources have all its methods
        return
    if name != "BatchInfo":
        assert parameters(ours) == parameters(theirs)
    for method, function in inspect.getmembers(
        ours, lambda member: inspect.isfunction(member) or inspect.ismethod(member)
    ):
        if not method.startswith("_") and hasattr(theirs, method):
            assert parameters(function) == parameters(getattr(theirs, method)), method


def test_everything_that_the_engine_covers_is_there():
    covered = re.findall(r"(\w+) `\w+(?:\(\))?`", (ROOT / "docs" / "coverage.md").read_text())
    offered = {name.removesuffix("Dataset") for _, name in NAMES}
    assert len(covered) >= 107
    assert set(covered) <= offered
