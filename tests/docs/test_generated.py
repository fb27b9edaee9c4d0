"""What the manual takes from elsewhere is current."""

import subprocess
import sys

from command import BUILD, ROOT, run
from manual import blocks_in


def test_the_readme_shows_the_quick_start_that_is_built():
    (block,) = blocks_in("c", [ROOT / "README.md"])
    assert block.code == (ROOT / "examples/quick_start.c").read_text()


def test_the_readme_has_the_figures_of_the_performance_page(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/readme_figures.py", tmp_path], check=True)
    for name in "README.md", "docs/speed.svg":
        assert (ROOT / name).read_text() == (tmp_path / name).read_text(), "run scripts/readme_figures.py"


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == run("help", "--markdown").stdout


def test_the_coverage_page_is_current():
    command = [sys.executable, ROOT / "scripts/mindspore_coverage.py", BUILD / "headrace"]
    assert (ROOT / "docs/coverage.md").read_text() == subprocess.check_output(command, text=True)
