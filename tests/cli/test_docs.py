"""The manual shows what the program does."""

import re
import subprocess
import sys

from command import BUILD, ROOT, lines, run
from samples import photo_folder


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_readme_shows_the_quick_start_that_is_built():
    assert code_blocks("README.md", "c") == [(ROOT / "examples/quick_start.c").read_text()]


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == run("help", "--markdown").stdout


def test_the_coverage_page_is_current():
    command = [sys.executable, ROOT / "scripts/mindspore_coverage.py", BUILD / "headrace"]
    assert (ROOT / "docs/coverage.md").read_text() == subprocess.check_output(command, text=True)


def test_the_pipeline_file_of_the_manual_runs(tmp_path):
    photo_folder(tmp_path / "photos")
    (tmp_path / "train.json").write_text(code_blocks("docs/pipelines.md", "json")[0])
    (batch,) = lines("cat", tmp_path / "train.json")
    assert batch["image"]["shape"] == [10, 3, 224, 224]
