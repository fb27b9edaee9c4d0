"""The names, members and signatures of the Python package. python_package.py runs this."""

import ast
import enum
import importlib
import inspect
import pkgutil
import re
import sys
import textwrap
from unittest import mock

import headrace
import numpy as np

from surface.entry import Entry

sys.modules["torch"] = sys.modules["torch.utils"] = mock.MagicMock()

# Programs meet objects of these classes without naming them.
UNNAMED = {
    "result of hr.group": "headrace._group.Group",
    "result of hr.jit": "headrace._graph.jit.Compiled",
    "array on a GPU": "headrace._gpu_arrays.GpuArray",
    "iterator of hr.mindspore": "headrace.mindspore.dataset._iterators.RowIterator",
    "transform of hr.mindspore": "headrace.mindspore.dataset._operation.Operation",
}

# Only the package calls their constructors.
MADE_BY_PACKAGE = {
    "BatchInfo",
    "Dataset",
    "EpochReport",
    "Layer",
    "Loader",
    "Optimizer",
    "Pipeline",
    "StepReport",
    "Transform",
}

# What every class has, or what only Python itself or pickle calls.
HOUSEKEEPING = {
    "__init__",
    "__new__",
    "__init_subclass__",
    "__post_init__",
    "__repr__",
    "__del__",
    "__getattr__",
    "__setattr__",
    "__delattr__",
    "__getstate__",
    "__setstate__",
    "__getnewargs__",
    "__reduce__",
    "__replace__",
}


def public_modules(package=headrace):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("headrace")


def spell(default):
    if isinstance(default, enum.Enum):
        return f"{type(default).__name__}.{default.name}"
    return str(default) if isinstance(default, np.dtype) else getattr(default, "__name__", repr(default))


def item_of(parameter):
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "[*args]" if parameter.kind is parameter.VAR_POSITIONAL else "[**keywords]"
    name = "_" if parameter.kind is parameter.POSITIONAL_ONLY else parameter.name
    return name if parameter.default is parameter.empty else f"{name}={spell(parameter.default)}"


def signature_of(name, function, result=""):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    by_name = [each for each in parameters if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD)]
    by_position = [item_of(each) for each in parameters if each not in by_name]
    return Entry.of(name, by_position, sorted(map(item_of, by_name)), result)


def attributes_of(cls):
    """Those that it declares, and those that its constructor sets."""
    constructor = vars(cls).get("__init__")
    is_written = inspect.isfunction(constructor) and constructor.__code__.co_filename.endswith(".py")
    nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(constructor) if is_written else "")))
    targets = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return {
        *inspect.get_annotations(cls),
        *(node.attr for node in targets if ast.unparse(node.value) == "self"),
    }


def members_of(name, cls, public_classes):
    """Without those that come from a base class which has its own lines."""
    listed_bases = [base for base in cls.__mro__[1:] if base in public_classes]
    own = [
        base
        for base in cls.__mro__
        if is_ours(base) and not any(base in each.__mro__ for each in listed_bases)
    ]
    attributes = set()
    for member in {member for base in own for member in [*vars(base), *attributes_of(base)]} - HOUSEKEEPING:
        value = getattr(cls, member, None)
        if not member.startswith("_") and inspect.isroutine(value) and is_ours(value):
            yield signature_of(f"{name}.{member}", value)
        elif not member.startswith("_") or (member.endswith("__") and inspect.isfunction(value)):
            attributes.add(member)
    if "Operation" in [base.__name__ for base in listed_bases]:  # its fields only hold its arguments
        attributes -= {field for base in own for field in inspect.get_annotations(base)}
    if attributes:
        yield Entry.of(f"{name} has", by_name=[f"[{member}]" for member in sorted(attributes)])


def class_entries(name, cls, public_classes):
    if issubclass(cls, enum.Enum):
        yield Entry.of(name, by_name=[f"{key}={item.value!r}" for key, item in cls.__members__.items()])
        return
    bases = [base for base in cls.__mro__[1:-1] if base in public_classes or not is_ours(base)]
    result = "|".join(
        base.__name__ for base in bases if base in public_classes or base.__module__ in ("builtins", "numpy")
    )
    if name in UNNAMED or cls.__name__ in MADE_BY_PACKAGE or issubclass(cls, BaseException):
        yield Entry(name, result=result)
    else:
        yield signature_of(name, cls, result)
    yield from members_of(name, cls, public_classes)


def entries():
    values = {name: pkgutil.resolve_name(path) for name, path in UNNAMED.items()}
    values["hr.__version__"] = headrace.__version__
    for module in public_modules():
        prefix = module.__name__.replace("headrace", "hr")
        values |= {prefix: module, **{f"{prefix}.{name}": getattr(module, name) for name in module.__all__}}
    public_classes = set(filter(inspect.isclass, values.values()))
    for name, value in values.items():
        if inspect.isclass(value):
            yield from class_entries(name, value, public_classes)
        else:
            yield signature_of(name, value) if callable(value) else Entry(name)


def strays():
    """Names without an underscore that a public module defines or offers, but leaves out of its __all__."""
    for module in public_modules():
        for name, value in vars(module).items():
            is_own = getattr(value, "__module__", None) in (module.__name__, "headrace")
            if is_own and not name.startswith("_") and name not in module.__all__:
                yield f"{module.__name__}.{name}"


def arrow_flags():
    """Each as its name, a comma and its placeholder."""
    usage = pkgutil.resolve_name("headrace.arrow._command._parser")().format_usage()
    for name, placeholder in re.findall(r"\[(--[\w-]+)\s*(.*?)\]", usage):
        has_choices = placeholder.startswith("{")
        yield f"{name},{placeholder[1:-1].replace(',', '|') if has_choices else placeholder and 'value'}"
