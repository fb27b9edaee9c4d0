"""Reading one file, a few megabytes at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .._errors import DataError, FileError

_BYTES_AT_A_TIME = 4 << 20
_MOST_ROWS_AT_A_TIME = 4096


def _rows_at_a_time(rows: int, size: int) -> int:
    return max(1, min(_MOST_ROWS_AT_A_TIME, _BYTES_AT_A_TIME * rows // max(size, 1)))


class _Parquet:
    def __init__(self, path: Path) -> None:
        # Without a buffer, or with pre_buffer, a whole row group is held at once.
        self._file = pq.ParquetFile(
            pa.OSFile(os.fsencode(path)),
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        self.schema = self._file.schema_arrow

    def batches(self, names: list[str]) -> Iterator[Any]:
        for number in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(number)
            rows = _rows_at_a_time(group.num_rows, group.total_byte_size)
            yield from self._file.iter_batches(rows, [number], names, use_threads=False)


class _Ipc:
    def __init__(self, path: Path, has_footer: bool) -> None:
        file = pa.OSFile(os.fsencode(path))
        self._reader = pa.ipc.open_file(file) if has_footer else pa.ipc.open_stream(file)
        self._has_footer = has_footer
        self.schema = self._reader.schema

    def batches(self, names: list[str]) -> Iterator[Any]:
        reader = self._reader
        for stored in map(reader.get_batch, range(reader.num_record_batches)) if self._has_footer else reader:
            batch = stored.select(names)
            batch.validate(full=True)  # the reader trusts the offsets
            rows = _rows_at_a_time(batch.num_rows, batch.nbytes)
            for first in range(0, batch.num_rows, rows):
                yield batch.slice(first, rows)


def open_file(path: Path) -> _Parquet | _Ipc:
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as cause:
        raise FileError(f"{path}: {cause.strerror}") from None
    if start.startswith(b"version https://git-lfs"):
        raise DataError(f"{path}: it is a Git LFS pointer, not the data; run `git lfs pull`")
    with naming_damage(f"{path}: not a whole Parquet or Arrow file"):
        return _Parquet(path) if start.startswith(b"PAR1") else _Ipc(path, start.startswith(b"ARROW1"))


@contextmanager
def naming_damage(place: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as cause:
        raise DataError(f"{place}: {cause}") from None
