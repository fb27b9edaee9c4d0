"""A line of a list, and whether a later one keeps its promise. docs/compatibility.md has the notation."""

import re
from typing import NamedTuple

BY_NAME = "*"


class Item(NamedTuple):
    label: str
    kinds: frozenset
    default: str
    is_optional: bool

    @classmethod
    def parse(cls, text):
        is_bracketed = text.startswith("[")
        declaration, equals, default = (text[1:-1] if is_bracketed else text).partition("=")
        label, _, kinds = declaration.partition(":")
        return cls(label, frozenset(kinds.split("|")), default, is_bracketed or bool(equals))

    def keeps_default(self, old):
        if old.default.endswith("+") and self.default.endswith("+"):
            return int(self.default[:-1]) >= int(old.default[:-1])
        return self.default == old.default

    def keeps(self, old):
        has_default = not old.is_optional or (self.is_optional and self.keeps_default(old))
        return self.label == old.label and self.kinds >= old.kinds and has_default


class Entry(NamedTuple):
    name: str
    items: tuple | None = None
    result: str = ""

    @classmethod
    def of(cls, name, by_position=(), by_name=(), result=""):
        items = [*by_position, BY_NAME, *by_name] if by_name else by_position
        return cls(name, tuple(item.replace(", ", ",") for item in items), result)

    @classmethod
    def parse(cls, line):
        call, _, result = line.partition(" -> ")
        name, items = re.fullmatch(r"([^(]+)(?:\((.*)\))?", call).groups()
        return cls(name, items if items is None else tuple(filter(None, items.split(", "))), result)

    def __str__(self):
        items = "" if self.items is None else f"({', '.join(self.items)})"
        return self.name + items + (f" -> {self.result}" if self.result else "")

    def split_items(self):
        items = self.items or ()
        end = items.index(BY_NAME) if BY_NAME in items else len(items)
        return [*map(Item.parse, items[:end])], [*map(Item.parse, items[end + 1 :])]

    def keeps(self, old):
        if not set(self.result.split("|")) >= set(filter(None, old.result.split("|"))):
            return False
        if old.items is None or self.items is None:
            return old.items is None
        (old_placed, old_named), (placed, named) = old.split_items(), self.split_items()
        if len(placed) < len(old_placed) or not all(map(Item.keeps, placed, old_placed)):
            return False
        others = {item.label: item for item in placed[len(old_placed) :] + named}
        for item in old_named:
            if item.label not in others or not others.pop(item.label).keeps(item):
                return False
        return all(item.is_optional for item in others.values())


def read(path):
    return [Entry.parse(line) for line in path.read_text().splitlines()]


def broken_promises(listed, present):
    by_name = {entry.name: entry for entry in present}
    assert len(by_name) == len(present), "two entries have one name"
    return [
        f"promised: {old}\n     now: {by_name.get(old.name, 'gone')}"
        for old in listed
        if old.name not in by_name or not by_name[old.name].keeps(old)
    ]


def unlisted(listed, present):
    return sorted(map(str, set(present) - set(listed)))


def update(path, present):
    """Writes the list, unless that would withdraw a promise. Returns those that are broken."""
    broken = broken_promises(read(path) if path.exists() else [], present)
    if not broken:
        path.write_text("".join(f"{entry}\n" for entry in sorted(present, key=lambda entry: entry.name)))
    return broken
