"""Running the built command, for every Python test."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEADRACE_BUILD", ROOT / "build"))
DATA = Path(os.environ.get("HEADRACE_TEST_DATA", ROOT.parent / "shared" / "data"))
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def needs(path):
    """Returns `path`, or skips the test if it is absent."""
    if not path.exists():
        pytest.skip(f"the test data {path.name} is absent")
    return path


def run(*args, status=0, env=None):
    result = subprocess.run(
        [BUILD / "headrace", *map(str, args)],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        env={**os.environ, **(env or {})},
        timeout=600,
    )
    assert result.returncode == status, result.stderr
    return result


def lines(*args, **options):
    """The JSON values that a command prints, one a line."""
    return [json.loads(line) for line in run(*args, **options).stdout.split("\n") if line]


def failure(*args, status=1):
    """The one message of a command that must fail."""
    messages = [line for line in run(*args, status=status).stderr.splitlines() if "error: " in line]
    assert len(messages) == 1, messages
    return messages[0]


def pipeline(path, source, *stages, **keys):
    """Writes a pipeline file. `source` is an object, or the path of a data set."""
    source = source if isinstance(source, dict) else {"path": str(source)}
    path.write_text(json.dumps({"source": source, "stages": list(stages), **keys}))
    return path


def transforms(*ops, column="image"):
    """A map stage. Each op is an object, or a bare name."""
    steps = [{"op": op} if isinstance(op, str) else op for op in ops]
    return {"op": "map", "column": column, "transforms": steps}
