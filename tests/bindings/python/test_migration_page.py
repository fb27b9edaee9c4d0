import ast
import re

from binding import PACKAGES, hr
from command import ROOT

PAGE = (ROOT / "docs/migration.md").read_text()


def test_every_function_and_method_exists():
    functions, methods = re.findall(r"\bhr\.(\w+)", PAGE), re.findall(r"`\.(\w+)\(", PAGE)
    assert functions and methods
    assert [name for name in functions if not hasattr(hr, name)] == []
    assert [name for name in methods if not hasattr(hr.Pipeline, name)] == []


def test_every_name_in_a_subpackage_exists():
    """They are looked up in the source, because importing them may need PyTorch."""
    names = re.findall(r"`headrace\.(\w+)\.(\w+)", PAGE)
    assert names
    for package, name in names:
        tree = ast.parse((PACKAGES / "headrace" / package / "__init__.py").read_text())
        assert name in [node.name for node in ast.walk(tree) if isinstance(node, ast.alias | ast.FunctionDef)]
