"""The built Python package, for tests: `from binding import hr`."""

import importlib
import os
import re
import subprocess
import sys
import textwrap

import pytest
from command import BUILD

PACKAGES = BUILD / "python"

if re.search(r"^HEADRACE_SANITIZE:\w+=\w", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE) and (
    "LD_PRELOAD" not in os.environ
):
    pytest.skip(
        "Python can load a sanitized package only with the runtime preloaded", allow_module_level=True
    )

sys.path.insert(0, str(PACKAGES))
hr = importlib.import_module("headrace")

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(PACKAGES)}


def script(code, *args, status=0):
    """Runs `code` in a new interpreter. The time limit is only there to turn a hang into a failure."""
    program = "import headrace as hr\n" + textwrap.dedent(code)
    command = [sys.executable, "-c", program, *map(str, args)]
    result = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=120)
    assert result.returncode == status, result.stderr
    return result


def column(rows, name="index"):
    """One column of every row, as plain lists."""
    return [row[name].tolist() if hasattr(row[name], "tolist") else row[name] for row in rows]
