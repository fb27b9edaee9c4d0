"""Running transforms on pictures, together with what they drew."""

import tempfile
from pathlib import Path

from command import failure, lines, pipeline, transforms
from samples import outputs


def results(source, *ops, **keys):
    return outputs(source, transforms(*ops), **keys)


def draws(source, *ops, rows):
    """What the last random transform drew for each of the first rows, as `replay` reports it."""
    with tempfile.TemporaryDirectory() as folder:
        file = pipeline(Path(folder) / "p.json", source, transforms(*ops), {"op": "batch", "size": rows})
        (report,) = lines("replay", file, "--batch", 0, "--json")
    return [slot["draws"][-1]["parameters"] for slot in report["slots"]]


def refusal(source, *stages, status=2):
    with tempfile.TemporaryDirectory() as folder:
        return failure("cat", pipeline(Path(folder) / "p.json", source, *stages), status=status)
