"""The recipes under models/, made small, each with inputs of a few forms."""

import json

from command import ROOT
from fuzzing import joined

INPUTS = [("float32", [2, 3, 12, 12]), ("float32", [2, 6, 4]), ("int32", [2, 8])]


def small(value):
    if isinstance(value, dict):
        return {key: {"stages": []} if "pipeline" in key else small(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [small(inner) for inner in value]
    return min(value, 8) if type(value) in (int, float) else value


def seeds():
    for path in sorted((ROOT / "models").glob("*.json")):
        recipe = json.dumps(small(json.loads(path.read_text())), separators=(",", ":"))
        for dtype, shape in INPUTS:
            port = {
                "name": "x",
                "dtype": dtype,
                "shape": shape,
                "axes": ["batch", *[None] * (len(shape) - 1)],
            }
            yield joined(recipe.encode(), json.dumps([port]).encode())
