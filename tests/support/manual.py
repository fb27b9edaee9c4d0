"""The README and the pages of docs/, cut into blocks. docs/contributing.md says what each mark means."""

import re
from dataclasses import dataclass

from command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = [page for page in PAGES if page.name.startswith("tutorial-")]
OTHER_PAGES = [page for page in PAGES if page not in TUTORIALS]

FENCED = re.compile(r"^(?:<!-- (?P<mark>.*) -->\n)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```\n", re.M)
SAVED_AS = re.compile(r"Save\s+this\s+as\s+`([^`]+)`:\s*\Z")
MARKS = re.compile(r"needs: (?P<module>\w+)|not run: (?P<reason>.+)|figures vary")


@dataclass
class Block:
    page: str
    line: int
    language: str
    code: str
    file: str | None  # what the reader is told to save it as
    needs: str | None  # a Python module
    reason_not_run: str | None
    figures_vary: bool

    def __str__(self):
        return f"{self.page}:{self.line}"

    def why_skipped(self, modules=()):
        """None if it can run where those modules are."""
        if self.needs and self.needs not in modules:
            return f"{self} needs {self.needs}, so ./dev conformance runs it"
        return self.reason_not_run and f"{self} is not run: {self.reason_not_run}"


def blocks_of(page):
    text, blocks = page.read_text(), []
    for found in FENCED.finditer(text):
        line = text.count("\n", 0, found.start("code"))
        mark = MARKS.fullmatch(found["mark"] or "")
        assert mark or not found["mark"], f"{page.name}:{line} has an unknown mark"
        saved = SAVED_AS.search(text[: found.start()][-200:])
        blocks.append(
            Block(
                page.name,
                line,
                found["language"],
                found["code"],
                file=saved and saved[1],
                needs=mark and mark["module"],
                reason_not_run=mark and mark["reason"],
                figures_vary=found["mark"] == "figures vary",
            )
        )
    return blocks


def blocks_in(language, pages=PAGES):
    return [block for page in pages for block in blocks_of(page) if block.language == language]


def prose_of(page):
    return FENCED.sub("", page.read_text())
