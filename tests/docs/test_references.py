"""What the manual links to or names is there."""

import functools
import re

import pytest
from binding import hr
from command import ROOT
from manual import PAGES, blocks_of, prose_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@functools.cache
def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each that stays within the project."""
    text = re.sub(r"`[^`\n]*`", "", prose_of(page))
    targets = [link.partition("#") for link in re.findall(r"\]\(([^)]*)\)", text) if "://" not in link]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in targets]


def quoted_in(page):
    return re.findall(r"`([^`\n]*)`", prose_of(page))


@functools.cache
def c_names():
    headers = [*(ROOT / "include").rglob("*.h"), *(ROOT / "src").rglob("*.h")]
    return {name for header in headers for name in re.findall(r"\b(?:hr|HR)_\w+", header.read_text())}


def is_in_python(dotted):
    try:
        functools.reduce(getattr, dotted.split("."), hr)
    except AttributeError:
        return False
    return True


@each_page
def test_links_lead_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links_of(ROOT / "README.md")} == set()


@each_page
def test_names_exist(page):
    quoted = "\n".join(quoted_in(page))
    to_be_written = {block.file for block in blocks_of(page)}
    paths = re.findall(
        r"^(?:bench|bindings|docs|examples|include|models|scripts|src|tests)/[a-z0-9_./-]*$", quoted, re.M
    )
    assert [path for path in paths if path not in to_be_written and not (ROOT / path).exists()] == []
    assert set(re.findall(r"\b(?:hr|HR)_\w+", quoted)) - c_names() == set()
    assert [name for name in re.findall(r"\bhr\.(\w+(?:\.\w+)*)", quoted) if not is_in_python(name)] == []
