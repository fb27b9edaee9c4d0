"""The commands, with their operands and flags."""

import re

from command import run

from surface.entry import Entry
from surface.python_package import ask_package


def flag(name, placeholder):
    """What a value is called may change, but not the choices that it lists."""
    if not placeholder:
        return f"[{name}]"
    return f"[{name}:{placeholder if '|' in placeholder else 'value'}]"


def entries():
    commands = run("help", "--markdown").stdout.split("\n## ")[1]
    found = []
    for synopsis, text in re.findall(r"^### `(.*)`\n((?:(?!###).*\n)*)", commands, flags=re.MULTILINE):
        words = synopsis.split()
        name = " ".join(word for word in words if word.islower())
        operands = ["[operand]" if word[0] == "[" else "operand" for word in words if not word.islower()]
        flags = re.findall(r"^- `(--[\w-]+) ?(.*?)`", text, flags=re.MULTILINE)
        found.append(Entry.of(name, operands, sorted(flag(*each) for each in flags)))
    found += [Entry(f"headrace {name}") for name in ("--help", "--version") if run(name).stdout]
    arrow_flags = sorted(flag(*line.split(",")) for line in ask_package("arrow_flags"))
    return [*found, Entry.of("headrace convert of Parquet or Arrow", ["operand"] * 2, arrow_flags)]
