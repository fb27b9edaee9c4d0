"""Arrow's nested fields as flat columns."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from .._values import Column


class Leaf(NamedTuple):
    path: tuple[str, ...]  # the field, and the fields of the structs within it
    column: Column | None  # None if we have no such type
    arrow_type: str
    is_file: bool = False  # a picture or a sound, as a struct of its bytes and its path
    is_time: bool = False
    classes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return ".".join(self.path)


def is_list(kind: Any) -> bool:
    return isinstance(
        kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    )


def is_file(kind: Any) -> bool:
    return pa.types.is_struct(kind) and {field.name for field in kind} == {"bytes", "path"}


def _dtype_of(kind: Any) -> str | None:
    types = pa.types
    if types.is_boolean(kind) or types.is_integer(kind):
        return str(kind)
    if types.is_floating(kind):
        return f"float{kind.bit_width}"
    if types.is_temporal(kind) and not types.is_interval(kind):
        return f"int{kind.bit_width}"
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return "string"
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(kind):
        return "bytes"
    return "bytes" if is_file(kind) else None


def _within_lists(feature: Any) -> dict[str, Any]:
    """Hugging Face describes a list as a list of one feature, or in earlier and later releases by a key."""
    if isinstance(feature, list) and feature:
        return _within_lists(feature[0])
    if not isinstance(feature, dict):
        return {}
    return _within_lists(feature["feature"]) if "_type" in feature and "feature" in feature else feature


def _leaves(path: tuple[str, ...], kind: Any, axes: tuple[int, ...], feature: Any) -> Iterator[Leaf]:
    feature = _within_lists(feature)
    if isinstance(kind, pa.FixedShapeTensorType):
        is_plain = kind.permutation in (None, sorted(kind.permutation or []))
        dtype = _dtype_of(kind.value_type) if is_plain else None
        yield Leaf(path, Column(dtype, (*axes, *kind.shape)) if dtype else None, str(kind))
    elif isinstance(kind, pa.BaseExtensionType):
        yield from _leaves(path, kind.storage_type, axes, feature)
    elif pa.types.is_dictionary(kind):
        yield from _leaves(path, kind.value_type, axes, feature)
    elif is_list(kind) and not pa.types.is_map(kind):
        yield from _leaves(path, kind.value_type, (*axes, getattr(kind, "list_size", -1)), feature)
    elif pa.types.is_struct(kind) and not is_file(kind):
        for field in kind:
            yield from _leaves((*path, field.name), field.type, axes, feature.get(field.name))
    else:
        dtype = _dtype_of(kind)
        classes = tuple(feature.get("names", ())) if feature.get("_type") == "ClassLabel" else ()
        column = Column(dtype, axes) if dtype else None
        yield Leaf(path, column, str(kind), is_file(kind), pa.types.is_temporal(kind), classes)


def leaves_of(schema: Any) -> list[Leaf]:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features") or {}
    return [
        leaf for field in schema for leaf in _leaves((field.name,), field.type, (), features.get(field.name))
    ]
