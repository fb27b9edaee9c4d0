"""Asks the built package for its surface, in a process of its own, since PyTorch is replaced there."""

import os
import subprocess
import sys

from command import BUILD, ROOT

from surface.entry import Entry


def ask_package(question):
    """The lines that this function of introspection.py gives."""
    paths = os.pathsep.join([str(BUILD / "python"), str(ROOT / "tests" / "support")])
    program = f"from surface import introspection\nfor line in introspection.{question}(): print(line)"
    environment = {**os.environ, "PYTHONPATH": paths}
    return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).splitlines()


def entries():
    return [Entry.parse(line) for line in ask_package("entries")]
