"""A method for each of the library's stages."""

from typing import Any

from ._catalog import descriptors, make_function

# These also take Python functions, so Pipeline has its own.
_WRITTEN_BY_HAND = ("map", "filter")


class Stages:
    """The part of Pipeline that comes from the descriptors."""


def _add_stage(op: str, params: dict[str, Any]) -> Any:
    return params.pop("self")._with_stage(op, params)


for _entry in descriptors("stage"):
    if _entry["name"] not in _WRITTEN_BY_HAND:
        setattr(Stages, _entry["name"], make_function(_entry, _add_stage, is_method=True))
