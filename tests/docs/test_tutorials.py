"""The tutorials print what they show."""

import pytest
from manual import PAGES, TUTORIALS, blocks_of
from manual_tutorial import follow, is_shown_by


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial(page, tmp_path):
    follow(page, tmp_path)


def test_say_which_blocks_do_not_run_here():
    reasons = [block.why_skipped() for page in PAGES for block in blocks_of(page)]
    pytest.skip("; ".join(filter(None, reasons)))


@pytest.mark.parametrize(
    ("printed", "shown", "agree"),
    [
        ("12 rows in 9.5 s\n", "12 rows in 0.1 s\n", True),
        ("13 rows in 0.1 s\n", "12 rows in 0.1 s\n", False),
        ("a\nb\nc\n", "a\n...\n", True),
        ("a\nb\n", "a\n", False),
        ("a warning\n", "", False),
        ("accuracy 85.1%\n", "accuracy 86.0%\n", True),
        ("accuracy 10.0%\n", "accuracy 86.0%\n", False),
    ],
)
def test_only_measured_figures_may_differ(printed, shown, agree):
    assert is_shown_by(printed, shown) == agree


@pytest.mark.parametrize("command", ["false; true", "echo surprise"])
def test_a_step_that_fails_or_prints_more_is_noticed(tmp_path, command):
    (tmp_path / "page.md").write_text(f"```sh\n{command}\n```\n")
    with pytest.raises(AssertionError, match=r"page\.md:1 "):
        follow(tmp_path / "page.md", tmp_path)
