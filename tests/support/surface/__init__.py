"""The public surface as it is now, and as the lists in tests/promises/surface promise it."""

from command import ROOT

from surface import c_interface, command_line, descriptors, python_package, variables

FOLDER = ROOT / "tests" / "promises" / "surface"

PRESENT = {
    "c": c_interface.entries,
    "commands": command_line.entries,
    "descriptors": descriptors.entries,
    "python": python_package.entries,
    "variables": variables.entries,
}


def path_of(name):
    return FOLDER / f"{name}.txt"
