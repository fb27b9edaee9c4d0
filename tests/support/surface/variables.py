"""The environment variables that the sources name."""

import re

from command import ROOT

from surface.entry import Entry

# Many are read through a table or a helper, so their names tell them from other text.
BY_NAME = r'"((?:HEADRACE|AWS|SSL|XDG|OMPI|PMI|SLURM)_[A-Z0-9_]+)"'
BY_USE = r'(?:getenv|environ\.get)\("(\w+)"'


def entries():
    sources = [path for folder in ("src", "bindings") for path in (ROOT / folder).rglob("*")]
    text = "".join(path.read_text() for path in sources if path.suffix in (".c", ".h", ".cc", ".cu", ".py"))
    return [Entry(name) for name in {*re.findall(BY_NAME, text), *re.findall(BY_USE, text)}]
