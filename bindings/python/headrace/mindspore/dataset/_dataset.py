"""The operations of every data set."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ... import _sources
from ..._arguments import Path
from ..._errors import InvalidError
from . import _batching, _splitting, config
from ._batching import BatchSize, PadInfo
from ._chain import Chain
from ._checks import as_names, check_hints, refuse, whole_number
from ._iterators import RowIterator
from ._operation import add_operations
from ._pairing import note_moves
from ._table import Table, seeded
from .samplers import DistributedSampler, _as_sampler

Columns = str | Sequence[str]
Result = TypeVar("Result")


class Dataset:
    """Rows of named columns. Each operation returns a new data set."""

    def __init__(self, table: Table) -> None:
        self._table = self._all_rows = table
        self._iterators_made = 0

    def map(
        self,
        operations: Callable[..., Any] | Sequence[Callable[..., Any]],
        input_columns: Columns | None = None,
        output_columns: Columns | None = None,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> "Dataset":
        """Applies transforms and Python functions in order, by default to the first column."""
        refuse(**{name: kwargs.pop(name, None) for name in ("cache", "callbacks", "offload")})
        check_hints(num_parallel_workers, **kwargs)
        inputs = as_names(input_columns or self._table.names[0])
        listed = operations if isinstance(operations, Sequence) else [operations]
        chain = Chain(self._table, inputs)
        add_operations(chain, listed)
        table = chain.finish(as_names(output_columns or inputs))
        return Dataset(table.but(moved=note_moves(self._table.moved, listed, inputs)))

    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: Columns | None = None,
        num_parallel_workers: int | None = None,
    ) -> "Dataset":
        """Keeps the rows for which `predicate` is true of the columns, by default of all."""
        check_hints(num_parallel_workers)
        table, names = self._table.unbatched(), as_names(input_columns or self.get_col_names())
        table.require(names)
        pipeline = table.pipeline.filter(names, lambda *values: predicate(*table.present(names, values)))
        return Dataset(table.but(pipeline, known_size=None))

    def batch(
        self,
        batch_size: BatchSize,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> "Dataset":
        """Stacks this shard's rows. Also takes `per_batch_map`, `input_columns` and `output_columns`."""
        function = kwargs.pop("per_batch_map", None)
        inputs, outputs = kwargs.pop("input_columns", None), kwargs.pop("output_columns", None)
        check_hints(num_parallel_workers, **kwargs)
        if function is None and (inputs or outputs):
            raise InvalidError('batch: "input_columns" and "output_columns" need a "per_batch_map"')
        if function is None and not callable(batch_size):
            return Dataset(_batching.batch(self._table, batch_size, drop_remainder))
        inputs = as_names(inputs or self.get_col_names())
        outputs = as_names(outputs or inputs)
        return Dataset(
            _batching.batch_in_python(self._table, batch_size, drop_remainder, function, inputs, outputs)
        )

    def padded_batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: PadInfo | None = None,
    ) -> "Dataset":
        """`pad_info` gives columns a shape and a value; None is the batch's longest, and {} pads all."""
        if pad_info is None:
            return self.batch(batch_size, drop_remainder, num_parallel_workers)
        check_hints(num_parallel_workers)
        if callable(batch_size):
            refuse(**{"batch_size as a function": batch_size})
        return Dataset(_batching.padded_batch(self._table, batch_size, drop_remainder, pad_info))

    def bucket_batch_by_length(
        self,
        column_names: Columns,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        element_length_function: Callable[..., int] | None = None,
        pad_info: PadInfo | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> "Dataset":
        """Makes padded batches of rows of similar length."""
        table = _batching.bucket(
            self._table,
            as_names(column_names),
            element_length_function,
            pad_info or {},
            bucket_boundaries=bucket_boundaries,
            bucket_batch_sizes=bucket_batch_sizes,
            pad_to_bucket_boundary=pad_to_bucket_boundary,
            drop_remainder=drop_remainder,
        )
        return Dataset(table)

    def shuffle(self, buffer_size: int) -> "Dataset":
        """Shuffles all the rows. Only a stream goes through a buffer of this size."""
        table = self._table
        pipeline = table.pipeline.shuffle(min(whole_number("buffer_size", buffer_size, 2), 10**9))
        return Dataset(table.but(pipeline, is_shuffled=True))

    def repeat(self, count: int | None = None) -> "Dataset":
        """Makes one epoch of several passes; by default, of endless ones."""
        table, passes = self._table, -1 if count is None else count
        if passes != -1:
            whole_number("count", passes, 1)
        repeated = table.but(table.pipeline.repeat(passes), is_endless=table.is_endless or passes == -1)
        return Dataset(repeated.but(known_size=lambda: table.size() * abs(passes), repeat_count=passes))

    def take(self, count: int = -1) -> "Dataset":
        return Dataset(self._table if count == -1 else self._table.take(whole_number("count", count, 1)))

    def skip(self, count: int) -> "Dataset":
        table = self._table
        return Dataset(table.but(table.pipeline.skip(count), known_size=lambda: max(table.size() - count, 0)))

    def project(self, columns: Columns) -> "Dataset":
        return Dataset(self._table.project(as_names(columns)))

    def rename(self, input_columns: Columns, output_columns: Columns) -> "Dataset":
        return Dataset(self._table.rename(as_names(input_columns), as_names(output_columns)))

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple["Dataset", ...]:
        """Disjoint parts, by rows or by shares. They are the same in every epoch, even if shuffled."""
        return tuple(Dataset(part) for part in _splitting.split(self._table, sizes, randomize))

    def _with_others(self, datasets: "Dataset | Sequence[Dataset]") -> tuple[list[Table], Table]:
        others = [datasets] if isinstance(datasets, Dataset) else datasets
        tables = [dataset._table.unbatched() for dataset in (self, *others)]
        return tables, tables[0].but(
            forms={name: form for table in tables for name, form in table.forms.items()},
            is_sharded=any(table.is_sharded for table in tables),
            is_shuffled=any(table.is_shuffled for table in tables),
        )

    def concat(self, datasets: "Dataset | Sequence[Dataset]") -> "Dataset":
        tables, whole = self._with_others(datasets)
        pipeline = _sources.concat([table.pipeline for table in tables])
        whole = whole.but(pipeline, is_endless=any(table.is_endless for table in tables))
        return _Concatenation(whole.but(known_size=lambda: sum(table.size() for table in tables)))

    __add__ = concat

    def zip(self, datasets: "Dataset | Sequence[Dataset]") -> "Dataset":
        """The columns side by side, until the shortest data set ends."""
        tables, whole = self._with_others(datasets)
        names = as_names([name for table in tables for name in table.names])
        ending = [table for table in tables if not table.is_endless]
        whole = whole.but(
            _sources.zip([table.pipeline for table in tables]), names=names, is_endless=not ending
        )
        return Dataset(whole.but(known_size=lambda: min(table.size() for table in ending or tables)))

    def flat_map(self, func: Callable[..., "Dataset"]) -> "Dataset":
        """Joins the data sets that `func` makes of each row's columns. It reads them all now."""
        first, *others = (func(*row) for row in self.create_tuple_iterator(num_epochs=1, output_numpy=True))
        return first.concat(others) if others else first

    def apply(self, apply_func: Callable[["Dataset"], Result]) -> Result:
        return apply_func(self)

    def use_sampler(self, new_sampler: Any) -> None:
        """Chooses the rows with this sampler, in place of any other."""
        self._table = _as_sampler(new_sampler)._apply(self._all_rows)

    def add_sampler(self, new_sampler: Any) -> None:
        """Chooses among the rows that were chosen so far."""
        self._table = _as_sampler(new_sampler)._apply(self._table)

    def _next_seed(self) -> int:
        self._iterators_made += 1
        return config._seed_of_iterator(self._iterators_made - 1, is_sharded=self._table.is_sharded)

    def _visible(self) -> Table:
        """Metadata stays hidden until it is renamed."""
        return self._table.project([name for name in self._table.names if not name.startswith("_meta-")])

    def create_tuple_iterator(
        self,
        columns: Columns | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> RowIterator:
        """Gives a list for each row. The arrays are yours to keep, whatever `do_copy` is."""
        table = self._visible() if columns is None else self._table.project(as_names(columns))
        return RowIterator(table, self._next_seed(), num_epochs, output_numpy, as_dict=False)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> RowIterator:
        """Gives a dict for each row. The arrays are yours to keep, whatever `do_copy` is."""
        return RowIterator(self._visible(), self._next_seed(), num_epochs, output_numpy, as_dict=True)

    def __iter__(self) -> RowIterator:
        return self.create_tuple_iterator(num_epochs=1)

    def save(self, file_name: Path, num_files: int = 1, file_type: str = "mindrecord") -> None:
        """Writes one epoch as MindRecord."""
        if file_type != "mindrecord":
            refuse(file_type=file_type)
        pipeline = seeded(self._visible().unbatched().pipeline, self._next_seed())
        pipeline.convert(file_name, format="mindrecord", shards=num_files)

    def get_dataset_size(self) -> int:
        """This shard's rows or batches in an epoch. After a filter that takes a pass."""
        return self._table.size()

    __len__ = get_dataset_size

    def __bool__(self) -> bool:
        return True

    def get_col_names(self) -> list[str]:
        return list(self._table.names)

    def _first_row(self) -> list[Any]:
        table = self._table
        with table.first_rows() as rows:
            return next((table.present(table.names, row) for row in rows), [])

    def output_shapes(self, estimate: bool = False) -> list[list[int]]:
        """Those of the first row or batch."""
        refuse(estimate=estimate)
        return [list(value.shape) for value in self._first_row()]

    def output_types(self) -> list[np.dtype[Any]]:
        return [np.dtype(value.dtype.type) for value in self._first_row()]

    def get_batch_size(self) -> int:
        return self._table.batch_size

    def get_repeat_count(self) -> int:
        return self._table.repeat_count

    def get_class_indexing(self) -> dict[str, int]:
        return self._table.classes()

    def num_classes(self) -> int | None:
        return len(self.get_class_indexing()) or None

    def is_sharded(self) -> bool:
        return self._table.is_sharded

    def is_shuffled(self) -> bool:
        return self._table.is_shuffled


class _Concatenation(Dataset):
    def use_sampler(self, new_sampler: Any) -> None:
        """MindSpore repeats no row to even out the shards of joined data sets."""
        super().use_sampler(new_sampler)
        if isinstance(new_sampler, DistributedSampler) and new_sampler.child_sampler is None:
            own_rows = range(new_sampler.shard_id, self._all_rows.size(), new_sampler.num_shards)
            self._table = self._table.take(len(own_rows))
