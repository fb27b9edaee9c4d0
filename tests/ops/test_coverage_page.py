"""docs/operator-coverage.md is current, and all that it names exists."""

import functools
import re
import subprocess
import sys

from binding import hr
from command import BUILD, ROOT, lines

PAGE = (ROOT / "docs/operator-coverage.md").read_text()
ROWS = [line for line in PAGE.splitlines() if line.startswith("|")]
(CATALOG,) = lines("help", "--json")


def test_it_is_current():
    command = [sys.executable, "-B", ROOT / "scripts/operator_coverage.py", BUILD / "headrace"]
    assert subprocess.check_output(command, text=True) == PAGE


def test_it_accounts_for_the_whole_list():
    assert re.findall(r"of (\d+) are covered", PAGE) == ["59", "177"]


def params_of(name):
    return {param["name"] for entry in CATALOG if entry["name"] == name for param in entry["params"]}


def test_every_name_of_ours_exists():
    headers = "".join(path.read_text() for path in (ROOT / "include/headrace").glob("*.h"))
    known = {entry["name"] for entry in CATALOG} | params_of("recipe")

    def exists(name, param):
        if name.startswith("hr."):
            return functools.reduce(lambda owner, part: getattr(owner, part, None), name.split(".")[1:], hr)
        if name.endswith("()"):
            return re.search(rf"HR_API [^;]*\b{name[:-2]}\(", headers)
        return name in known and (not param or param in params_of(name))

    named = re.findall(r"`([^`]+)`(?: with `([^`]+)`)?", "\n".join(ROWS))
    assert len(named) > 150
    assert [pair for pair in named if not exists(*pair)] == []


def test_every_test_that_it_cites_exists():
    cited = re.findall(r"\[(test_\w+)\]\(\.\./(.*?)\)", PAGE)
    assert len(cited) > 10
    assert [name for name, path in cited if f"def {name}(" not in (ROOT / path).read_text()] == []
