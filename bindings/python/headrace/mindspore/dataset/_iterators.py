"""What `create_tuple_iterator` and `create_dict_iterator` give."""

from collections.abc import Iterator
from typing import Any

from ..._errors import InvalidError
from ..common import Tensor
from . import config
from ._checks import whole_number
from ._table import Table, seeded


class RowIterator(Iterator[Any]):
    """Each loop that runs to its end is one epoch. One that is left early goes on where it stopped."""

    def __init__(self, table: Table, seed: int, num_epochs: int, output_numpy: bool, as_dict: bool) -> None:
        if whole_number("num_epochs", num_epochs, -1) == 0:
            raise InvalidError('"num_epochs" must be -1, or at least 1')
        self._table, self._epochs_left = table, num_epochs
        self._output_numpy, self._as_dict = output_numpy, as_dict
        self._loader = seeded(table.pipeline, seed).loader(tuples=True, threads=config._settings.threads)
        self._rows: Iterator[tuple[Any, ...]] = iter(self._loader)
        self._loader._opened()

    def _next_values(self) -> tuple[Any, ...]:
        if self._epochs_left == 0:
            raise RuntimeError('the iterator has given its "num_epochs", or was stopped')
        for values in self._rows:
            if self._table.batching == "none" or len(values[0]) > 0:  # or else every row of it was skipped
                return values
        self._epochs_left -= 1
        self._rows = iter(self._loader)
        if self._epochs_left == 0:
            self.stop()
        raise StopIteration

    def __next__(self) -> Any:
        names = self._table.names
        arrays = self._table.present(names, self._next_values())
        if not self._output_numpy:
            arrays = [array.view(Tensor) for array in arrays]
        return dict(zip(names, arrays, strict=True)) if self._as_dict else arrays

    def get_col_names(self) -> list[str]:
        return list(self._table.names)

    def stop(self) -> None:
        """Ends the workers."""
        self._epochs_left = 0
        self._loader.close()

    release = stop
