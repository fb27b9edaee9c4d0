"""A function for each of the library's sources."""

from typing import Any

from ._catalog import descriptors, make_function
from ._description import Description, NamedSource, join
from ._pipeline import Pipeline


def _make_source(op: str, params: dict[str, Any]) -> Pipeline:
    if "inputs" not in params:
        return Pipeline(Description(NamedSource(op, params)))
    inputs = list(params.pop("inputs"))
    if not all(isinstance(item, Pipeline) for item in inputs):
        raise TypeError(f"{op}(): the inputs must be a list of pipelines")
    return Pipeline(join(op, [item._description for item in inputs], params))


_functions = {entry["name"]: make_function(entry, _make_source) for entry in descriptors("source")}

globals().update(_functions)
__all__ = list(_functions)
