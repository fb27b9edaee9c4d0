"""Parquet and Arrow data, through pyarrow, which is imported only when some is read."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from .._arguments import Texts
from .._description import Description
from .._errors import UnsupportedError
from .._pipeline import Pipeline

__all__ = ["load"]


def load(
    path: Texts,
    *,
    usage: str | None = None,
    columns: Sequence[str] | None = None,
    fill: Mapping[str, Any] | None = None,
) -> Pipeline:
    """Reads the rows in order, as a stream. To train from them, `convert()` them to records.

    Args:
        path: A file, a pattern, a list of those, or a folder as Hugging Face saves or publishes a data set.
        usage: The split of a folder that has several. "train" by default.
        columns: The columns to read; by default all. A struct's field is the column "struct.field".
        fill: By column, the value that stands for a null; a null list then becomes an empty one. Any other
            null makes a bad row.
    """
    if find_spec("pyarrow") is None:
        raise UnsupportedError('Parquet and Arrow need pyarrow: install it, or Headrace\'s "arrow" extra')
    from ._paths import find_files
    from ._source import ArrowSource

    names = [columns] if isinstance(columns, str) else columns
    return Pipeline(Description(ArrowSource(find_files(path, usage), names, fill or {})))
