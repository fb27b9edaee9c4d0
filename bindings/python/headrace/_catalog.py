"""Python functions made from the library's descriptors."""

import functools
import inspect
import json
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from . import _native

Descriptor: TypeAlias = dict[str, Any]


@functools.cache
def _all_descriptors() -> list[Descriptor]:
    descriptors: list[Descriptor] = json.loads(_native.describe())
    return descriptors


def descriptors(kind: str) -> Iterator[Descriptor]:
    return (descriptor for descriptor in _all_descriptors() if descriptor["kind"] == kind)


def find(kind: str, name: str) -> Descriptor:
    return next(descriptor for descriptor in descriptors(kind) if descriptor["name"] == name)


def inputs_of(descriptor: Descriptor) -> list[tuple[str, str]]:
    """An operator's inputs, each with whether it is "one", "optional" or "many"."""
    kinds = {"?": "optional", ".": "many"}
    return [(word.rstrip("?."), kinds.get(word[-1], "one")) for word in descriptor.get("inputs", "").split()]


def parameters_of(descriptor: Descriptor) -> list[inspect.Parameter]:
    """The required parameters may go by position, or if there are none the first, unless it is a switch. The
    others go by name, so that a later release can add one anywhere."""
    inputs: list[dict[str, Any]] = [
        {"name": name, "default": None} if kind == "optional" else {"name": name}
        for name, kind in inputs_of(descriptor)
    ]
    required = [param for param in descriptor["params"] if "default" not in param]
    positional = required or [param for param in descriptor["params"][:1] if param["type"] != "bool"]
    if any("default" in item for item in inputs):  # nothing required can follow it by position
        positional = []
    named = [param for param in descriptor["params"] if param not in positional]
    kinds = (
        (inputs + positional, inspect.Parameter.POSITIONAL_OR_KEYWORD),
        (named, inspect.Parameter.KEYWORD_ONLY),
    )
    return [
        inspect.Parameter(param["name"], kind, default=param.get("default", inspect.Parameter.empty))
        for params, kind in kinds
        for param in params
    ]


def docstring_of(descriptor: Descriptor) -> str:
    lines = [f"    {param['name']}: {param['doc']} Takes {param['takes']}." for param in descriptor["params"]]
    return "\n".join([descriptor["doc"], "", "Args:", *lines] if lines else [descriptor["doc"]])


def make_function(
    descriptor: Descriptor, make: Callable[[str, dict[str, Any]], Any], *, is_method: bool = False
) -> Callable[..., Any]:
    """The result calls `make` with the descriptor's name and the arguments that were given."""
    name = descriptor["name"]
    receiver = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)] if is_method else []
    signature = inspect.Signature(receiver + parameters_of(descriptor))

    def function(*args: Any, **keywords: Any) -> Any:
        try:
            given = signature.bind(*args, **keywords).arguments
        except TypeError as mistake:
            raise TypeError(f"{name}(): {mistake}") from None
        return make(name, dict(given))

    function.__name__ = function.__qualname__ = name
    function.__module__ = "headrace"
    function.__doc__ = docstring_of(descriptor)
    function.__dict__["__signature__"] = signature
    return function
