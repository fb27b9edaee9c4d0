"""The sources that have no descriptor: files of any kind, and Python's objects."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ._arguments import Path
from ._description import Description, LoadedSource, check_alone
from ._object_sources import ArraySource, ItemSource, IterableSource, RowLayout
from ._pipeline import Pipeline
from ._values import ColumnTypes


def load(path: Path, *, usage: str | None = None) -> Pipeline:
    """Reads a pipeline file, or a data set of any kind. `usage` chooses a data set's split."""
    return Pipeline(Description(LoadedSource(path, usage)))


def from_arrays(arrays: Mapping[str, Any], *, classes: Sequence[str] = ()) -> Pipeline:
    """Cuts arrays along their first axis. Contiguous ones are read in place, so leave them as they are."""
    source = ArraySource(arrays, classes)
    check_alone(source)
    return Pipeline(Description(source))


def from_items(
    items: Any,
    columns: ColumnTypes | Sequence[str] | None = None,
    *,
    classes: Sequence[str] = (),
    parallel: bool = False,
) -> Pipeline:
    """Reads anything that has `__len__` and `__getitem__`.

    Args:
        items: Each is a dict, a tuple with a value for each column, or one value.
        columns: Their names, or their names and types. By default the first row shows the types.
        classes: The class names by label.
        parallel: Lets several workers be in `__getitem__` at once.
    """
    return Pipeline(Description(ItemSource(items, RowLayout(columns), classes, parallel)))


def from_iterable(
    source: Iterable[Any] | Callable[[], Iterable[Any]],
    columns: ColumnTypes | Sequence[str] | None = None,
    *,
    classes: Sequence[str] = (),
) -> Pipeline:
    """Reads rows in order, from something to iterate over or from a function that returns one for each pass.
    The rows and the other arguments are those of `from_items`."""
    return Pipeline(Description(IterableSource(source, RowLayout(columns), classes)))
